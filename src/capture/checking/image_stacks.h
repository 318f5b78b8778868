// The stacks that one image has numbered. Each address is placed when it is first seen, since its
// module may be gone by the time that it needs a name.
#pragma once

#include <span>
#include <vector>

#include "base/table.h"
#include "capture/checking/hook_finder.h"
#include "capture/translation/tool.h"

namespace sonde::capture {

enum class SpotId : uint32_t {};

struct Spot {
    uint64_t address = 0;  // For a caller, of its call's last byte.
    Place place;
    const HookSite* hook = nullptr;
};

class ImageStacks {
public:
    // Takes a StackMessage. False if it makes no sense.
    bool read(Message message, const TranslatedImage& image, const HookFinder& hooks);

    // Known addresses may now be other code.
    void forget_addresses() { by_address_.clear(); }

    SpotId spot_at(uint64_t address, bool is_first, const TranslatedImage& image,
                   const HookFinder& hooks);
    const Spot& spot(SpotId id) const { return spots_[id]; }

    // Innermost first. Empty for a number that was never described.
    std::span<const SpotId> stack(wire::StackNumber number) const;
    bool is_cut(wire::StackNumber number) const;
    // Every number is below this.
    uint32_t limit() const { return stacks_.size(); }

private:
    struct Stack {
        uint64_t first : 40 = 0;  // In `frames_`.
        uint64_t size : 16 = 0;
        uint64_t is_cut : 1 = 0;
    };

    base::Table<SpotId, Spot> spots_;
    absl::flat_hash_map<std::pair<uint64_t, bool>, SpotId> by_address_;
    std::vector<SpotId> frames_;
    std::vector<Stack> stacks_ = {Stack()};
    size_t described_ = 0;
};

}  // namespace sonde::capture
