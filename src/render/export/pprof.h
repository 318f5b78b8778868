#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

// Every metric, with `options.metric` as the default, compressed.
void write_pprof(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink);

// Values by stack, under names of the caller's choice.
struct PprofTable {
    struct Type {
        std::string name;
        std::string unit;
    };
    std::vector<Type> types;
    Type period_type;
    int64_t period = 0;
    int64_t start_unix_ns = 0;
    int64_t duration = 0;
    std::vector<int64_t> values;  // For each of the first stacks, one for each type.

    void add(profile::StackId stack, size_t type, int64_t value);
};

struct PprofLimits {
    size_t stacks = 0;
    size_t bytes = 0;  // Before compression. The last stack can go beyond it.
};

// Compressed profiles that add up to the table, and none if it is all 0. They hold code and values,
// but nothing of the command or its threads.
std::vector<std::string> pprof_pieces(const profile::Profile& profile, const PprofTable& table,
                                      PprofLimits limits);

}  // namespace sonde::render
