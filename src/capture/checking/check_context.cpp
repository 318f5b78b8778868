#include "capture/checking/check_context.h"

#include "capture/checking/suppression_match.h"

namespace sonde::capture {

CheckContext::CheckContext(const ToolContext& tool_context, const Checking& chosen,
                           std::vector<Suppression> all_suppressions,
                           profile::FindingSink& finding_sink)
    : tool(tool_context),
      checking(chosen),
      sink(finding_sink),
      hooks(tool.catalog, chosen.allocator_soname),
      names(chosen),
      explainer(tool.catalog),
      roots(tool.journal),
      suppressions_(std::move(all_suppressions)) {}

const Suppression* CheckContext::find_suppression(
    const ImageStacks& stacks, std::span<const SpotId> stack,
    const std::function<bool(const Suppression&)>& is_for) {
    const auto spot = [&](size_t i) -> const NamedSpot& {
        return names.name(stacks.spot(stack[i]));
    };
    for (const Suppression& suppression : suppressions_) {
        if (is_for(suppression) && matches_stack(suppression.frames, stack.size(), spot)) {
            return &suppression;
        }
    }
    return nullptr;
}

profile::StackId CheckContext::record(const ImageStacks& stacks, std::span<const SpotId> stack,
                                      bool is_cut) {
    Journal& journal = tool.journal;
    profile::StackId id = profile::StackId::empty;
    if (is_cut) id = journal.stack(id, journal.frame({&tool.catalog.truncated(), 0}));
    for (size_t i = stack.size(); i-- > 0;) {
        const Spot& spot = stacks.spot(stack[i]);
        if (spot.hook == nullptr) {
            id = journal.stack(id, journal.frame(spot.place));
            continue;
        }
        const auto [entry, is_new] = hook_frames_.try_emplace(spot.hook);
        if (is_new) entry->second = journal.unshared_frame(spot.place, spot.hook->names[0]->symbol);
        id = journal.stack(id, entry->second);
    }
    return id;
}

}  // namespace sonde::capture
