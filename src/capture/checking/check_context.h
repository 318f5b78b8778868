// What all the images of a checked run share.
#pragma once

#include "capture/checking/explanations.h"
#include "capture/checking/frame_names.h"
#include "capture/checking/suppressions.h"
#include "capture/memory/roots.h"

namespace sonde::capture {

class CheckContext {
public:
    CheckContext(const ToolContext& tool_context, const Checking& chosen,
                 std::vector<Suppression> all_suppressions, profile::FindingSink& finding_sink);

    // The first that fits, or null. Only those that `is_for` accepts are tried.
    const Suppression* find_suppression(const ImageStacks& stacks, std::span<const SpotId> stack,
                                        const std::function<bool(const Suppression&)>& is_for);

    // The stack as the recording has it.
    profile::StackId record(const ImageStacks& stacks, std::span<const SpotId> stack, bool is_cut);
    profile::StackId record(const ImageStacks& stacks, wire::StackNumber number) {
        return record(stacks, stacks.stack(number), stacks.is_cut(number));
    }
    profile::NamedStack name(const ImageStacks& stacks, wire::StackNumber number) {
        return names.name(stacks, stacks.stack(number));
    }

    // For a finding or a loss record.
    uint32_t next_number() { return ++last_number_; }

    const ToolContext tool;
    const Checking& checking;
    profile::FindingSink& sink;
    HookFinder hooks;
    FrameNames names;
    Explainer explainer;
    RootTable roots;

private:
    std::vector<Suppression> suppressions_;
    absl::flat_hash_map<const HookSite*, profile::FrameId> hook_frames_;
    uint32_t last_number_ = 0;
};

}  // namespace sonde::capture
