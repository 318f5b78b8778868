// Measurements other than the heap's: samples and counts by stack, arcs, and errors.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/ids.h"

namespace sonde::profile {

struct Metric {
    std::string name;
    std::string unit;          // "ns", "bytes", "count", or an imported file's own.
    uint32_t decimals = 0;     // Values are integers in units of 10^-decimals.
    int64_t unattributed = 0;  // Cost that belongs to no stack.
    // `Sample::count` counts random observations, so values have noise. Set on loading.
    bool is_sampled = false;

    bool operator==(const Metric&) const = default;
};

// Cost charged to a stack. A CPU sample's metric is `cpu`, and its value is its period.
struct Sample {
    Time time = 0;
    ThreadId thread{};
    StackId stack = StackId::empty;
    MetricId metric{};
    // The observations behind the value: 1 for a CPU sample, 0 for system time that the kernel
    // counted but would not let be sampled. The metric `samples` is their sum under `cpu`.
    uint32_t count = 1;
    int64_t value = 0;

    bool operator==(const Sample&) const = default;
};

// Calls from one place, where a source knows callers but not whole stacks. The rows that one call
// site has for several metrics each repeat its number of calls.
struct Arc {
    FrameId caller{};
    FrameId callee{};
    MetricId metric{};
    int64_t calls = 0;
    int64_t value = 0;  // The callee's inclusive cost in these calls.

    bool operator==(const Arc&) const = default;
};

// A fault of the program, such as an invalid write.
struct Error {
    // Another place that explains the fault, such as where the block was freed.
    struct Related {
        std::string text;
        StackId stack = StackId::empty;

        bool operator==(const Related&) const = default;
    };

    Time time = 0;
    ThreadId thread{};
    StackId stack = StackId::empty;
    std::string kind;
    std::string text;
    uint64_t address = 0;
    uint64_t size = 0;
    uint64_t count = 1;
    std::vector<Related> related;
    uint32_t number = 0;  // If not 0, what a later count names it by. Unique in one file.

    bool operator==(const Error&) const = default;
};

}  // namespace sonde::profile
