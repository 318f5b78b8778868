// For the compiler to work on.
#include <cstdio>
#include <vector>

template <int N>
constexpr long factorial = N* factorial<N - 1>;
template <>
constexpr long factorial<0> = 1;

int main() {
    std::vector<long> values{factorial<5>, factorial<15>};
    try {
        for (std::size_t i = 0;; ++i) std::printf("%ld\n", values.at(i));
    } catch (...) {
        std::puts("past the end");
    }
}
