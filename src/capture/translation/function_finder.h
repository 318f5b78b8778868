// Tells the translator where functions lie, and which of them were selected by name.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <string>
#include <vector>

#include "capture/modules.h"
#include "wire/translation.h"

namespace sonde::capture {

class FunctionFinder {
public:
    explicit FunctionFinder(std::vector<std::string> selected_names)
        : names_(std::move(selected_names)), is_found_(names_.size()) {}

    // Gives the module its `functions`, if it is a file that has none yet.
    void read(Module& module);

    // Writes the pieces of that module's code which the message tells of.
    void answer(const Module& module, const wire::CodeMessage& code, wire::ImageArea& area) const;

    // The selected names that no module has had so far.
    std::vector<std::string> missing_names() const;

private:
    std::vector<std::string> names_;
    std::vector<bool> is_found_;
    absl::flat_hash_set<std::pair<const Module*, uint64_t>> selected_;  // By `original`.
};

}  // namespace sonde::capture
