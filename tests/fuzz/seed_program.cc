// What the fuzzers' seeds are made from: small, but with inlining, many kinds of argument, a leak
// and an overrun. With BARE it has no C library, whose debug information would slow every run.
extern "C" {
void* malloc(unsigned long size);
void free(void* block);
int fork();
int wait(int* status);
}

namespace shapes {
enum class Colour : signed char { red = -1, green };
using Length = unsigned short;

template <class Number>
struct Square {
    Number side;
    [[gnu::always_inline]] Number area() const { return side * side; }
};

volatile long sink;

[[gnu::noinline]] long paint(Colour colour, const char* name, Length rounds, bool is_wet, char mark,
                             double share, Square<long> square) {
    for (int round = 0; round < rounds; ++round) sink = sink + square.area() + name[0] + mark;
    if (sink < 0 || mark == '!') __builtin_trap();
    return is_wet ? static_cast<long>(colour) : static_cast<long>(share);
}

[[gnu::noinline]] long layers(int depth, char mark) {
    if (depth > 0) return layers(depth - 1, mark) + Square<long>{sink}.area() % 2;
    return paint(Colour::green, "wall", 2000, true, mark, 0.5, {3});
}
}  // namespace shapes

#ifdef BARE
extern "C" [[gnu::force_align_arg_pointer]] void _start() {
    for (int round = 0; round < 4000; ++round) shapes::layers(round % 3, BARE);
    asm volatile("syscall" : : "a"(231), "D"(0));  // exit_group
}
#else
char* volatile kept;

// Its argument's length says how long to work, and a second argument adds a child that crashes.
int main(int count, char** words) {
    if (count > 2) fork() == 0 ? shapes::layers(1, '!') : wait(nullptr);
    int rounds = 3;
    for (const char* letter = words[count - 1]; count > 1 && *letter != 0; ++letter) rounds *= 4;
    for (int round = 0; round < rounds; ++round) {
        kept = static_cast<char*>(malloc(24 << round % 4));
        shapes::layers(round % 3, 'a');
        if (round == 1) shapes::sink = kept[48] != 0;
        if (round % 1000 > 1) free(kept);
    }
}
#endif
