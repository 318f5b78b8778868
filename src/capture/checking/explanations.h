// What an error says after its stack: where its address lies, and where its value came from.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>

#include "capture/modules.h"
#include "symbols/variables.h"
#include "wire/checks.h"

namespace sonde::capture {

struct Remark {
    std::string text;
    wire::StackNumber stack = 0;
};

class Explainer {
public:
    explicit Explainer(ModuleCatalog& catalog) : catalog_(catalog) {}

    // `pid` is of the thread that waits. `stack_owner` is the number of Whereabouts' thread.
    std::vector<Remark> explain(const wire::ErrorMessage& error, pid_t pid, uint32_t stack_owner);

private:
    std::vector<Remark> explain_address(const wire::ErrorMessage& error, pid_t pid,
                                        uint32_t stack_owner);
    std::string locate_in_maps(uint64_t address, pid_t pid);

    ModuleCatalog& catalog_;
    absl::flat_hash_map<const Module*, std::unique_ptr<symbols::Variables>> variables_;
};

}  // namespace sonde::capture
