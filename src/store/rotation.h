// Cuts one run's batches into parts that each stand alone. A part has all the run's modules, frames
// and names so far, under the same ids, since those are bounded by the program's size. Of stacks,
// processes, threads and sites it has only those that it uses, and it opens with the live heap.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>

#include "profile/renumber.h"
#include "store/batch.h"

namespace sonde::store {

class Rotation {
public:
    // Turns a batch of the run into one of the current part.
    Batch translate(Batch batch);
    void remember(const Names& names);

    // Starts the next part at the latest batch's time, and returns its first batch. `names` follow
    // it.
    Batch open_next_part();
    const Names& names() const { return names_; }

private:
    struct KnownProcess {
        profile::Process row;
        std::optional<profile::Usage> usage;  // The latest.
    };
    struct KnownThread {
        profile::Thread row;
        bool is_spent = false;
        uint32_t site_count = 0;
    };
    struct KnownSite {
        profile::HeapSite row;
        profile::LiveBlocks live;
    };

    void remember(const Batch& batch);
    void forget_spent(const Batch& batch);
    profile::Run run_of_part() const;
    void add_opening_steps();

    // Each adds the row to `added_`, if the part lacks it.
    profile::StackId id_in_part(profile::StackId stack);
    profile::ProcessId id_in_part(profile::ProcessId process);
    profile::ThreadId id_in_part(profile::ThreadId thread);
    profile::SiteId id_in_part(profile::SiteId site);
    void add_process(profile::ProcessId process);
    void add_thread(profile::ThreadId thread);

    profile::Profile whole_;  // Without measurements, names, or the rows below.
    std::map<profile::ProcessId, KnownProcess> known_processes_;
    absl::flat_hash_map<profile::ThreadId, KnownThread> known_threads_;
    absl::flat_hash_map<profile::SiteId, KnownSite> known_sites_;
    uint32_t next_site_ = 0;
    Names names_;

    uint32_t part_ = 1;
    profile::Run at_begin_;
    Batch added_;
    absl::flat_hash_map<profile::StackId, profile::StackId> stacks_;
    absl::flat_hash_map<profile::ProcessId, profile::ProcessId> processes_;
    absl::flat_hash_map<profile::ThreadId, profile::ThreadId> threads_;
    absl::flat_hash_map<profile::SiteId, profile::SiteId> sites_;
};

}  // namespace sonde::store
