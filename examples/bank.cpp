// Hangs: a transfer and an audit take the same two locks in opposite orders.
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>

std::mutex accounts;
std::mutex journal;
long balance = 0;
long entries = 0;

void write_to_disk() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

void transfer(long amount) {
    const std::lock_guard first(accounts);
    balance += amount;
    write_to_disk();
    const std::lock_guard second(journal);
    ++entries;
}

bool audit() {
    const std::lock_guard first(journal);
    write_to_disk();
    const std::lock_guard second(accounts);
    return balance == 25 * entries;
}

int main() {
    std::thread auditor([] {
        while (audit()) continue;
    });
    while (entries < 1000000) transfer(25);
    auditor.join();
    std::printf("%ld transfers\n", entries);
}
