// Adds changed copies of stacks to a profile. The old ones stay, for the rows that keep them.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>

#include "profile/profile.h"

namespace sonde::analysis {

using StackMap = base::Table<profile::StackId, profile::StackId>;

class StackEditor {
public:
    explicit StackEditor(profile::Profile& profile) : profile_(profile) {}

    profile::Profile& profile() { return profile_; }

    // A frame at the same address as `like`, with other functions.
    profile::FrameId frame(profile::FrameId like, std::span<const profile::SourceLine> lines);
    // A frame that stands for no code.
    profile::FrameId label(const std::string& name);
    profile::StackId stack(profile::StackId caller, profile::FrameId frame);

    // What each stack becomes, where `step(new caller, old frame)` gives the new stack. Those that
    // no sample or site uses become empty.
    template <class Step>
    StackMap map(Step step) {
        const auto is_used = find_used();
        StackMap map(is_used.size());
        stacks_.reserve(is_used.size());
        for (const profile::StackId id : is_used.ids()) {
            if (id == profile::StackId::empty || !is_used[id]) continue;
            const profile::Stack old = profile_.stacks[id];
            map[id] = step(map[old.caller], old.frame);
        }
        return map;
    }

    // Moves the samples, the heap's sites, and a checked run's errors and descriptors.
    void apply(const StackMap& map);

private:
    base::Table<profile::StackId, bool> find_used() const;

    profile::Profile& profile_;
    absl::flat_hash_map<std::pair<profile::StackId, profile::FrameId>, profile::StackId> stacks_;
    absl::flat_hash_map<std::string, profile::FrameId> labels_;
};

}  // namespace sonde::analysis
