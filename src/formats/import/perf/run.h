// Makes a profile of a perf.data file's records.
#pragma once

#include "formats/import/perf/stacks.h"

namespace sonde::formats::perf {

class Run {
public:
    Run(std::string name, Builder& builder, Binaries& binaries, const Header& header);

    // The records come in order of time. Throws base::Error for a damaged one.
    void add(const Record& record);
    // `unknown_samples` are those of events that the file does not describe.
    void finish(uint64_t unknown_samples);

private:
    bool read(const Record& record);
    bool add_sample(const Record& record, profile::Time time);
    void add_counters(const perf_event_attr& attributes, const Sample& sample, profile::Sample row);
    void add_metrics();
    void describe_run();
    void warn_of_losses(uint64_t unknown_samples);

    std::string name_;
    Builder& builder_;
    const Header& header_;
    Modules modules_;
    Tasks tasks_;
    Stacks stacks_;
    uint64_t first_time_ = 0;
    // By id and, where each thread counts for itself, by thread.
    absl::flat_hash_map<std::pair<uint64_t, uint32_t>, uint64_t> counter_totals_;
    uint64_t lost_records_ = 0;
    uint64_t lost_samples_ = 0;
    bool was_throttled_ = false;
    bool has_deferred_chains_ = false;
};

}  // namespace sonde::formats::perf
