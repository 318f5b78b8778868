// Stacks as paths of functions, without addresses, so that equal paths have one id.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

enum class PathId : uint32_t { empty };

struct FunctionPath {
    PathId caller = PathId::empty;  // Always less than this path's id.
    profile::FunctionId function{};
    uint32_t depth = 0;
};

class FunctionPaths {
public:
    const base::Table<PathId, FunctionPath>& all() const { return paths_; }
    const FunctionPath& operator[](PathId id) const { return paths_[id]; }

    PathId extend(PathId caller, profile::FunctionId function);
    // The path of each stack that is charged, inlined functions included. If `aliases` are given,
    // each function counts as its alias.
    base::Table<profile::StackId, PathId> add_stacks(
        const profile::Profile& profile, std::span<const Charge> charges,
        std::span<const profile::FunctionId> aliases = {});

private:
    base::Table<PathId, FunctionPath> paths_ = {FunctionPath()};
    absl::flat_hash_map<std::pair<PathId, profile::FunctionId>, PathId> ids_;
};

}  // namespace sonde::analysis
