#include "cli/allocator_options.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "analysis/executables.h"
#include "analysis/own_code.h"
#include "formats/heap_stacks.h"
#include "render/names.h"

namespace sonde::cli {
namespace {

using formats::Role;

// Nobody should have to name strdup, std::allocator or stripped code to reach their own wrapper.
bool is_passed(const profile::Profile& profile, const profile::Function& function) {
    return !function.is_named || analysis::is_runtime_module(profile.modules[function.module]) ||
           analysis::is_library_source(profile.files[function.file]);
}

formats::Roles find_roles(profile::Profile& profile, std::string_view option,
                          const std::vector<std::string>& patterns) {
    const auto labels = analysis::executable_labels(profile);
    std::vector<bool> is_used(patterns.size());
    formats::Roles roles;
    for (const profile::Function& function : profile.functions) {
        const std::string brief = render::short_name(function);
        const std::array names = {
            function.symbol, analysis::labelled_name(profile, function, labels),
            function.name.substr(0, function.name.find('(')), brief,
            // Without template arguments, or the suffix of a compiler's clone.
            brief.substr(0, function.is_named ? brief.find_first_of("<.") : brief.npos)};
        Role role = is_passed(profile, function) ? Role::passed : Role::other;
        for (size_t i = 0; i < patterns.size(); ++i) {
            const auto matches = [&](const std::string& name) {
                return name == patterns[i] || fnmatch(patterns[i].c_str(), name.c_str(), 0) == 0;
            };
            if (patterns[i].empty() || std::ranges::none_of(names, matches)) continue;
            role = Role::named;
            is_used[i] = true;
        }
        roles.add(role);
    }
    for (size_t i = 0; i < patterns.size(); ++i) {
        if (is_used[i]) continue;
        profile.warnings.push_back(
            {"unmatched-pattern", fmt::format("{} '{}' matches no function.", option, patterns[i]),
             "Give a name from --view flat, or wildcards such as '*alloc*'."});
    }
    return roles;
}

}  // namespace

void apply_allocator_options(profile::Profile& profile, const AllocatorOptions& options) {
    if (!options.allocators.empty()) {
        formats::trim_heap_stacks(profile, find_roles(profile, "--alloc-fn", options.allocators));
    }
    if (!options.ignored.empty()) {
        formats::ignore_heap_sites(profile, find_roles(profile, "--ignore-fn", options.ignored));
    }
}

}  // namespace sonde::cli
