// Where the collectors write. It numbers frames, stacks and sites as the file will, and holds each
// row until the next flush.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string_view>
#include <vector>

#include "capture/address_space.h"
#include "store/batch.h"

namespace sonde::capture {

// A frame that waits for its name.
struct UnnamedFrame {
    profile::FrameId frame{};
    const Module* module = nullptr;
    uint64_t offset = 0;
};

class Journal {
public:
    profile::FrameId frame(Place place);
    profile::StackId stack(profile::StackId caller, profile::FrameId frame);
    profile::MetricId metric(std::string_view name, std::string_view unit);
    profile::SiteId add_site(const profile::HeapSite& site);

    // For the rows that need no number from the journal.
    store::Batch& batch() { return batch_; }

    store::Batch take_batch() { return std::exchange(batch_, {}); }
    std::vector<UnnamedFrame> take_unnamed() { return std::exchange(unnamed_, {}); }

private:
    store::Batch batch_;
    std::vector<UnnamedFrame> unnamed_;
    absl::flat_hash_map<uint64_t, profile::StackId> stacks_;
    std::vector<std::string> metrics_;
    uint32_t module_count_ = 0;
    uint32_t frame_count_ = 0;
    uint32_t site_count_ = 0;
};

}  // namespace sonde::capture
