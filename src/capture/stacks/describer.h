// Puts names to images: functions, lines, arguments and locks.
#pragma once

#include <absl/container/node_hash_map.h>

#include "capture/options.h"
#include "capture/stacks/image.h"
#include "symbols/symbolizer.h"
#include "symbols/variables.h"

namespace sonde::capture::stacks {

class Describer {
public:
    explicit Describer(const Options& options);

    ProcessDump describe(const ProcessImage& process);

    // The middle of a very deep stack is left out. Without `memory` there are no arguments.
    std::vector<Call> describe(std::span<const Frame> frames, unwind::Memory* memory);

    // The module must have a file.
    symbols::Symbolizer& symbolizer_of(const Module& module);

private:
    void add_calls(const Frame& frame, unwind::Memory* memory, std::vector<Call>& calls);
    std::string variable_at(const Code& code, uint64_t address);

    symbols::DebugSearch search_;
    absl::node_hash_map<const Module*, symbols::Symbolizer> symbolizers_;
    absl::node_hash_map<const Module*, symbols::Variables> variables_;
};

}  // namespace sonde::capture::stacks
