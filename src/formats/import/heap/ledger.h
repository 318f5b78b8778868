// Folds one process's allocations and frees into the model's steps.
//
// A step's changes are kept in two parts: those up to the highest moment so far, and those since.
// At each new height the second part is moved into the first, which costs no more than making it
// did. On closing, the first part becomes a step that ends at the exact peak.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <vector>

#include "profile/profile.h"

namespace sonde::formats {

class ImportedHeap {
public:
    // The profile has its one process and thread.
    explicit ImportedHeap(profile::Profile& profile) : profile_(profile) {}

    uint32_t site(profile::StackId stack, uint64_t size);

    void allocate(uint32_t site, uint64_t size);
    void free(uint32_t site, uint64_t size, uint64_t lifetime_ms, bool is_temporary);
    // Dates the events that follow.
    void advance(profile::Time time);
    void close_step();

private:
    struct Site {
        profile::HeapRow recent;
        profile::HeapRow to_peak;
        std::array<uint32_t, profile::lifetime_classes> lifetimes{};
    };

    profile::HeapRow& change(uint32_t site);
    void count_event();
    void keep_peak();
    void write_step(profile::Time time, std::vector<uint32_t>& sites, profile::HeapRow Site::*part);

    profile::Profile& profile_;
    absl::flat_hash_map<std::pair<profile::StackId, uint8_t>, uint32_t> site_numbers_;
    std::vector<Site> sites_;
    std::vector<uint32_t> recent_;  // The sites that have a row in each part.
    std::vector<uint32_t> to_peak_;
    uint64_t events_ = 0;
    uint64_t live_ = 0;
    uint64_t peak_ = 0;
    profile::Time now_ = 0;
    profile::Time peak_time_ = 0;
    profile::Time change_time_ = 0;
    profile::Time step_start_ = 0;
};

}  // namespace sonde::formats
