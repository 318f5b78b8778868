#include "capture/checking/image_stacks.h"

namespace sonde::capture {

bool ImageStacks::read(Message message, const TranslatedImage& image, const HookFinder& hooks) {
    // A fork lacks those that its parent's other threads numbered while it was made.
    constexpr size_t most_skipped = 1 << 16;
    const auto head = message.take<wire::StackMessage>();
    const size_t size = message.rest.size() / sizeof(uint64_t);
    if (!head || head->number == 0 || head->number > described_ + most_skipped ||
        size > wire::most_stack_depth) {
        return false;
    }
    ++described_;
    if (head->number >= stacks_.size()) stacks_.resize(head->number + 1);
    stacks_[head->number] = {frames_.size(), size, head->is_cut != 0 ? 1U : 0U};
    for (bool is_first = true; const auto address = message.take<uint64_t>(); is_first = false) {
        frames_.push_back(spot_at(is_first ? *address : *address - 1, is_first, image, hooks));
    }
    return true;
}

SpotId ImageStacks::spot_at(uint64_t address, bool is_first, const TranslatedImage& image,
                            const HookFinder& hooks) {
    const auto [entry, is_new] =
        by_address_.try_emplace({address, is_first}, static_cast<SpotId>(spots_.size()));
    if (is_new) {
        const Place place = image.place_of(address);
        spots_.push_back({address, place, is_first ? hooks.site_at(place) : nullptr});
    }
    return entry->second;
}

std::span<const SpotId> ImageStacks::stack(wire::StackNumber number) const {
    if (number >= stacks_.size()) return {};
    return std::span(frames_).subspan(stacks_[number].first, stacks_[number].size);
}

bool ImageStacks::is_cut(wire::StackNumber number) const {
    return number < stacks_.size() && stacks_[number].is_cut != 0;
}

}  // namespace sonde::capture
