#include "analysis/advice/traits.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>

#include "analysis/c_library.h"
#include "base/function_name.h"
#include "base/text.h"

namespace sonde::analysis::advice {
namespace {

struct Known {
    Traits traits;
    std::string_view scope;  // A part of the qualified name. Empty for a C function's `c_name`.
    std::string_view names;  // Separated by spaces.
};

constexpr Traits string_comparison = trait::compares | trait::compares_slowly;

constexpr auto known_functions = std::to_array<Known>({
    {trait::allocates, "",
     "malloc calloc aligned_alloc memalign posix_memalign int_malloc rust_alloc rust_alloc_zeroed"},
    {trait::reallocates, "", "realloc reallocarray rust_realloc"},
    {trait::frees, "", "free cfree int_free rust_dealloc"},
    {trait::makes_string, "", "strdup strndup asprintf"},
    {trait::makes_exception, "", "cxa_allocate_exception"},
    {trait::throws, "", "cxa_throw cxa_rethrow Unwind_RaiseException Unwind_Resume"},
    {trait::casts, "", "dynamic_cast"},
    {trait::links, "",
     "dlsym dlvsym dladdr dl_sysdep_start dl_relocate_object dl_fixup dl_map_object "
     "dl_map_object_deps dl_lookup_symbol_x"},
    {string_comparison, "", "memcmp memcmpeq bcmp strcmp strncmp strcasecmp strncasecmp strcoll"},
    {trait::sorts, "", "qsort qsort_r msort_with_tmp"},
    {trait::locks, "",
     "pthread_mutex_lock pthread_mutex_unlock pthread_mutex_unlock_usercnt pthread_mutex_timedlock "
     "pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock pthread_spin_lock "
     "mtx_lock"},
    {trait::locks | trait::contends, "",
     "lll_lock_wait lll_lock_wake lll_lock_wait_private lll_lock_wake_private lll_unlock_wake"},
    {trait::reads | trait::awaits_io, "", "read pread pread64 readv"},
    {trait::writes | trait::awaits_io, "", "write pwrite pwrite64 writev"},
    {trait::awaits_io, "", "recv recvfrom recvmsg send sendto sendmsg connect fsync fdatasync"},
    {trait::flushes, "", "fflush IO_fflush"},
    {trait::faults, "",
     "asm_exc_page_fault exc_page_fault async_page_fault page_fault do_page_fault handle_mm_fault"},

    // libstdc++, then libc++.
    {trait::grows_by_one, "std::",
     "_M_realloc_insert _M_realloc_append _M_emplace_back_aux "
     "__push_back_slow_path __emplace_back_slow_path"},
    {trait::grows_by_many, "vector::", "_M_range_insert _M_default_append _M_fill_insert __append"},
    {trait::grows_by_many, "basic_string::", "_M_mutate __grow_by __grow_by_and_replace"},
    {trait::rehashes, "std::", "_M_rehash _M_rehash_aux __rehash __do_rehash"},
    {trait::makes_string, "basic_string::",
     "basic_string substr assign operator= _M_construct _M_assign __init __assign_external"},
    {trait::makes_string, "std::", "operator+ to_string"},
    {trait::makes_string, "basic_stringbuf::", "str"},
    {trait::drops_string, "basic_string::", "~basic_string _M_dispose"},
    {trait::makes_container, "std::vector::", "vector operator="},
    {trait::makes_container, "std::", "map set unordered_map unordered_set deque list"},
    {trait::reserves, "vector::", "reserve"},
    {trait::throws, "std::", "rethrow_exception"},
    {trait::hashes, "std::", "_Hash_bytes _M_hash_code __do_string_hash __hash_memory"},
    {trait::hashes, "::hash::operator", "operator()"},
    {trait::hashes, "__unordered_map_hasher::", "operator()"},
    {trait::hashes, "__murmur2_or_cityhash::", "operator()"},
    {trait::probes, "_Hashtable::", "find _M_find_node _M_find_before_node _M_bucket_index"},
    {trait::probes, "__hash_table::", "find"},
    {trait::probes, "__unordered_map_equal::", "operator()"},
    {trait::probes, "std::", "__constrain_hash"},
    {trait::compares, "operator", "operator< operator> operator== operator!= operator<=>"},
    {trait::compares, "::less::", "operator()"},
    {trait::compares, "::greater::", "operator()"},
    {trait::compares, "_comp_iter::", "operator()"},
    {trait::compares, "_Iter_comp_val::", "operator()"},
    {string_comparison, "basic_string", "compare"},
    {trait::searches_tree,
     "_Rb_tree::", "find _M_lower_bound _M_get_insert_unique_pos _M_get_insert_hint_unique_pos"},
    {trait::searches_tree, "std::map::", "operator[]"},
    {trait::searches_tree, "__tree::", "find __find_equal __lower_bound __emplace_unique_key_args"},
    {trait::sorts,
     "std::", "sort stable_sort __sort __introsort __introsort_loop __insertion_sort"},
    {trait::flushes, "std::", "endl flush"},
    {trait::makes_stream, "std::", "basic_stringstream basic_istringstream basic_ostringstream"},
    {trait::makes_stream, "std::", "~basic_stringstream ~basic_istringstream ~basic_ostringstream"},
    {trait::finds_facet, "std::", "use_facet has_facet"},
    {trait::trivial, "std::", "forward __addressof __niter_base __to_address"},
    {trait::trivial, "vector::", "operator[] size begin end"},
    {trait::trivial, "__normal_iterator::", "__normal_iterator operator* operator++ base"},

    // Rust.
    {trait::grows_by_one, "raw_vec::", "grow_one reserve_for_push"},
    {trait::grows_by_many, "raw_vec::", "do_reserve_and_handle"},
    {trait::rehashes, "hashbrown::", "reserve_rehash"},
    {trait::makes_string, "alloc::string::", "clone from to_string"},
    {trait::makes_string, "alloc::fmt::", "format format_inner"},
    {trait::makes_string, "str::", "to_owned to_string to_lowercase to_uppercase"},
    {trait::makes_container, "alloc::vec::", "clone"},
    {trait::makes_container, "slice::", "to_vec to_vec_in"},
    {trait::hashes, "hash", "hash_one make_hash"},
    {trait::hashes, "core::hash::sip::", "write finish"},
    {trait::hashes, "DefaultHasher::", "write finish"},
    {trait::probes,
     "hashbrown::", "find_inner find_or_find_insert_slot_inner find_or_find_insert_index_inner"},
    {trait::searches_tree, "btree::", "search_tree"},
    {trait::sorts, "core::slice::sort::", "quicksort ipnsort driftsort_main"},
    {trait::locks, "std::sync::", "lock"},
    {trait::locks | trait::contends, "std::sys::", "lock_contended read_contended write_contended"},
    {trait::locks | trait::contends, "Mutex::", "wake lock_slow unlock_slow"},
    {trait::trivial, "Range::", "spec_next"},
    {trait::trivial, "core::", "precondition_check"},
});

class Classifier {
public:
    Classifier() {
        for (const Known& known : known_functions) {
            for (const std::string_view name : base::split(known.names, " ")) {
                by_name_[name].push_back(&known);
            }
        }
    }

    Traits of_c_function(std::string_view whole_name) const {
        const std::string_view name = c_name(whole_name.substr(0, whole_name.find("_[k]")));
        Traits traits = is_system_call(name) ? trait::calls_kernel : 0;
        if (enters_kernel(whole_name)) traits |= trait::in_kernel;
        for (const Known* known : candidates(name)) {
            if (known->scope.empty()) traits |= known->traits;
        }
        return traits;
    }

    Traits of_scoped_function(std::string_view whole_name, bool is_own) const {
        if (whole_name.starts_with("operator new")) return trait::allocates;
        if (whole_name.starts_with("operator delete")) return trait::frees;
        // Parsing a name costs far more than this search.
        const auto has = [&](std::string_view part) {
            return whole_name.find(part) != whole_name.npos;
        };
        const bool may_be_known = has("operator") || (!is_own && std::ranges::any_of(crates, has));
        if (!may_be_known) return 0;
        const base::FunctionName name(whole_name);
        Traits traits = 0;
        std::string qualified;
        for (const Known* known : candidates(name.plain())) {
            if (known->scope.empty()) continue;
            if (qualified.empty()) qualified = name.qualified();
            if (qualified.find(known->scope) != qualified.npos) traits |= known->traits;
        }
        return is_own ? traits & (trait::compares | trait::hashes) : traits;
    }

private:
    static constexpr std::array<std::string_view, 6> crates = {
        "std::", "__gnu_cxx::", "core::", "alloc::", "hashbrown::", "parking_lot::"};

    std::span<const Known* const> candidates(std::string_view name) const {
        const auto found = by_name_.find(name);
        if (found == by_name_.end()) return {};
        return found->second;
    }

    absl::flat_hash_map<std::string_view, std::vector<const Known*>> by_name_;
};

Traits module_traits(const profile::Module& module) {
    const bool is_kernel = module.kind == profile::ModuleKind::kernel ||
                           module.path.starts_with("[kernel") ||
                           base::file_name(module.path).starts_with("vmlinux");
    return is_kernel ? trait::in_kernel : 0;
}

}  // namespace

base::Table<profile::FunctionId, Traits> function_traits(const Origins& origins) {
    const profile::Profile& profile = origins.profile();
    base::Table<profile::ModuleId, Traits> modules;
    for (const profile::Module& module : profile.modules) modules.add(module_traits(module));
    const Classifier classifier;
    base::Table<profile::FunctionId, Traits> table(profile.functions.size());
    for (const profile::FunctionId id : profile.functions.ids()) {
        const profile::Function& function = profile.functions[id];
        const std::string_view name = function.name;
        const bool is_own = origins.is_own(id);
        Traits& traits = table[id] = modules[function.module];
        if (!function.is_named) continue;
        if (name.find(':') != name.npos || name.find("operator") != name.npos) {
            traits |= classifier.of_scoped_function(name, is_own);
        } else if (!is_own) {
            traits |= classifier.of_c_function(name);
        }
    }
    return table;
}

}  // namespace sonde::analysis::advice
