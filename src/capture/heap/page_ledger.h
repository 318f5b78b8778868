// One process image's mapped pages, by the site that mapped them.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <map>
#include <span>

#include "capture/heap/step_writer.h"
#include "capture/process/proc.h"

namespace sonde::capture {

class PageLedger {
public:
    // Each of the first `exact_changes` changes is a step of its own.
    PageLedger(Journal& journal, profile::ProcessId process, profile::Time start,
               uint32_t exact_changes)
        : steps_(journal, process, profile::Pool::pages, start), exact_changes_(exact_changes) {}

    uint32_t add_site(profile::SiteId id) { return steps_.add_site(id); }

    void map(uint64_t start, uint64_t end, uint32_t site, profile::Time now);
    // `thread` is any number that tells the running threads apart.
    void unmap(uint64_t start, uint64_t end, uint16_t thread, profile::Time now);

    // Makes the ledger agree with the kernel's list, which also has what the loader, the kernel and
    // direct system calls have done. `site_for` gives the site of a part that no call explains.
    void reconcile(std::span<const MapEntry> maps, profile::Time now,
                   const std::function<uint32_t(const MapEntry&)>& site_for);

    StepWriter& steps() { return steps_; }

private:
    struct Range {
        uint64_t start = 0;
        uint32_t site = 0;
    };

    void add(uint64_t start, uint64_t end, uint32_t site);
    void remove(uint64_t start, uint64_t end);
    void end_change(profile::Time now);

    StepWriter steps_;
    uint32_t exact_changes_;
    std::map<uint64_t, Range> by_end_;
    // An unmap is reported before it happens, so each thread's latest may still be in the list.
    absl::flat_hash_map<uint16_t, std::pair<uint64_t, uint64_t>> latest_unmaps_;
};

}  // namespace sonde::capture
