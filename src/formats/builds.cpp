#include "formats/builds.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.h"

namespace sonde::formats {
namespace {

using namespace profile;

// Without its folder or a library's version: "libz".
std::string_view family_of(const Module& module) {
    const std::string_view name = base::file_name(module.path);
    return name.substr(0, name.rfind(".so"));
}

// Each function's twin in the first of the builds with the best symbols. Namesakes within one
// build, such as static functions, are told apart by their files.
base::Table<FunctionId, FunctionId> find_twins(const Profile& profile) {
    base::Table<FunctionId, FunctionId> twins;
    std::vector<FunctionId> named;
    for (const FunctionId id : profile.functions.ids()) {
        twins.add(id);
        const Function& function = profile.functions[id];
        const bool is_in_file = profile.modules[function.module].kind == ModuleKind::file;
        if (function.is_named && is_in_file) named.push_back(id);
    }
    std::ranges::stable_sort(named, {}, [&](FunctionId id) {
        const ModuleId module = profile.functions[id].module;
        return std::pair(-static_cast<int>(profile.modules[module].symbols), module);
    });
    using Name = std::tuple<std::string_view, std::string_view, std::string_view>;
    const auto name_of = [&](const Function& function, bool with_file) {
        return Name(family_of(profile.modules[function.module]), function.symbol,
                    with_file ? base::file_name(profile.files[function.file]) : "");
    };
    absl::flat_hash_set<std::pair<ModuleId, std::string_view>> seen;
    absl::flat_hash_set<Name> namesakes;
    for (const FunctionId id : named) {
        const Function& function = profile.functions[id];
        if (!seen.emplace(function.module, function.symbol).second) {
            namesakes.insert(name_of(function, false));
        }
    }
    absl::flat_hash_map<Name, FunctionId> first;
    for (const FunctionId id : named) {
        const Function& function = profile.functions[id];
        const Name name = name_of(function, namesakes.contains(name_of(function, false)));
        const FunctionId twin = first.try_emplace(name, id).first->second;
        if (profile.functions[twin].module != function.module) twins[id] = twin;
    }
    return twins;
}

// An edit above a function moves all of its lines alike.
SourceLine line_in_twin(const Profile& profile, const SourceLine& line, FunctionId twin) {
    const Function& from = profile.functions[line.function];
    const Function& to = profile.functions[twin];
    if (line.file != from.file || line.line == 0) return {twin, line.file, line.line};
    const bool can_move = from.line != 0 && to.line != 0 && line.line >= from.line;
    return {twin, to.file != FileId::unknown ? to.file : line.file,
            can_move ? line.line - from.line + to.line : line.line};
}

Warning describe_builds(const std::map<std::string_view, std::set<ModuleId>>& builds) {
    constexpr size_t most_named = 3;
    std::vector<std::string> parts;
    parts.reserve(builds.size());
    for (const auto& [family, modules] : builds) {
        parts.push_back(fmt::format("{} builds of {}", modules.size(), family));
    }
    if (parts.size() > most_named) {
        parts.resize(most_named);
        parts.emplace_back("others");
    }
    return {"mixed-builds",
            fmt::format("the files have {}. A function is one row for all builds, with the line "
                        "numbers of one.",
                        fmt::join(parts, ", ")),
            "--view lines and --view asm keep the builds apart."};
}

}  // namespace

void unite_builds(Profile& profile) {
    const auto twins = find_twins(profile);
    std::map<std::string_view, std::set<ModuleId>> builds;
    for (const FunctionId id : twins.ids()) {
        if (twins[id] == id) continue;
        const ModuleId module = profile.functions[id].module;
        builds[family_of(profile.modules[module])].insert(
            {module, profile.functions[twins[id]].module});
    }
    if (builds.empty()) return;
    // An offset means nothing in another build.
    for (const FrameId id : profile.frames.ids()) {
        const std::span<const SourceLine> lines = profile.lines_of(id);
        if (lines.empty() || twins[lines.back().function] == lines.back().function) continue;
        profile.frames[id].module = profile.functions[twins[lines.back().function]].module;
        profile.frames[id].offset = 0;
    }
    for (SourceLine& line : profile.lines) {
        const FunctionId twin = twins[line.function];
        if (twin != line.function) line = line_in_twin(profile, line, twin);
    }
    std::erase_if(profile.code_blocks, [&](const CodeBlock& block) {
        return std::ranges::any_of(block.positions, [&](const CodeBlock::Position& position) {
            return twins[position.line.function] != position.line.function;
        });
    });
    profile.warnings.push_back(describe_builds(builds));
}

}  // namespace sonde::formats
