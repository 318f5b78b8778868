// build: -O2 -g -std=c++17 -fno-allocation-dce
// Uses the sized, aligned and nothrow forms of new and delete, then exhausts operator new.
// The new_handler must run until it removes itself, and bad_alloc must follow. Prints "ok".
#include <err.h>
#include <cstdint>
#include <cstdio>
#include <new>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

struct alignas(256) Wide {
    char bytes[256];
};
static volatile std::size_t huge = SIZE_MAX / 4;
static volatile int handler_calls;

static bool aligned(const void* block) {
    volatile auto address = reinterpret_cast<std::uintptr_t>(block);
    return address != 0 && address % alignof(Wide) == 0;
}

int main() {
    constexpr std::align_val_t alignment{alignof(Wide)};
    operator delete(operator new(40), 40);
    operator delete[](operator new[](0), std::size_t{0});
    operator delete(operator new(40, std::nothrow), std::nothrow);
    operator delete(operator new(512, alignment), 512, alignment);
    Wide *one = new Wide, *many = new (std::nothrow) Wide[3];
    CHECK(aligned(one) && aligned(many));
    delete one;
    delete[] many;
    CHECK(operator new(huge, std::nothrow) == nullptr);
    CHECK(operator new[](huge, alignment, std::nothrow) == nullptr);

    std::set_new_handler([] {
        if (++handler_calls == 3) std::set_new_handler(nullptr);
    });
    try {
        operator delete(operator new(huge));
        errx(1, "a huge allocation succeeded");
    } catch (const std::bad_alloc&) {
        CHECK(handler_calls == 3);
    }
    puts("ok");
}
