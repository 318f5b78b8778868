// The first step of pairing: every run's functions, with stems that are equal where they could be
// the same function.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/diff/name_parts.h"
#include "analysis/diff/trial.h"

namespace sonde::analysis {

// One run's row for a function. A run can have several: clones, and copies that were inlined.
struct Sighting {
    uint32_t trial = 0;
    Side side{};
    profile::FunctionId id{};
    const profile::Function* function = nullptr;
    const profile::Module* module = nullptr;
    std::string_view file;
    NameParts name;
    std::string line;  // Padded, to sort as a number.
    bool is_own = false;
    bool is_charged = false;

    bool is_stripped() const {
        return !function->is_named && module->kind == profile::ModuleKind::file &&
               !module->path.empty();
    }
};

// Without its folder or version: "libz".
std::string_view module_name_of(const profile::Module& module);

// In the order of the trials, into which they point.
std::vector<Sighting> find_sightings(std::span<const Trial> trials, Group group);

}  // namespace sonde::analysis
