#include "analysis/reshape.h"

#include <algorithm>
#include <optional>

#include "analysis/counts/count_shapes.h"
#include "analysis/own_code.h"
#include "analysis/patterns.h"
#include "analysis/regroup.h"
#include "analysis/stack_editor.h"
#include "base/error.h"
#include "base/text.h"

namespace sonde::analysis {
namespace {

using profile::FrameId;
using profile::StackId;
using StackSet = base::Table<StackId, bool>;

bool is_empty_set(const std::vector<bool>& set) {
    return std::find(set.begin(), set.end(), true) == set.end();
}

void add_to_set(std::vector<bool>& set, const std::vector<bool>& more) {
    for (size_t i = 0; i < set.size(); ++i) set[i] = set[i] || more[i];
}

// A pattern that matches nothing is an error for --focus, which would leave nothing to show.
FunctionSet match_any(profile::Profile& profile, const Filter& filter, std::string_view option,
                      const std::vector<std::string>& patterns) {
    FunctionSet all(profile.functions.size());
    for (const std::string& pattern : patterns) {
        const FunctionSet found = match_functions(profile, pattern);
        add_to_set(all, found);
        if (profile.run.is_counted && option != "--hide" && are_only_inlined(profile, found)) {
            const std::string text =
                fmt::format("{} '{}' matches only inlined code, which counted stacks do not have.",
                            option, pattern);
            const char* remedy = "Give a function that calls it, or see --view lines --function.";
            if (option == "--focus" && patterns.size() == 1) {
                filter.note_no_match(pattern, text + ' ' + remedy);
            }
            profile.warnings.push_back({"unmatched-pattern", text, remedy});
        }
        if (!is_empty_set(found)) continue;
        const std::string text =
            fmt::format("{} '{}' matches no function or library.", option, pattern);
        const std::string nearest = suggest_function(profile, pattern);
        const std::string remedy =
            !nearest.empty() ? nearest.substr(1)
                             : "Give a name from --view flat, or wildcards such as '*sort*'.";
        if (option == "--focus" && patterns.size() == 1) {
            filter.note_no_match(pattern, text + ' ' + remedy);
        }
        profile.warnings.push_back({"unmatched-pattern", text, remedy});
    }
    return all;
}

StackSet stacks_through(const profile::Profile& profile, const FunctionSet& functions) {
    base::Table<FrameId, bool> frames;
    for (const FrameId id : profile.frames.ids()) {
        frames.add(std::ranges::any_of(profile.lines_of(id), [&](const profile::SourceLine& line) {
            return functions[line.function];
        }));
    }
    StackSet stacks(profile.stacks.size());
    for (const StackId id : stacks.ids()) {
        const profile::Stack& stack = profile.stacks[id];
        stacks[id] = id != StackId::empty && (stacks[stack.caller] || frames[stack.frame]);
    }
    return stacks;
}

std::string complain_of_module(const profile::Profile& profile, const std::string& pattern) {
    constexpr size_t most_listed = 12;
    std::vector<std::string_view> names;
    for (const profile::Module& module : profile.modules) {
        if (!module.path.empty()) names.push_back(base::file_name(module.path));
    }
    std::string list;
    for (size_t i = 0; i < std::min(names.size(), most_listed); ++i) {
        list += fmt::format("{}{}", i == 0 ? "" : ", ", names[i]);
    }
    if (names.size() > most_listed) list += fmt::format(" and {} more", names.size() - most_listed);
    return fmt::format("no module matches '{}'. There are: {}.", pattern,
                       list.empty() ? "none" : list);
}

ModuleSet match_any_module(const profile::Profile& profile, const Filter& filter) {
    ModuleSet modules(profile.modules.size());
    for (const std::string& pattern : filter.shape.modules) {
        const ModuleSet found = match_modules(profile, pattern);
        if (is_empty_set(found))
            filter.note_no_match(pattern, complain_of_module(profile, pattern));
        add_to_set(modules, found);
    }
    return modules;
}

StackSet stacks_ending_in(const profile::Profile& profile, const ModuleSet& modules) {
    StackSet stacks(profile.stacks.size());
    for (const StackId id : stacks.ids()) {
        stacks[id] =
            id != StackId::empty && modules[profile.frames[profile.stacks[id].frame].module];
    }
    return stacks;
}

// The heap's rows stay, since they decide the moment of the peak.
void keep_stacks(profile::Profile& profile, Filter& filter, const StackSet& kept) {
    std::erase_if(profile.samples, [&](const profile::Sample& row) { return !kept[row.stack]; });
    if (profile.run.is_checked) {
        const auto is_dropped = [&](const auto& row) { return !kept[row.stack]; };
        std::erase_if(profile.errors, is_dropped);
        std::erase_if(profile.unclosed_descriptors, is_dropped);
    }
    filter.dropped_sites.resize(profile.heap_sites.size());
    for (const profile::SiteId id : profile.heap_sites.ids()) {
        if (!kept[profile.heap_sites[id].stack]) filter.dropped_sites[id] = true;
    }
}

// A call of a hidden function is no call of its caller.
void drop_hidden_calls(profile::Profile& profile, const FunctionSet& hidden) {
    std::erase_if(profile.samples, [&](const profile::Sample& sample) {
        return sample.stack != StackId::empty &&
               hidden[profile.lines_of(profile.stacks[sample.stack].frame).front().function] &&
               profile.metrics[sample.metric].name == "calls";
    });
}

void hide_functions(profile::Profile& profile, FunctionSet hidden, const std::string& label) {
    for (const profile::FunctionId id : hidden.ids()) {
        const profile::Module& module = profile.modules[profile.functions[id].module];
        if (module.kind == profile::ModuleKind::truncated ||
            module.path == profile::other_contexts) {
            hidden[id] = false;
        }
    }
    drop_hidden_calls(profile, hidden);
    hide_counted_code(profile, hidden);

    StackEditor editor(profile);
    base::Table<FrameId, std::optional<FrameId>> frames(profile.frames.size());
    std::vector<profile::SourceLine> lines;
    for (const FrameId id : frames.ids()) {
        lines.clear();
        for (const profile::SourceLine& line : profile.lines_of(id)) {
            if (!hidden[line.function]) lines.push_back(line);
        }
        if (lines.empty()) continue;
        frames[id] = lines.size() == profile.frames[id].line_count ? id : editor.frame(id, lines);
    }
    StackMap map = editor.map([&](StackId caller, FrameId frame) {
        return frames[frame] ? editor.stack(caller, *frames[frame]) : caller;
    });
    // What has no caller left keeps its cost under a label.
    const StackId rest = editor.stack(StackId::empty, editor.label(label));
    std::replace(map.begin() + 1, map.end(), StackId::empty, rest);
    editor.apply(map);
}

FunctionSet library_functions(const profile::Profile& profile) {
    FunctionSet functions = own_functions(profile);
    if (is_empty_set(functions)) {
        base::fail(
            "--own-code leaves nothing: all the code is the system's or a library's. Name "
            "what to leave out with --hide.");
    }
    functions.flip();
    spare_outermost_hosts(profile, functions);
    return functions;
}

}  // namespace

void reshape(profile::Profile& profile, Filter& filter) {
    const Shape& shape = filter.shape;
    if (shape == Shape()) return;
    profile.arcs.clear();  // They would speak of the old stacks.
    give_up_leftover_arcs(profile, shape);
    if (!shape.focus.empty()) {
        const FunctionSet focus = match_any(profile, filter, "--focus", shape.focus);
        keep_stacks(profile, filter, stacks_through(profile, focus));
    }
    if (!shape.prune.empty()) {
        StackSet kept = stacks_through(profile, match_any(profile, filter, "--prune", shape.prune));
        kept.flip();
        keep_stacks(profile, filter, kept);
    }
    if (!shape.hide.empty() || shape.own_code) {
        FunctionSet hidden = match_any(profile, filter, "--hide", shape.hide);
        if (shape.own_code) add_to_set(hidden, library_functions(profile));
        hide_functions(profile, std::move(hidden), shape.own_code ? "[other code]" : "[hidden]");
    }
    if (!shape.modules.empty()) {
        const ModuleSet modules = match_any_module(profile, filter);
        keep_stacks(profile, filter, stacks_ending_in(profile, modules));
        keep_counted_modules(profile, modules);
    }
    group_functions(profile, shape.group);
    if (shape.fold_recursion) fold_recursion(profile);
    if (shape.by_thread) split_by_thread(profile);
}

}  // namespace sonde::analysis
