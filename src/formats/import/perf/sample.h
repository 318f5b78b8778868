// The fields of the kernel's records, which depend on their event's attributes: perf_event_open(2).
#pragma once

#include <optional>

#include "formats/import/perf/header.h"

namespace sonde::formats::perf {

struct Record {
    perf_event_header head{};
    uint32_t event = 0;   // An index into `Header::events`.
    uint64_t time = 0;    // 0 if it has none, as for what perf says of the state before the run.
    uint64_t offset = 0;  // In the file: its own, or that of the compressed record that held it.
    symbols::Region body;
};

// Fills in `event` and `time`. False for a sample of an event that the header lacks.
bool identify(const Header& header, Record& record);

// What the sample lacks is 0 or empty.
struct Sample {
    unsigned mode = 0;  // PERF_RECORD_MISC_USER or one of its kin.
    uint64_t ip = 0;
    uint32_t pid = 0;
    uint32_t tid = 0;
    uint64_t period = 0;
    symbols::Region counters;   // As `read_format` lays them out, from the first value on.
    symbols::Region chain;      // Addresses, innermost first, among markers of their context.
    symbols::Region calls;      // The processor's own record of the calls: perf_branch_entry rows.
    symbols::Region registers;  // Of 64-bit user code.
    symbols::Region stack;
};

// Nothing if the record is shorter than its fields.
std::optional<Sample> parse_sample(const perf_event_attr& attributes, const Record& record);

struct Counter {
    uint64_t id = 0;
    uint64_t total = 0;
};

// Takes the next from `Sample::counters`.
Counter take_counter(const perf_event_attr& attributes, symbols::ByteReader& counters);

}  // namespace sonde::formats::perf
