// Every allocator function that is tracked, and what its arguments mean. All take only integers and
// pointers, so one wrapper of each shape serves them all.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sonde::agent {

enum class Shape : uint8_t {
    allocate,       // Returns a block.
    allocate_new,   // The same, but it may throw, or call a handler that frees memory.
    allocate_into,  // Stores a block through its first argument, and returns 0.
    duplicate,      // Returns a block that holds a string.
    reallocate,     // Replaces the block in its first argument.
    resize,         // Returns the usable size of the block in its first argument.
    release,        // Frees the block in its first argument.
};

enum class Reach : uint8_t {
    exported,  // glibc has it, so the agent does too.
    // Wrapped only where a library that defines malloc defines this as well. libstdc++'s operator
    // new and glibc's strdup end in malloc, and need nothing.
    replaced,
};

struct AllocatorFunction {
    std::string_view name;
    Shape shape;
    int size = 0;    // The argument that gives the size.
    int count = -1;  // The one that multiplies it, if any.
    Reach reach = Reach::replaced;
};

inline constexpr auto allocator_functions = std::to_array<AllocatorFunction>({
    {"malloc", Shape::allocate, 0, -1, Reach::exported},
    {"calloc", Shape::allocate, 1, 0, Reach::exported},
    {"realloc", Shape::reallocate, 1, -1, Reach::exported},
    {"reallocarray", Shape::reallocate, 2, 1, Reach::exported},
    {"free", Shape::release, 0, -1, Reach::exported},
    {"aligned_alloc", Shape::allocate, 1, -1, Reach::exported},
    {"memalign", Shape::allocate, 1, -1, Reach::exported},
    {"posix_memalign", Shape::allocate_into, 2, -1, Reach::exported},
    {"pvalloc", Shape::allocate, 0, -1, Reach::exported},
    {"valloc", Shape::allocate, 0, -1, Reach::exported},
    {"cfree", Shape::release},
    {"free_sized", Shape::release},
    {"free_aligned_sized", Shape::release},
    {"strdup", Shape::duplicate},
    {"strndup", Shape::duplicate},

    // operator new and new[]: plain, nothrow, aligned, both.
    {"_Znwm", Shape::allocate_new},
    {"_Znam", Shape::allocate_new},
    {"_ZnwmRKSt9nothrow_t", Shape::allocate_new},
    {"_ZnamRKSt9nothrow_t", Shape::allocate_new},
    {"_ZnwmSt11align_val_t", Shape::allocate_new},
    {"_ZnamSt11align_val_t", Shape::allocate_new},
    {"_ZnwmSt11align_val_tRKSt9nothrow_t", Shape::allocate_new},
    {"_ZnamSt11align_val_tRKSt9nothrow_t", Shape::allocate_new},
    // operator delete and delete[]: the same, and sized.
    {"_ZdlPv", Shape::release},
    {"_ZdaPv", Shape::release},
    {"_ZdlPvm", Shape::release},
    {"_ZdaPvm", Shape::release},
    {"_ZdlPvRKSt9nothrow_t", Shape::release},
    {"_ZdaPvRKSt9nothrow_t", Shape::release},
    {"_ZdlPvSt11align_val_t", Shape::release},
    {"_ZdaPvSt11align_val_t", Shape::release},
    {"_ZdlPvmSt11align_val_t", Shape::release},
    {"_ZdaPvmSt11align_val_t", Shape::release},
    {"_ZdlPvSt11align_val_tRKSt9nothrow_t", Shape::release},
    {"_ZdaPvSt11align_val_tRKSt9nothrow_t", Shape::release},

    // jemalloc
    {"mallocx", Shape::allocate},
    {"rallocx", Shape::reallocate, 1},
    {"xallocx", Shape::resize, 1},
    {"dallocx", Shape::release},
    {"sdallocx", Shape::release},

    // tcmalloc
    {"tc_malloc", Shape::allocate},
    {"tc_malloc_skip_new_handler", Shape::allocate},
    {"tc_calloc", Shape::allocate, 1, 0},
    {"tc_realloc", Shape::reallocate, 1},
    {"tc_memalign", Shape::allocate, 1},
    {"tc_posix_memalign", Shape::allocate_into, 2},
    {"tc_valloc", Shape::allocate},
    {"tc_pvalloc", Shape::allocate},
    {"tc_free", Shape::release},
    {"tc_free_sized", Shape::release},
    {"tc_cfree", Shape::release},
    {"tc_new", Shape::allocate_new},
    {"tc_newarray", Shape::allocate_new},
    {"tc_new_nothrow", Shape::allocate_new},
    {"tc_newarray_nothrow", Shape::allocate_new},
    {"tc_delete", Shape::release},
    {"tc_deletearray", Shape::release},
    {"tc_delete_sized", Shape::release},
    {"tc_deletearray_sized", Shape::release},
    {"tc_new_aligned", Shape::allocate_new},
    {"tc_newarray_aligned", Shape::allocate_new},
    {"tc_new_aligned_nothrow", Shape::allocate_new},
    {"tc_newarray_aligned_nothrow", Shape::allocate_new},
    {"tc_delete_nothrow", Shape::release},
    {"tc_deletearray_nothrow", Shape::release},
    {"tc_delete_aligned", Shape::release},
    {"tc_deletearray_aligned", Shape::release},
    {"tc_delete_sized_aligned", Shape::release},
    {"tc_deletearray_sized_aligned", Shape::release},
    {"tc_delete_aligned_nothrow", Shape::release},
    {"tc_deletearray_aligned_nothrow", Shape::release},

    // mimalloc. Its mi_heap_ functions are left out: a heap is destroyed without a free per block.
    {"mi_malloc", Shape::allocate},
    {"mi_zalloc", Shape::allocate},
    {"mi_malloc_small", Shape::allocate},
    {"mi_zalloc_small", Shape::allocate},
    {"mi_malloc_aligned", Shape::allocate},
    {"mi_zalloc_aligned", Shape::allocate},
    {"mi_malloc_aligned_at", Shape::allocate},
    {"mi_calloc", Shape::allocate, 1, 0},
    {"mi_mallocn", Shape::allocate, 1, 0},
    {"mi_calloc_aligned", Shape::allocate, 1, 0},
    {"mi_memalign", Shape::allocate, 1},
    {"mi_aligned_alloc", Shape::allocate, 1},
    {"mi_posix_memalign", Shape::allocate_into, 2},
    {"mi_realloc", Shape::reallocate, 1},
    {"mi_rezalloc", Shape::reallocate, 1},
    {"mi_expand", Shape::reallocate, 1},
    {"mi_realloc_aligned", Shape::reallocate, 1},
    {"mi_reallocn", Shape::reallocate, 2, 1},
    {"mi_recalloc", Shape::reallocate, 2, 1},
    {"mi_reallocarray", Shape::reallocate, 2, 1},
    {"mi_strdup", Shape::duplicate},
    {"mi_strndup", Shape::duplicate},
    {"mi_new", Shape::allocate_new},
    {"mi_new_nothrow", Shape::allocate_new},
    {"mi_new_aligned", Shape::allocate_new},
    {"mi_new_aligned_nothrow", Shape::allocate_new},
    {"mi_new_n", Shape::allocate_new, 1, 0},
    {"mi_zalloc_aligned_at", Shape::allocate},
    {"mi_valloc", Shape::allocate},
    {"mi_pvalloc", Shape::allocate},
    {"mi_calloc_aligned_at", Shape::allocate, 1, 0},
    {"mi_reallocf", Shape::reallocate, 1},
    {"mi_realloc_aligned_at", Shape::reallocate, 1},
    {"mi_rezalloc_aligned", Shape::reallocate, 1},
    {"mi_rezalloc_aligned_at", Shape::reallocate, 1},
    {"mi_recalloc_aligned", Shape::reallocate, 2, 1},
    {"mi_recalloc_aligned_at", Shape::reallocate, 2, 1},
    {"mi_aligned_recalloc", Shape::reallocate, 2, 1},
    {"mi_aligned_offset_recalloc", Shape::reallocate, 2, 1},
    {"mi_cfree", Shape::release},
    {"mi_free", Shape::release},
    {"mi_free_size", Shape::release},
    {"mi_free_aligned", Shape::release},
    {"mi_free_size_aligned", Shape::release},
});

consteval size_t allocator_function(std::string_view name) {
    size_t index = 0;
    while (allocator_functions.at(index).name != name) ++index;
    return index;
}

}  // namespace sonde::agent
