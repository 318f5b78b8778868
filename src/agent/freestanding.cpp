// The functions that compilers call by themselves. libc's could be interposed by a sanitizer that
// has not started yet.
#include <cstddef>

extern "C" {

void* memcpy(void* to, const void* from, size_t size) {
    void* next = to;
    asm volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(size) : : "memory");
    return to;
}

void* memmove(void* to, const void* from, size_t size) {
    if (to <= from) return memcpy(to, from, size);
    while (size-- > 0) static_cast<char*>(to)[size] = static_cast<const char*>(from)[size];
    return to;
}

void* memset(void* to, int byte, size_t size) {
    void* next = to;
    asm volatile("rep stosb" : "+D"(next), "+c"(size) : "a"(byte) : "memory");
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

const void* memchr(const void* bytes, int wanted, size_t size) {
    for (const auto* at = static_cast<const char*>(bytes); size-- > 0; ++at) {
        if (*at == static_cast<char>(wanted)) return at;
    }
    return nullptr;
}

size_t strlen(const char* text) {
    size_t length = 0;
    while (text[length] != '\0') ++length;
    return length;
}
}
