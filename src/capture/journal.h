// Where the collectors write. It numbers frames, stacks and sites as the file will, and holds each
// row until the next flush.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "capture/address_space.h"
#include "capture/naming/work.h"
#include "store/batch.h"

namespace sonde::capture {

// For rows that are forgotten when they are spent, so that memory does not bound their number.
template <class Id>
Id take_id(uint32_t& count, std::string_view rows) {
    if (count == UINT32_MAX) base::fail("the run has had more {} than Sonde can number", rows);
    return Id{count++};
}

class Journal {
public:
    // What tells the namer which code is hot: the rows of costs, or calls of `note_hot`.
    enum class Heat : bool { from_stacks, as_noted };
    explicit Journal(Heat heat = Heat::from_stacks) : heat_(heat) {}

    profile::ModuleId module_id(Module& module);
    profile::FrameId frame(Place place);
    // A new one, even for a known place. `symbol` is as in UnnamedFrame.
    profile::FrameId unshared_frame(Place place, std::string_view symbol = {});
    profile::StackId stack(profile::StackId caller, profile::FrameId frame);
    profile::MetricId metric(std::string_view name, std::string_view unit);
    profile::SiteId add_site(const profile::HeapSite& site);

    // Says that much of a module will soon need names.
    void expect_code(Module& module);
    // Only a module that has `functions` gets any.
    void want_spans(Place place, uint32_t size);
    void note_hot(const HotCode& code) { work_.hot_code.push_back(code); }

    // For the rows that need no number from the journal.
    store::Batch& batch() { return batch_; }

    store::Batch take_batch();
    // The frames that wait for names, and copies of the costs that are new since the last call.
    NamingWork take_unnamed();

private:
    void copy_new_costs();

    Heat heat_;
    store::Batch batch_;
    NamingWork work_;
    std::array<size_t, cost_table_count> copied_{};  // How many of the batch's rows of each.
    absl::flat_hash_map<uint64_t, profile::StackId> stacks_;
    std::vector<std::string> metrics_;
    uint32_t module_count_ = 0;
    uint32_t frame_count_ = 0;
    uint32_t site_count_ = 0;
};

}  // namespace sonde::capture
