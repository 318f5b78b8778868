// The functions that compilers and the decoder call. Most copies here are short, where string
// instructions are slow to start, and the program may have left the direction flag set.
#include <cstddef>
#include <cstdint>

namespace {

using Word [[gnu::may_alias, gnu::aligned(1)]] = uint64_t;

// Keeps the compiler from turning a loop back into a call of the function that it is in.
void keep_loop() { asm volatile(""); }

}  // namespace

extern "C" {

void* memmove(void* to, const void* from, size_t size) {
    auto* target = static_cast<char*>(to);
    const auto* source = static_cast<const char*>(from);
    if (static_cast<size_t>(target - source) >= size) {
        for (; size >= 8; size -= 8, target += 8, source += 8, keep_loop()) {
            *reinterpret_cast<Word*>(target) = *reinterpret_cast<const Word*>(source);
        }
        for (; size > 0; --size, keep_loop()) *target++ = *source++;
        return to;
    }
    for (; size >= 8; size -= 8, keep_loop()) {
        *reinterpret_cast<Word*>(target + size - 8) =
            *reinterpret_cast<const Word*>(source + size - 8);
    }
    for (; size > 0; --size, keep_loop()) target[size - 1] = source[size - 1];
    return to;
}

void* memcpy(void* to, const void* from, size_t size) { return memmove(to, from, size); }

void* memset(void* to, int byte, size_t size) {
    auto* target = static_cast<char*>(to);
    const uint64_t word = static_cast<unsigned char>(byte) * 0x0101010101010101;
    for (; size >= 32; size -= 32, target += 32, keep_loop()) {
        auto* words = reinterpret_cast<Word*>(target);
        words[0] = words[1] = words[2] = words[3] = word;
    }
    for (; size >= 8; size -= 8, target += 8, keep_loop()) *reinterpret_cast<Word*>(target) = word;
    for (; size > 0; --size, keep_loop()) *target++ = static_cast<char>(byte);
    return to;
}

int memcmp(const void* left, const void* right, size_t size) {
    const auto* a = static_cast<const unsigned char*>(left);
    const auto* b = static_cast<const unsigned char*>(right);
    for (size_t i = 0; i < size; ++i) {
        if (a[i] != b[i]) return a[i] - b[i];
    }
    return 0;
}

int bcmp(const void* left, const void* right, size_t size) { return memcmp(left, right, size); }

const void* memchr(const void* bytes, int wanted, size_t size) {
    for (const auto* at = static_cast<const char*>(bytes); size-- > 0; ++at) {
        if (*at == static_cast<char>(wanted)) return at;
    }
    return nullptr;
}

size_t strlen(const char* text) {
    size_t length = 0;
    for (; text[length] != '\0'; keep_loop()) ++length;
    return length;
}
}
