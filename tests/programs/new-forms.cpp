// build: -O2 -g -std=c++17 -fno-builtin -fno-optimize-sibling-calls
// Each function makes two blocks of 128 bytes with one form of new, and deletes one of them.
// Together they use all twelve forms of delete.
#include <new>

using std::nothrow;
constexpr std::size_t size = 128;
constexpr std::align_val_t alignment{64};
void* volatile block;

#define FORM(name, allocate, release) \
    [[gnu::noipa]] void name() {      \
        block = allocate;             \
        block = allocate;             \
        release;                      \
    }

FORM(plain, operator new(size), operator delete(block))
FORM(sized, operator new(size), operator delete(block, size))
FORM(quiet, operator new(size, nothrow), operator delete(block, nothrow))
FORM(aligned, operator new(size, alignment), operator delete(block, alignment))
FORM(aligned_sized, operator new(size, alignment), operator delete(block, size, alignment))
FORM(aligned_quiet, operator new(size, alignment, nothrow), operator delete(block, alignment, nothrow))
FORM(plain_array, operator new[](size), operator delete[](block))
FORM(sized_array, operator new[](size), operator delete[](block, size))
FORM(quiet_array, operator new[](size, nothrow), operator delete[](block, nothrow))
FORM(aligned_array, operator new[](size, alignment), operator delete[](block, alignment))
FORM(aligned_sized_array, operator new[](size, alignment), operator delete[](block, size, alignment))
FORM(aligned_quiet_array, operator new[](size, alignment, nothrow), operator delete[](block, alignment, nothrow))

int main() {
    plain(), sized(), quiet(), aligned(), aligned_sized(), aligned_quiet();
    plain_array(), sized_array(), quiet_array();
    aligned_array(), aligned_sized_array(), aligned_quiet_array();
}
