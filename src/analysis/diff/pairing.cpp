// Functions with one stem are taken to be the same, unless a run or a build tells them apart by
// some trait, such as their parameters or their file. They are then split by that trait, if every
// run knows it. So a change of path or signature does not part a function from itself, and
// overloads stay apart.
#include "analysis/diff/pairing.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "analysis/diff/sightings.h"
#include "base/text.h"

namespace sonde::analysis {
namespace {

// In the order in which they are tried. A path counts from its end, since its start may have moved.
enum class Trait : uint8_t {
    arguments,
    parameters,
    file_name,
    file_and_folder,
    file_and_folders,
    file_path,
    module_name,
    module_and_folder,
    module_path,
    ordinal,
    line,
    count
};

using Sightings = std::vector<Sighting*>;

std::string_view path_tail(std::string_view path, int parts) {
    size_t start = path.size();
    for (; parts > 0 && start != path.npos && start > 0; --parts)
        start = path.rfind('/', start - 1);
    return parts > 0 || start == path.npos ? path : path.substr(start + 1);
}

std::string_view without_version(std::string_view library) {
    return library.substr(0, library.rfind(".so."));
}

// Empty where the run does not know it.
std::string_view trait_of(const Sighting& seen, Trait trait) {
    constexpr int several = 3;
    const bool is_in_file = seen.module->kind == profile::ModuleKind::file;
    const std::string_view module = is_in_file ? without_version(seen.module->path) : "";
    const std::array<std::string_view, static_cast<size_t>(Trait::count)> traits = {
        seen.name.arguments,
        seen.name.parameters,
        seen.file,
        seen.file,
        seen.file,
        seen.file,
        module,
        module,
        module,
        seen.name.ordinal,
        seen.line};
    const std::string_view whole = traits[static_cast<size_t>(trait)];
    if (trait == Trait::file_name || trait == Trait::module_name) return path_tail(whole, 1);
    if (trait == Trait::file_and_folder || trait == Trait::module_and_folder) {
        return path_tail(whole, 2);
    }
    return trait == Trait::file_and_folders ? path_tail(whole, several) : whole;
}

bool is_of_module(Trait trait) {
    return trait >= Trait::module_name && trait <= Trait::module_path;
}

bool are_told_apart(const Sightings& group, Trait trait) {
    absl::flat_hash_map<uint32_t, std::string_view> by_trial;
    absl::flat_hash_map<std::string_view, std::string_view> by_build;
    return std::ranges::any_of(group, [&](const Sighting* seen) {
        const std::string_view value = trait_of(*seen, trait);
        if (value.empty()) return false;
        const std::string& build = seen->module->build_id;
        return by_trial.try_emplace(seen->trial, value).first->second != value ||
               (!build.empty() && !is_of_module(trait) &&
                by_build.try_emplace(build, value).first->second != value);
    });
}

absl::flat_hash_set<uint32_t> trials_that_know(const Sightings& group, Trait trait) {
    absl::flat_hash_set<uint32_t> trials;
    for (const Sighting* seen : group) {
        if (!trait_of(*seen, trait).empty()) trials.insert(seen->trial);
    }
    return trials;
}

// Where one run has both `f` and `f(int)`, they are the same only if they stand on the same line.
// Otherwise the lack of parameters is itself a trait.
void fill_blanks(const Sightings& group, Trait trait, std::string NameParts::*part) {
    using Place = std::tuple<uint32_t, std::string_view, std::string_view>;
    const auto place_of = [](const Sighting* seen) {
        return Place(seen->trial, seen->file, seen->line);
    };
    absl::flat_hash_map<Place, const Sighting*> spelled_out;
    for (const Sighting* seen : group) {
        if ((seen->name.*part).empty() || seen->line.empty()) continue;
        const auto [entry, is_new] = spelled_out.try_emplace(place_of(seen), seen);
        // A template's instances share their line.
        if (entry->second && entry->second->name.*part != seen->name.*part) entry->second = nullptr;
    }
    const auto knowing = trials_that_know(group, trait);
    bool lack_tells = false;
    for (Sighting* seen : group) {
        if (!(seen->name.*part).empty()) continue;
        const auto twin = spelled_out.find(place_of(seen));
        if (twin != spelled_out.end() && twin->second) {
            seen->name.*part = twin->second->name.*part;
        } else {
            lack_tells |= knowing.contains(seen->trial);
        }
    }
    for (Sighting* seen : group) {
        if (lack_tells && (seen->name.*part).empty()) seen->name.*part = " ";
    }
}

// What is left over on each side may be the same, moved: lines and numbers keep their order, and
// of files and modules there must be only one.
void join_leftovers(std::vector<Sightings>& classes, Trait trait) {
    if (trait <= Trait::parameters) return;
    BySide<std::vector<Sightings*>> lone;
    for (Sightings& members : classes) {
        const Side side = members.front()->side;
        if (std::ranges::all_of(members, [&](auto* seen) { return seen->side == side; })) {
            lone[side].push_back(&members);
        }
    }
    const size_t count = lone[Side::before].size();
    if (count != lone[Side::after].size() || (count > 1 && trait < Trait::ordinal)) return;
    for (size_t i = 0; i < count; ++i) {
        Sightings& before = *lone[Side::before][i];
        Sightings& after = *lone[Side::after][i];
        const std::string& build = before.front()->module->build_id;
        if (!is_of_module(trait) && !build.empty() && build == after.front()->module->build_id) {
            continue;
        }
        before.insert(before.end(), after.begin(), after.end());
        after.clear();
    }
    std::erase_if(classes, [](const Sightings& members) { return members.empty(); });
}

template <class Key>
std::vector<Sightings> split_sightings(const Sightings& group, Key key) {
    std::map<decltype(key(*group.front())), Sightings> by_key;
    for (Sighting* seen : group) by_key[key(*seen)].push_back(seen);
    std::vector<Sightings> classes;
    classes.reserve(by_key.size());
    for (auto& entry : by_key) classes.push_back(std::move(entry.second));
    return classes;
}

// An edit moves all the lines below it, so that one function may land on another's old line. Where
// two builds have as many, their order is the better guide. Nothing, if it is not.
std::vector<Sightings> split_by_order_of_lines(const Sightings& group) {
    BySide<Sightings> sides;
    for (Sighting* seen : group) sides[seen->side].push_back(seen);
    if (sides[Side::before].empty() || sides[Side::after].empty()) return {};
    const std::string& build = sides[Side::before].front()->module->build_id;
    if (!build.empty() && build == sides[Side::after].front()->module->build_id) return {};
    const auto line_of = [](const Sighting& seen) { return std::string_view(seen.line); };
    std::vector<Sightings> classes = split_sightings(sides[Side::before], line_of);
    const std::vector<Sightings> later = split_sightings(sides[Side::after], line_of);
    if (classes.size() != later.size()) return {};
    for (size_t i = 0; i < later.size(); ++i) {
        classes[i].insert(classes[i].end(), later[i].begin(), later[i].end());
    }
    return classes;
}

std::vector<Sightings> split_by_trait(const Sightings& group, Trait trait) {
    std::vector<Sightings> classes;
    if (trait == Trait::line) classes = split_by_order_of_lines(group);
    if (!classes.empty()) return classes;
    classes = split_sightings(group, [&](auto& seen) { return trait_of(seen, trait); });
    join_leftovers(classes, trait);
    return classes;
}

class Pairer {
public:
    Pairer(std::span<Trial> trials, Group group)
        : trials_(trials), sightings_(find_sightings(trials, group)) {
        for (const Trial& trial : trials) {
            ids_.emplace_back(trial.profile.functions.size());
            for (const profile::Module& module : trial.profile.modules) {
                builds_[trial.side].insert(module.build_id);
                module_names_[trial.side].insert(module_name_of(module));
            }
        }
    }

    Pairing run() && {
        absl::flat_hash_map<std::string_view, size_t> places;
        std::vector<Sightings> groups;
        for (Sighting& seen : sightings_) {
            const size_t place = places.try_emplace(seen.name.stem, groups.size()).first->second;
            if (place == groups.size()) groups.emplace_back();
            groups[place].push_back(&seen);
        }
        for (const Sightings& group : groups) {
            if (std::ranges::any_of(group, &Sighting::is_stripped)) {
                add_stripped(group);
                continue;
            }
            fill_blanks(group, Trait::arguments, &NameParts::arguments);
            fill_blanks(group, Trait::parameters, &NameParts::parameters);
            refine(group, 0);
        }
        for (size_t i = 0; i < trials_.size(); ++i) renumber(trials_[i], ids_[i]);
        return std::move(result_);
    }

private:
    // Stripped code that the other side lacks may be there under another offset, or under none.
    void add_stripped(const Sightings& group) {
        const Sighting& seen = *group.front();
        const profile::FunctionId id = add_function(group);
        const Side other = other_side(seen.side);
        const std::string& build = seen.module->build_id;
        if (group.back()->side == other || (!build.empty() && builds_[other].contains(build)))
            return;
        // A library that the other side did not use has simply come or gone.
        const std::string file(base::file_name(seen.module->path));
        const std::string_view module = module_name_of(*seen.module);
        const auto& others = module_names_[other];
        if (module != file && !others.contains("") && !others.contains(module)) return;
        const auto [entry, is_new] = stripped_sets_.try_emplace(module, result_.unpaired.size());
        if (is_new) result_.unpaired.push_back({UnpairedSet::stripped, file, id});
        result_.functions[id].unpaired = entry->second;
    }

    void refine(const Sightings& group, uint8_t first_trait) {
        if (group.size() == 1) return void(add_function(group));
        bool is_doubtful = first_trait > 0;
        for (uint8_t i = first_trait; i < static_cast<uint8_t>(Trait::count); ++i) {
            const auto trait = static_cast<Trait>(i);
            if (!are_told_apart(group, trait)) continue;
            const auto knowing = trials_that_know(group, trait);
            if (!std::ranges::all_of(group,
                                     [&](auto* seen) { return knowing.count(seen->trial); })) {
                is_doubtful = true;
                continue;
            }
            for (const Sightings& members : split_by_trait(group, trait)) refine(members, i + 1);
            return;
        }
        if (!is_doubtful || !add_namesakes(group)) add_function(group);
    }

    // A function without cost needs no partner, and so leaves no doubt.
    bool add_namesakes(const Sightings& group) {
        Sightings charged = group;
        std::erase_if(charged, [](const Sighting* seen) { return !seen->is_charged; });
        std::vector<Trait> traits;
        for (uint8_t i = 0; i < static_cast<uint8_t>(Trait::count); ++i) {
            if (are_told_apart(charged, Trait{i})) traits.push_back(Trait{i});
        }
        if (traits.empty()) return false;
        const auto key = [&](const Sighting& seen) {
            std::string text;
            for (const Trait trait : traits) text.append(trait_of(seen, trait)) += '\n';
            return text;
        };
        const auto first = static_cast<profile::FunctionId>(result_.functions.size());
        for (const Sightings& members : split_sightings(group, key)) {
            result_.functions[add_function(members)].unpaired = result_.unpaired.size();
        }
        result_.unpaired.push_back({UnpairedSet::namesakes, group.front()->name.stem, first});
        return true;
    }

    profile::FunctionId add_function(const Sightings& members) {
        const auto fullness = [](const Sighting* seen) {
            return std::tuple(seen->is_charged, seen->name.plain.size(), seen->function->line != 0);
        };
        const Sighting* before = nullptr;
        for (const Sighting* seen : members) {
            if (seen->side != Side::before) continue;
            if (!before || fullness(seen) > fullness(before)) before = seen;
        }
        const Sighting& shown = **std::ranges::max_element(
            members, {}, [&](auto* seen) { return std::pair(seen->side, fullness(seen)); });
        const bool knows_less =
            shown.file.empty() && before && (!before->file.empty() || shown.module->path.empty());
        const Sighting& placed = knows_less ? *before : shown;
        const profile::FunctionId id = result_.functions.add(
            {shown.name.plain,
             before && before->name.plain != shown.name.plain ? before->name.plain : "",
             std::string(base::file_name(placed.module->path)), std::string(placed.file),
             placed.function->line, shown.function->is_named, placed.is_own});
        for (const Sighting* seen : members) ids_[seen->trial][seen->id] = id;
        return id;
    }

    void renumber(Trial& trial,
                  const base::Table<profile::FunctionId, profile::FunctionId>& ids) const {
        profile::Profile& profile = trial.profile;
        for (Detail& detail : trial.costs.details) detail.holder = ids[detail.holder];
        for (profile::SourceLine& line : profile.lines) line.function = ids[line.function];
        profile.functions.assign(result_.functions.size(), {});
    }

    std::span<Trial> trials_;
    std::vector<Sighting> sightings_;  // OLD's come first.
    BySide<absl::flat_hash_set<std::string_view>> builds_;
    BySide<absl::flat_hash_set<std::string_view>> module_names_;
    absl::flat_hash_map<std::string_view, uint32_t> stripped_sets_;
    std::vector<base::Table<profile::FunctionId, profile::FunctionId>> ids_;  // By trial.
    Pairing result_;
};

}  // namespace

Pairing pair_functions(std::span<Trial> trials, Group group) { return Pairer(trials, group).run(); }

}  // namespace sonde::analysis
