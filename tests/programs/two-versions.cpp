// build: -O2 -g
// Two versions of one program, for comparing. With -DNEWER, load(double) keeps 3,000 bytes more,
// legacy() is gone, and every function stands on another line.
#include <cstdlib>

void* volatile kept;
#define KEEP(size) (kept = std::malloc(size))

#ifdef NEWER
#line 100
constexpr int extra = 3000;
#else
constexpr int extra = 0;
#endif

[[gnu::noinline]] void load(int) { KEEP(1000); }
[[gnu::noinline]] void load(double) { KEEP(2000 + extra); }
[[gnu::noinline]] void legacy() { KEEP(500); }

template <class T>
[[gnu::noinline]] T* make() {
    KEEP(100 * sizeof(T));
    return nullptr;
}

int main(int argc, char** argv) {
    const auto first = [](int size) { KEEP(size); };
    const auto second = [](int size) { KEEP(2 * size); };
    load(1);
    load(1.0);
    if (extra == 0) legacy();
    make<char>();
    make<long>();
    first(30);
    second(30);
    return argc > 1 ? std::atoi(argv[1]) : 0;
}
