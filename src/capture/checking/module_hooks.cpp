#include "capture/checking/module_hooks.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "capture/checking/standard_operators.h"
#include "symbols/linkage.h"

namespace sonde::capture {
namespace {

using Allocator = ModuleHooks::Allocator;
using Operators = ModuleHooks::Operators;
using symbols::LinkedFunction;
using wire::Hooked;

bool holds_text(std::string_view bytes, std::string_view text) {
    return memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
}

// Each starts the messages of an allocator. One pass finds all three.
bool has_allocators_messages(std::string_view constants) {
    constexpr std::string_view common = "malloc";
    for (size_t at = 0; at < constants.size(); at += common.size()) {
        const void* found =
            memmem(constants.data() + at, constants.size() - at, common.data(), common.size());
        if (found == nullptr) break;
        at = static_cast<const char*>(found) - constants.data();
        const std::string_view around = constants.substr(at - std::min<size_t>(at, 6), 24);
        for (const auto* sign : {"<jemalloc>: ", "mimalloc: ", "src/tcmalloc.cc"}) {
            if (holds_text(around, sign)) return true;
        }
    }
    return false;
}

class HookSearch {
public:
    HookSearch(const std::shared_ptr<const symbols::ElfFile>& module, const std::string& chosen)
        : module_(module), linkage_(module), has_choice_(!chosen.empty()) {
        const std::string soname(linkage_.soname());
        is_chosen_ = fnmatch(chosen.c_str(), soname.empty() ? "NONE" : soname.c_str(), 0) == 0;
        is_loader_ = soname.starts_with("ld-linux");
        is_libc_ = soname.starts_with("libc.so") || soname.starts_with("libc.musl");
        is_cxx_library_ = soname.starts_with("libstdc++.") || soname.starts_with("libc++.") ||
                          soname.starts_with("libc++abi.");
        result_.is_program = linkage_.is_program();
        result_.is_static_program = linkage_.is_static_program();
        result_.is_stripped =
            is_libc_ || !linkage_.find_full_symbols(result_.is_program || is_loader_);
        read_symbols();
        // musl's library is its loader too, and often has no soname.
        is_libc_ |= defines("__libc_start_main") &&
                    (result_.is_static_program || defines("_dl_debug_state"));
    }

    ModuleHooks find() {
        result_.may_scan_past_blocks =
            result_.is_static_program ? result_.is_stripped : is_libc_ || is_loader_;
        is_jemalloc_ = defines_any({"mallctl", "je_mallctl", "je_mallocx", "_rjem_mallocx",
                                    "_rjem_sdallocx"}) ||
                       (defines("mallocx") && defines("sdallocx"));
        is_tcmalloc_ = defines("TCMallocInternalMalloc") ||
                       (defines("tc_malloc") && defines_any({"tc_new", "tc_version"}));
        result_.is_mimalloc =
            defines("mi_free") && defines_any({"mi_version", "_mi_malloc_generic"});
        result_.allocator = judge_allocator();
        result_.operators = judge_operators();
        list_sites();
        return std::move(result_);
    }

private:
    void read_symbols() {
        linkage_.for_each_function([&](const LinkedFunction& function) {
            const HookName* name = find_hook_name(function.name);
            if (name == nullptr) return;
            if (function.address == 0) {
                imports_.push_back(name->symbol);
                result_.imports_unserved_mimalloc |= name->provider == Provider::unserved_mimalloc;
            } else if (function.is_old_version && name->function == Hooked::memcpy) {
                old_memcpy_ = function;
            } else {
                // A file's own function of that name gives way. Hidden ones are local too, but
                // last.
                LinkedFunction& known = defined_[name->symbol];
                if (known.address == 0 || known.is_old_version ||
                    (known.is_local && !known.is_indirect)) {
                    known = function;
                }
            }
        });
    }

    bool defines(std::string_view symbol) const { return defined_.contains(symbol); }
    bool defines_any(std::initializer_list<std::string_view> symbols) const {
        return std::ranges::any_of(symbols, [&](auto symbol) { return defines(symbol); });
    }
    bool imports(std::string_view symbol) const {
        return std::ranges::find(imports_, symbol) != imports_.end();
    }
    bool is_known_allocator() const { return is_jemalloc_ || is_tcmalloc_ || result_.is_mimalloc; }

    // Linking a static, position-independent program makes some of libc's functions local.
    bool is_public(const LinkedFunction& function) const {
        return !function.is_local || is_libc_ || is_known_allocator();
    }

    bool calls_next_malloc() const {
        const std::string_view constants = linkage_.constants();
        return imports("__libc_malloc") ||
               ((imports("dlsym") || imports("dlvsym")) && holds_text(constants, {"malloc\0", 7}) &&
                !has_allocators_messages(constants));
    }

    Allocator judge_allocator() const {
        if (is_loader_) return Allocator::none;
        const auto malloc = defined_.find("malloc");
        const bool has_malloc = malloc != defined_.end() && is_public(malloc->second);
        if (!has_malloc && !is_known_allocator()) {
            const bool hides_one =
                result_.is_program && result_.is_stripped &&
                (result_.is_static_program || has_allocators_messages(linkage_.constants()));
            return hides_one ? Allocator::stripped : Allocator::none;
        }
        if (is_libc_ || is_chosen_) return Allocator::taken;
        if (!is_known_allocator() && calls_next_malloc()) return Allocator::wrapper;
        if (has_choice_) return Allocator::declined;
        // A program exports only what its libraries use, and calls the rest directly.
        const bool may_hide_entries =
            result_.is_program && result_.is_stripped && !is_known_allocator();
        return may_hide_entries ? Allocator::stripped : Allocator::taken;
    }

    Operators judge_operators() const {
        std::vector<LinkedFunction> operators;
        for (const auto& [symbol, function] : defined_) {
            if (find_hook_name(symbol)->provider == Provider::operators) {
                operators.push_back(function);
            }
        }
        if (operators.empty()) return Operators::none;
        if (is_cxx_library_) return Operators::standard;
        const bool has_own_heap = result_.allocator == Allocator::taken;
        if (is_chosen_ || (has_own_heap && (!result_.is_program || result_.is_stripped ||
                                            defines_any({"_ZL9handleOOMmb", "_Z9handleOOMmb"})))) {
            return Operators::allocators;
        }
        const bool has_runtime = defines_any({"__gxx_personality_v0", "_ZSt15get_new_handlerv"});
        return has_runtime && are_standard_operators(module_, operators) ? Operators::standard
                                                                         : Operators::replacements;
    }

    // glibc's plain routines in a static program only call those that are IFUNCs.
    bool is_libcs_routine(const HookName& name, const LinkedFunction& function) const {
        if (!is_libc_ && !is_loader_) return false;
        if (function.is_indirect) return true;
        if (name.provider == Provider::text_alias) return false;
        const bool needs_locale =
            name.function >= Hooked::strcasecmp && name.function <= Hooked::strncasecmp_l;
        if (needs_locale) return false;
        if (!result_.is_static_program) return is_loader_ || !function.is_local;
        return !function.is_local && std::ranges::none_of(defined_, [](const auto& entry) {
            return entry.second.is_indirect;
        });
    }

    bool is_wanted(const HookName& name, const LinkedFunction& function) const {
        const bool is_taken = result_.allocator == Allocator::taken;
        switch (name.provider) {
            case Provider::any_allocator:
                return is_taken && is_public(function);
            case Provider::glibc_allocator:
                return is_taken && !defines_any({"__libc_malloc_impl", "__malloc_allzerop"});
            case Provider::jemalloc:
                return is_taken && (is_jemalloc_ || (is_tcmalloc_ && !function.is_local));
            case Provider::tcmalloc:
                return is_taken && is_tcmalloc_;
            case Provider::mimalloc:
                return is_taken && result_.is_mimalloc;
            case Provider::operators:
                return result_.operators != Operators::replacements;
            case Provider::libc:
                return is_libc_;
            case Provider::libstdcxx:
                return true;
            case Provider::text:
            case Provider::text_alias:
                return is_libcs_routine(name, function);
            default:
                return false;
        }
    }

    void list_sites() {
        std::map<uint64_t, HookSite> sites;
        const auto add = [&](const HookName& name, const LinkedFunction& function) {
            const std::optional<uint64_t> offset = module_->offset_of(function.address);
            if (!offset) return;
            HookSite& site = sites[*offset];
            site.offset = *offset;
            site.names.push_back(&name);
            site.is_resolver = function.is_indirect;
        };
        for (const auto& [symbol, function] : defined_) {
            const HookName& name = *find_hook_name(symbol);
            if (is_wanted(name, function)) add(name, function);
        }
        // Programs from before glibc 2.14 may rely on its being memmove.
        if (old_memcpy_ && is_libc_) add(*find_hook_name("memmove"), *old_memcpy_);
        result_.mixes_families = result_.is_mimalloc && result_.allocator == Allocator::taken;
        for (auto& [offset, site] : sites) {
            std::ranges::sort(site.names, {}, &HookName::rank);
            site.function = site.names.front()->function;
            result_.mixes_families |=
                std::ranges::any_of(site.names, [&, &site = site](auto* name) {
                    return name->function != site.function && is_operator(name->function);
                });
            result_.sites.push_back(std::move(site));
        }
    }

    std::shared_ptr<const symbols::ElfFile> module_;
    symbols::Linkage linkage_;
    std::map<std::string_view, LinkedFunction> defined_;
    std::vector<std::string_view> imports_;
    std::optional<LinkedFunction> old_memcpy_;
    ModuleHooks result_;
    bool has_choice_;
    bool is_chosen_ = false;
    bool is_loader_ = false;
    bool is_libc_ = false;
    bool is_cxx_library_ = false;
    bool is_jemalloc_ = false;
    bool is_tcmalloc_ = false;
};

}  // namespace

const HookSite* ModuleHooks::site_at(uint64_t offset) const {
    const auto next = std::ranges::upper_bound(sites, offset, {}, &HookSite::offset);
    if (next == sites.begin()) return nullptr;
    const HookSite& site = next[-1];
    return offset == site.offset + (site.is_resolver ? 1 : 0) ? &site : nullptr;
}

ModuleHooks find_module_hooks(const std::shared_ptr<const symbols::ElfFile>& module,
                              const std::string& allocator_soname) {
    return HookSearch(module, allocator_soname).find();
}

}  // namespace sonde::capture
