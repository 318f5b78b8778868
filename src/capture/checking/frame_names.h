// Names the frames of findings at once, on the recorder's thread, while the program waits.
#pragma once

#include <absl/container/node_hash_map.h>

#include "capture/checking/checking.h"
#include "capture/checking/image_stacks.h"
#include "symbols/symbolizer.h"

namespace sonde::capture {

// All that is known of one address.
struct NamedSpot {
    std::vector<profile::NamedFrame> functions;  // Innermost first: at least one. With no address.
    const HookSite* hook = nullptr;
    bool is_in_own_module = false;   // Not in one of the system's.
    std::optional<size_t> own_line;  // The first of `functions` that is in the user's own source.
};

// Whether a function is one of those that call `main`.
bool is_below_main(std::string_view symbol);

class FrameNames {
public:
    explicit FrameNames(const Checking& checking) : checking_(checking) {}

    // It lasts as long as this does.
    const NamedSpot& name(const Spot& spot);
    // As it is shown.
    profile::NamedStack name(const ImageStacks& stacks, std::span<const SpotId> stack);

private:
    NamedSpot look_up(const Spot& spot);

    const Checking& checking_;
    symbols::DebugSearch search_;
    absl::flat_hash_map<const Module*, std::unique_ptr<symbols::Symbolizer>> symbolizers_;
    absl::node_hash_map<std::tuple<const Module*, uint64_t, bool>, NamedSpot> spots_;
};

}  // namespace sonde::capture
