// What a gmon.out holds. The layout is that of <sys/gmon_out.h>.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/import/input.h"

namespace sonde::formats {

// Addresses are those that the program was linked at, also where it is position-independent.
struct GmonRecords {
    // The samples of the addresses from `start` up to `end`.
    struct Bin {
        uint64_t start = 0;
        uint64_t end = 0;
        uint32_t count = 0;
    };
    struct Call {
        uint64_t from = 0;  // The return address, rounded down.
        uint64_t to = 0;    // Just after the callee's call of mcount.
        uint32_t count = 0;
    };

    uint64_t low = 0;  // The range of the first histogram.
    uint64_t high = 0;
    uint32_t frequency = 0;
    std::string dimension;
    std::vector<Bin> bins;  // Those that have samples.
    std::vector<Call> calls;
    std::optional<size_t> cut_at;
};

// Throws base::Error for a damaged file.
GmonRecords read_gmon_records(Input& input);

}  // namespace sonde::formats
