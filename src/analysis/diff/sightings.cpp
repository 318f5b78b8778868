#include "analysis/diff/sightings.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include "analysis/functions.h"
#include "analysis/own_code.h"
#include "base/text.h"

namespace sonde::analysis {
namespace {

// Filters make rows that stand for other things than functions.
NameParts parts_of_name(const profile::Function& function, const profile::Module& module,
                        Group group) {
    const std::string& name = function.name;
    if (module.kind == profile::ModuleKind::label) {
        // A thread's id, as in "[worker 123]", means nothing in another run.
        const size_t end = name.find_last_not_of("0123456789]");
        const bool has_id = end != name.npos && name[end] == ' ' && name.ends_with(']');
        const std::string plain = has_id ? name.substr(0, end) + ']' : name;
        return {plain, plain};
    }
    const bool has_file = function.file != profile::FileId::unknown;
    if (!has_file && !module.path.empty() && (group == Group::module || group == Group::file)) {
        const bool is_program =
            !is_runtime_module(module) && base::file_name(module.path).find(".so") == name.npos;
        return {name, is_program ? "/" : std::string(module_name_of(module))};
    }
    if (has_file && group != Group::function) return {name, std::string(base::file_name(name))};
    return function.is_named ? split_name(name) : NameParts{name, name};
}

void add_sightings(std::vector<Sighting>& sightings, const Trial& trial, uint32_t index,
                   Group group) {
    const profile::Profile& profile = trial.profile;
    const auto own = own_functions(profile);
    const size_t first = sightings.size();
    for (const profile::FunctionId id : profile.functions.ids()) {
        const profile::Function& function = profile.functions[id];
        const profile::Module& module = profile.modules[function.module];
        NameParts name = parts_of_name(function, module, group);
        std::string line = function.line == 0 ? name.line : std::to_string(function.line);
        if (!line.empty()) line = fmt::format("{:>10}", line);
        sightings.push_back({index, trial.side, id, &function, &module,
                             profile.files[function.file], std::move(name), std::move(line),
                             own[id]});
    }
    for (const FunctionCost& cost : function_costs(profile, trial.costs)) {
        sightings[first + base::index(cost.function)].is_charged = true;
    }
}

// Stripped code is known by its build and its offset. A source without build ids can only have the
// same name for it.
void name_by_build(std::vector<Sighting>& sightings) {
    absl::flat_hash_map<std::string, std::string> stems;
    for (Sighting& seen : sightings) {
        std::string& stem = seen.name.stem;
        const size_t offset = stem.rfind("+0x");
        if (!seen.is_stripped() || seen.module->build_id.empty() || offset == stem.npos) continue;
        const std::string by_build = seen.module->build_id + stem.substr(offset);
        stems.try_emplace(std::exchange(stem, by_build), by_build);
    }
    for (Sighting& seen : sightings) {
        if (const auto twin = stems.find(seen.name.stem); twin != stems.end()) {
            seen.name.stem = twin->second;
        }
    }
}

// glibc's symbol table and debug information have several names for one function.
std::string public_name_of(std::string_view stem) {
    for (const std::string_view prefix : {"__libc_", "__"}) {
        if (stem.starts_with(prefix)) return std::string(stem.substr(prefix.size()));
    }
    constexpr std::string_view newer = "_IO_new_";
    return stem.starts_with(newer) ? fmt::format("_IO_{}", stem.substr(newer.size())) : "";
}

// For names without a scope that the other side lacks. Valgrind gives an inlined function no scope,
// but does give its file.
void adopt_other_spellings(std::vector<Sighting>& sightings) {
    using NameInFile = std::pair<std::string, std::string_view>;
    BySide<absl::flat_hash_set<std::string>> stems;
    BySide<absl::flat_hash_map<NameInFile, std::string>> scoped;  // Empty where there are several.
    for (const Sighting& seen : sightings) {
        const std::string& stem = seen.name.stem;
        stems[seen.side].insert(stem);
        const size_t scope = stem.rfind("::");
        if (scope == stem.npos || seen.file.empty()) continue;
        const NameInFile key(stem.substr(scope + 2), base::file_name(seen.file));
        std::string& known = scoped[seen.side].try_emplace(key, stem).first->second;
        if (known != stem) known.clear();
    }
    for (Sighting& seen : sightings) {
        std::string& stem = seen.name.stem;
        const Side other = other_side(seen.side);
        if (stem.find("::") != stem.npos || stems[other].contains(stem)) continue;
        const auto whole = scoped[other].find(NameInFile(stem, base::file_name(seen.file)));
        const bool is_bare = seen.name.parameters.empty() && seen.function->line == 0;
        if (is_bare && whole != scoped[other].end() && !whole->second.empty()) {
            stem = whole->second;
            seen.name.arguments.clear();
        } else if (std::string usual = public_name_of(stem); !usual.empty() &&
                                                             stems[other].contains(usual) &&
                                                             !stems[seen.side].contains(usual)) {
            stem = std::move(usual);
        }
    }
}

}  // namespace

std::string_view module_name_of(const profile::Module& module) {
    const std::string_view name = base::file_name(module.path);
    return name.substr(0, name.rfind(".so"));
}

std::vector<Sighting> find_sightings(std::span<const Trial> trials, Group group) {
    std::vector<Sighting> sightings;
    for (uint32_t i = 0; i < trials.size(); ++i) add_sightings(sightings, trials[i], i, group);
    name_by_build(sightings);
    adopt_other_spellings(sightings);
    return sightings;
}

}  // namespace sonde::analysis
