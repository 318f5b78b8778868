// The program's functions that `sonde check` takes over. The recorder finds them by their symbols.
#pragma once

#include <cstdint>

namespace sonde::wire {

// Each is named after a function whose arguments it has. Several symbols can share one.
enum class Hooked : uint8_t {
    // clang-format off
    // The translator's heap serves these.
    malloc, calloc, realloc, reallocarray, free, free_sized, memalign, aligned_alloc,
    posix_memalign, valloc, pvalloc, malloc_usable_size,
    // With or without nothrow. The original runs if there is no memory.
    scalar_new, array_new, aligned_scalar_new, aligned_array_new,
    scalar_delete, array_delete, sized_scalar_delete, sized_array_delete,
    aligned_scalar_delete, aligned_array_delete,
    sized_aligned_scalar_delete, sized_aligned_array_delete,
    // jemalloc's, and mimalloc's mi_zalloc, mi_malloc_aligned, mi_zalloc_aligned and so on.
    mallocx, rallocx, xallocx, nallocx, zalloc, malloc_aligned, zalloc_aligned, realloc_aligned,
    // These are only watched or called, and run as they are.
    exit, errno_location, ctype_tolower_loc, chk_fail, libc_freeres, libstdcxx_freeres,
    // The routines of text and memory come last.
    memcpy, memmove, mempcpy, memset, memcmp, memchr, memrchr, rawmemchr,
    memcpy_chk, memmove_chk, mempcpy_chk, memset_chk,
    strlen, strnlen, strchr, strchrnul, strrchr, strcmp, strncmp,
    strcasecmp, strncasecmp, strcasecmp_l, strncasecmp_l,
    strcpy, stpcpy, strncpy, stpncpy, strcat, strncat, strstr, strspn, strcspn, strpbrk,
    wcslen, wcsnlen, wcschr, wcsrchr, wcscmp, wcsncmp, wcscpy, wcpcpy, wcsncpy, wcpncpy,
    wcscat, wcsncat, wmemchr, wmemcmp, wmemset, wmemset_chk,
    count
    // clang-format on
};

// The resolver of an IFUNC is not run. It returns its own address plus 1, and the hook is there, so
// that functions which share their code stay apart.
struct Hook {
    uint64_t address;
    Hooked function;
    bool is_resolver;
    bool is_any_family;  // Forms of `new`, or of `delete` and `free`, share this address.
    // Its allocator has entries that are no hooks, so a block outside the heap goes to the
    // original.
    bool passes_on_foreign;
};

inline constexpr uint32_t most_hooks = 1024;

}  // namespace sonde::wire
