#include "capture/checking/hook_names.h"

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <initializer_list>
#include <string>

namespace sonde::capture {
namespace {

using wire::Hooked;

class HookNames {
public:
    HookNames() {
        add_malloc_family();
        add_operators();
        add_jemalloc();
        add_tcmalloc();
        add_mimalloc();
        add_libc();
        add_text_routines();
        add(Provider::sign, "",
            {{Hooked::count,
              "__libc_start_main __libc_malloc_impl __malloc_allzerop _dl_debug_state dlsym dlvsym "
              "__gxx_personality_v0 _ZSt15get_new_handlerv _ZL9handleOOMmb _Z9handleOOMmb mallctl "
              "je_mallctl tc_version TCMallocInternalMalloc mi_version _mi_malloc_generic"}});
    }

    const HookName* find(std::string_view symbol) const {
        const auto found = names_.find(symbol);
        return found != names_.end() ? &found->second : nullptr;
    }

private:
    struct Row {
        Hooked function;
        std::string_view symbols;  // With a space between each two.
    };

    void add(Provider provider, std::string_view prefix, std::initializer_list<Row> rows) {
        for (auto [function, symbols] : rows) {
            while (!symbols.empty()) {
                const std::string_view word = symbols.substr(0, symbols.find(' '));
                symbols.remove_prefix(std::min(word.size() + 1, symbols.size()));
                const std::string_view symbol = texts_.emplace_back(prefix).append(word);
                const auto rank = static_cast<uint32_t>(names_.size());
                names_.try_emplace(symbol, HookName{symbol, provider, function, rank});
            }
        }
    }

    void add_malloc_family(Provider provider = Provider::any_allocator,
                           std::string_view prefix = "") {
        add(provider, prefix,
            {{Hooked::malloc, "malloc"},
             {Hooked::calloc, "calloc"},
             {Hooked::realloc, "realloc reallocf"},
             {Hooked::reallocarray, "reallocarray"},
             {Hooked::free, "free cfree"},
             {Hooked::free_sized, "free_sized free_aligned_sized"},
             {Hooked::memalign, "memalign"},
             {Hooked::aligned_alloc, "aligned_alloc"},
             {Hooked::posix_memalign, "posix_memalign"},
             {Hooked::valloc, "valloc"},
             {Hooked::pvalloc, "pvalloc"},
             {Hooked::malloc_usable_size, "malloc_usable_size malloc_size"}});
    }

    void add_operators() {
        add(Provider::operators, "_Z",
            {{Hooked::scalar_new, "nwm nwmRKSt9nothrow_t"},
             {Hooked::array_new, "nam namRKSt9nothrow_t"},
             {Hooked::aligned_scalar_new, "nwmSt11align_val_t nwmSt11align_val_tRKSt9nothrow_t"},
             {Hooked::aligned_array_new, "namSt11align_val_t namSt11align_val_tRKSt9nothrow_t"},
             {Hooked::scalar_delete, "dlPv dlPvRKSt9nothrow_t"},
             {Hooked::array_delete, "daPv daPvRKSt9nothrow_t"},
             {Hooked::sized_scalar_delete, "dlPvm"},
             {Hooked::sized_array_delete, "daPvm"},
             {Hooked::aligned_scalar_delete,
              "dlPvSt11align_val_t dlPvSt11align_val_tRKSt9nothrow_t"},
             {Hooked::aligned_array_delete,
              "daPvSt11align_val_t daPvSt11align_val_tRKSt9nothrow_t"},
             {Hooked::sized_aligned_scalar_delete, "dlPvmSt11align_val_t"},
             {Hooked::sized_aligned_array_delete, "daPvmSt11align_val_t"}});
    }

    // The last prefix is that of Rust's jemallocator.
    void add_jemalloc() {
        for (const std::string_view prefix : {"", "je_", "_rjem_"}) {
            add_malloc_family(Provider::jemalloc, prefix);
            add(Provider::jemalloc, prefix,
                {{Hooked::mallocx, "mallocx"},
                 {Hooked::rallocx, "rallocx"},
                 {Hooked::xallocx, "xallocx"},
                 {Hooked::nallocx, "nallocx"},
                 {Hooked::malloc_usable_size, "sallocx"},
                 {Hooked::free, "dallocx sdallocx"}});
        }
    }

    void add_tcmalloc() {
        add_malloc_family(Provider::tcmalloc, "tc_");
        add(Provider::tcmalloc, "tc_",
            {{Hooked::malloc, "malloc_skip_new_handler"},
             {Hooked::nallocx, "nallocx"},
             {Hooked::scalar_new, "new new_nothrow"},
             {Hooked::array_new, "newarray newarray_nothrow"},
             {Hooked::aligned_scalar_new, "new_aligned new_aligned_nothrow"},
             {Hooked::aligned_array_new, "newarray_aligned newarray_aligned_nothrow"},
             {Hooked::scalar_delete, "delete delete_nothrow"},
             {Hooked::array_delete, "deletearray deletearray_nothrow"},
             {Hooked::sized_scalar_delete, "delete_sized"},
             {Hooked::sized_array_delete, "deletearray_sized"},
             {Hooked::aligned_scalar_delete, "delete_aligned delete_aligned_nothrow"},
             {Hooked::aligned_array_delete, "deletearray_aligned deletearray_aligned_nothrow"},
             {Hooked::sized_aligned_scalar_delete, "delete_sized_aligned"},
             {Hooked::sized_aligned_array_delete, "deletearray_sized_aligned"}});
        add(Provider::tcmalloc, "",
            {{Hooked::malloc_usable_size, "MallocExtension_GetAllocatedSize"}});
    }

    void add_mimalloc() {
        add_malloc_family(Provider::mimalloc, "mi_");
        add(Provider::mimalloc, "mi_",
            {{Hooked::malloc, "malloc_small"},
             {Hooked::zalloc, "zalloc zalloc_small"},
             {Hooked::calloc, "mallocn new_n"},
             {Hooked::realloc, "new_realloc"},
             {Hooked::reallocarray, "reallocn new_reallocn"},
             {Hooked::free, "free_size free_aligned free_size_aligned"},
             {Hooked::malloc_usable_size, "usable_size"},
             {Hooked::malloc_aligned, "malloc_aligned"},
             {Hooked::zalloc_aligned, "zalloc_aligned"},
             {Hooked::realloc_aligned, "realloc_aligned"},
             {Hooked::scalar_new, "new new_nothrow"},
             {Hooked::aligned_scalar_new, "new_aligned new_aligned_nothrow"}});
        add(Provider::unserved_mimalloc, "mi_",
            {{Hooked::count,
              "expand _expand rezalloc recalloc reallocarr realloc_aligned_at rezalloc_aligned "
              "rezalloc_aligned_at recalloc_aligned recalloc_aligned_at aligned_recalloc "
              "aligned_offset_recalloc heap_realloc heap_reallocn heap_reallocf heap_rezalloc "
              "heap_recalloc heap_realloc_aligned heap_realloc_aligned_at heap_rezalloc_aligned "
              "heap_rezalloc_aligned_at heap_recalloc_aligned heap_recalloc_aligned_at "
              "heap_set_default heap_contains_block heap_check_owned check_owned "
              "is_in_heap_region"}});
    }

    void add_libc() {
        add_malloc_family(Provider::glibc_allocator, "__libc_");
        add(Provider::libc, "",
            {{Hooked::exit, "exit"},
             {Hooked::errno_location, "__errno_location"},
             {Hooked::ctype_tolower_loc, "__ctype_tolower_loc"},
             {Hooked::chk_fail, "__chk_fail"},
             {Hooked::libc_freeres, "__libc_freeres"}});
        add(Provider::libstdcxx, "", {{Hooked::libstdcxx_freeres, "_ZN9__gnu_cxx9__freeresEv"}});
    }

    // memmove is before memcpy, so that code which is both may be given blocks that overlap.
    void add_text_routines() {
        // clang-format off
        add(Provider::text, "",
            {{Hooked::memmove, "memmove"}, {Hooked::memcpy, "memcpy"},
             {Hooked::mempcpy, "mempcpy __mempcpy"}, {Hooked::memset, "memset"},
             {Hooked::memcmp, "memcmp __memcmpeq"}, {Hooked::memchr, "memchr __memchr"},
             {Hooked::memrchr, "memrchr __memrchr"}, {Hooked::rawmemchr, "rawmemchr __rawmemchr"},
             {Hooked::memmove_chk, "__memmove_chk"}, {Hooked::memcpy_chk, "__memcpy_chk"},
             {Hooked::mempcpy_chk, "__mempcpy_chk"}, {Hooked::memset_chk, "__memset_chk"},
             {Hooked::strlen, "strlen"}, {Hooked::strnlen, "strnlen __strnlen"},
             {Hooked::strchr, "strchr"}, {Hooked::strchrnul, "strchrnul __strchrnul"},
             {Hooked::strrchr, "strrchr"}, {Hooked::strcmp, "strcmp"}, {Hooked::strncmp, "strncmp"},
             {Hooked::strcasecmp, "strcasecmp __strcasecmp"},
             {Hooked::strncasecmp, "strncasecmp __strncasecmp"},
             {Hooked::strcasecmp_l, "strcasecmp_l __strcasecmp_l"},
             {Hooked::strncasecmp_l, "strncasecmp_l __strncasecmp_l"},
             {Hooked::strcpy, "strcpy"}, {Hooked::stpcpy, "stpcpy __stpcpy"},
             {Hooked::strncpy, "strncpy"}, {Hooked::stpncpy, "stpncpy __stpncpy"},
             {Hooked::strcat, "strcat"}, {Hooked::strncat, "strncat"}, {Hooked::strstr, "strstr"},
             {Hooked::strspn, "strspn"}, {Hooked::strcspn, "strcspn"}, {Hooked::strpbrk, "strpbrk"},
             {Hooked::wcslen, "wcslen __wcslen"}, {Hooked::wcsnlen, "wcsnlen __wcsnlen"},
             {Hooked::wcschr, "wcschr __wcschr"}, {Hooked::wcsrchr, "wcsrchr"},
             {Hooked::wcscmp, "wcscmp __wcscmp"}, {Hooked::wcsncmp, "wcsncmp"},
             {Hooked::wcscpy, "wcscpy __wcscpy"}, {Hooked::wcpcpy, "wcpcpy"},
             {Hooked::wcsncpy, "wcsncpy"}, {Hooked::wcpncpy, "wcpncpy"},
             {Hooked::wcscat, "wcscat"}, {Hooked::wcsncat, "wcsncat"},
             {Hooked::wmemchr, "wmemchr __wmemchr"}, {Hooked::wmemcmp, "wmemcmp __wmemcmp"},
             {Hooked::wmemset, "wmemset __wmemset"}, {Hooked::wmemset_chk, "__wmemset_chk"}});
        // clang-format on
        add(Provider::text_alias, "",
            {{Hooked::memcmp, "bcmp"}, {Hooked::strchr, "index"}, {Hooked::strrchr, "rindex"}});
    }

    std::deque<std::string> texts_;
    absl::flat_hash_map<std::string_view, HookName> names_;
};

}  // namespace

const HookName* find_hook_name(std::string_view symbol) {
    constexpr size_t longest = 40;
    static const HookNames names;
    return symbol.size() <= longest ? names.find(symbol) : nullptr;
}

}  // namespace sonde::capture
