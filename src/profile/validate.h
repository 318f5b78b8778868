// The one validator. Views index the tables of a profile that passed it without further checks.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "profile/profile.h"

namespace sonde::profile {

// How many leading rows of each table are known to be sound. Lower a count after replacing a row.
struct CheckedRows {
    size_t modules = 0;
    size_t functions = 0;
    size_t lines = 0;
    size_t frames = 0;
    size_t stacks = 1;  // The empty stack has no frame.
    size_t code_blocks = 0;
    size_t source_texts = 0;
    size_t processes = 0;
    size_t threads = 0;
    size_t usage = 0;
    size_t marks = 0;
    size_t metrics = 0;
    size_t samples = 0;
    size_t arcs = 0;
    size_t errors = 0;
    size_t check_totals = 0;
    size_t unclosed_descriptors = 0;
    size_t heap_sites = 0;
    size_t heap_steps = 0;
    size_t heap_rows = 0;
    size_t lifetime_rows = 0;
    size_t memory_splits = 0;
    size_t roots = 0;
    size_t leak_scans = 0;
    size_t leak_rows = 0;
    size_t instructions = 0;
    size_t code_runs = 0;
    size_t executions = 0;
    size_t instruction_events = 0;
    size_t leftover_arcs = 0;
    size_t call_times = 0;
    size_t zeroings = 0;
    size_t code_spans = 0;
    size_t span_lines = 0;
};

// The first broken rule, as a clause such as "sample 7 has an invalid thread", or nothing.
// The rules: every id, class and enumerator is in range; a stack follows its caller and a process
// its parent; a code block's spans take its bytes; and steps, scans, runs and spans take exactly
// the rows that there are.
std::optional<std::string> find_fault(const Profile& profile);

// The same for a growing profile. Looks only at the rows past `checked`, and advances it.
std::optional<std::string> find_fault(const Profile& profile, CheckedRows& checked);

}  // namespace sonde::profile
