// Turns an image's scans into loss records and summaries, and into the recording's rows.
#pragma once

#include "capture/checking/error_ledger.h"

namespace sonde::capture {

class LossRecords {
public:
    struct Search {
        bool is_full = true;
        uint8_t delta = 0;  // As in a ScanMessage.
    };

    LossRecords(CheckContext& context, const ImageStacks& stacks, ErrorLedger& errors)
        : context_(context), stacks_(stacks), errors_(errors) {}

    // `rows` are from `scan_heap`. Those that are suppressed are taken out.
    profile::LeakCheck judge(std::vector<profile::LeakRow>& rows, Search search);

    // `scan` lacks only its count of rows.
    void record(std::vector<profile::LeakRow> rows, profile::LeakScan scan,
                profile::ThreadId first_thread);

private:
    using Key = std::pair<profile::LeakKind, std::vector<SpotId>>;
    struct Sum {
        wire::StackNumber stack = 0;
        uint64_t bytes = 0;
        uint64_t indirect_bytes = 0;
        uint64_t blocks = 0;
        bool is_suppressed = false;
    };
    using Sums = std::map<Key, Sum>;

    Key key_of(profile::LeakKind kind, profile::SiteId site) const;
    Sums sum(const std::vector<profile::LeakRow>& rows) const;
    const Suppression* find_suppression(profile::LeakKind kind, wire::StackNumber number);
    void judge(const Key& key, Sum& sum, uint32_t position, Search search,
               profile::LeakCheck& check);
    profile::SiteId site_of(profile::SiteId number, uint64_t mean_size, profile::ThreadId thread);

    CheckContext& context_;
    const ImageStacks& stacks_;
    ErrorLedger& errors_;
    Sums previous_;
    absl::flat_hash_map<profile::SiteId, profile::SiteId> sites_;  // By stack number.
};

}  // namespace sonde::capture
