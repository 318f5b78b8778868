// Sends 200 mails on four threads, and is no faster than on one: each thread keeps the queue's
// lock while it waits for the mail server, which a sleep plays here.
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>

std::mutex queue_lock;
int waiting_mails = 200;

void send_mail() { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }

bool send_next() {
    const std::lock_guard guard(queue_lock);
    if (waiting_mails == 0) return false;
    --waiting_mails;
    send_mail();
    return true;
}

void work() {
    while (send_next()) continue;
}

int main() {
    std::vector<std::thread> workers(4);
    for (std::thread& worker : workers) worker = std::thread(work);
    for (std::thread& worker : workers) worker.join();
    std::puts("sent");
}
