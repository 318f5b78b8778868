#include "analysis/function_paths.h"

namespace sonde::analysis {

PathId FunctionPaths::extend(PathId caller, profile::FunctionId function) {
    const auto [entry, is_new] = ids_.try_emplace({caller, function});
    if (is_new) entry->second = paths_.add({caller, function, paths_[caller].depth + 1});
    return entry->second;
}

base::Table<profile::StackId, PathId> FunctionPaths::add_stacks(
    const profile::Profile& profile, std::span<const Charge> charges,
    std::span<const profile::FunctionId> aliases) {
    using profile::StackId;
    const auto count = static_cast<uint32_t>(profile.stacks.size());
    base::Table<StackId, uint8_t> is_used(count);
    for (const Charge& charge : charges) is_used[charge.stack] = 1;
    for (uint32_t i = count - 1; i > 0; --i) {
        is_used[profile.stacks[StackId{i}].caller] |= is_used[StackId{i}];
    }

    base::Table<StackId, PathId> paths(count);
    for (uint32_t i = 1; i < count; ++i) {
        if (!is_used[StackId{i}]) continue;
        const profile::Stack& stack = profile.stacks[StackId{i}];
        const auto lines = profile.lines_of(stack.frame);
        PathId path = paths[stack.caller];
        for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
            path = extend(path,
                          aliases.empty() ? line->function : aliases[base::index(line->function)]);
        }
        paths[StackId{i}] = path;
    }
    return paths;
}

}  // namespace sonde::analysis
