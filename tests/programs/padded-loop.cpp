// build: -O2 -g
// Clang starts the inlined copy of `curve` with padding and the rare call of sqrt.
#include <cmath>
#include <vector>

static inline double curve(double x) {
    return std::sqrt(x) * x;  // <- here
}

__attribute__((noinline)) double sum(const std::vector<int>& values) {
    double total = 0;
    for (const int value : values) total += curve(value);
    return total;
}

int main(int argc, char**) { return sum(std::vector<int>(20 * argc, 4)) != 160; }
