// Four threads spend the given CPU seconds, in all, in 100,000 distinct stacks of 2,000 functions.
// The stacks form a random tree, by a fixed seed, and some are far hotter than others.
#include <pthread.h>
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace app {

constexpr int function_count = 2000;
constexpr size_t stack_count = 100'000;
constexpr int thread_count = 4;

using Path = std::vector<uint16_t>;
using Step = void (*)(const uint16_t* next, const uint16_t* end);
extern const std::array<Step, function_count> steps;

template <int N>
__attribute__((noipa)) void stage(const uint16_t* next, const uint16_t* end) {
    if (next != end) {
        steps[*next](next + 1, end);
    } else {
        for (int i = 0; i < 200'000; i++) asm volatile("");
    }
    asm volatile("");  // No tail call.
}

const std::array<Step, function_count> steps = []<int... N>(std::integer_sequence<int, N...>) {
    return std::array<Step, function_count>{stage<N>...};
}
(std::make_integer_sequence<int, function_count>());

// Each function has a few callees, as in a real program.
std::vector<Path> make_paths() {
    std::mt19937 random(1);
    std::vector<Path> paths = {{0}};
    std::set<Path> known;
    while (paths.size() < stack_count) {
        Path path = paths[paths.size() - 1 - random() % std::min<size_t>(paths.size(), 3000)];
        if (path.size() >= 40) path.resize(1 + random() % 20);
        path.push_back((path.back() * 31 + 1 + random() % 8 * 97) % function_count);
        if (known.insert(path).second) paths.push_back(std::move(path));
    }
    return paths;
}

double thread_seconds() {
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

// Every other visit is to the thread's next stack in turn, so that all are seen.
void work(const std::vector<Path>& paths, int number, double seconds) {
    pthread_setname_np(pthread_self(), ("worker-" + std::to_string(number)).c_str());
    std::mt19937 random(number);
    const auto visit = [](const Path& path) {
        steps[path[0]](&path[0] + 1, &path[0] + path.size());
    };
    for (size_t turn = number; thread_seconds() < seconds; turn += thread_count) {
        visit(paths[turn % paths.size()]);
        visit(paths[random() % (1 + random() % (1 + random() % 5000))]);
    }
}

}  // namespace app

int main(int argc, char** argv) {
    const double seconds = argc > 1 ? std::atof(argv[1]) : 1;
    const std::vector<app::Path> paths = app::make_paths();
    std::vector<std::jthread> threads;
    for (int i = 0; i < app::thread_count; i++) {
        threads.emplace_back([&, i] { app::work(paths, i, seconds / app::thread_count); });
    }
}
