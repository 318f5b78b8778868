// build: -O2 -g -std=c++17
// Replaces operator new and delete with versions that put a header before each block.
// The replacements must serve the program, libstdc++ and the array forms alike. Prints "ok".
#include <err.h>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

struct alignas(16) Header {
    unsigned magic;
};
constexpr unsigned MAGIC = 0xb10cb10c;
static volatile long made, released;

__attribute__((noipa)) void* operator new(std::size_t size) {
    auto* header = static_cast<Header*>(malloc(sizeof(Header) + size));
    if (!header) throw std::bad_alloc();
    header->magic = MAGIC;
    made++;
    return header + 1;
}

__attribute__((noipa)) void operator delete(void* block) noexcept {
    if (!block) return;
    Header* header = static_cast<Header*>(block) - 1;
    CHECK(header->magic == MAGIC);
    released++;
    free(header);
}

void operator delete(void* block, std::size_t) noexcept { operator delete(block); }

int main() {
    long made_before = made, released_before = released;
    int* volatile one = new int(1);
    int* volatile many = new int[10];
    { std::runtime_error error("a message that libstdc++ copies to the heap"); }
    delete one;
    delete[] many;
    CHECK(made - made_before == 3 && released - released_before == 3);
    puts("ok");
}
