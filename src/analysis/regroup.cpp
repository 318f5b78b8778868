#include "analysis/regroup.h"

#include <fmt/core.h>

#include <optional>

#include "analysis/buckets.h"
#include "analysis/counts/count_shapes.h"
#include "analysis/executables.h"
#include "analysis/stack_editor.h"
#include "base/text.h"

namespace sonde::analysis {
namespace {

using profile::FrameId;
using profile::FunctionId;
using profile::StackId;

// Makes the functions that stand for lines, files or modules.
class StandIns {
public:
    StandIns(profile::Profile& profile, Group group)
        : profile_(profile), group_(group), labels_(executable_labels(profile)) {
        for (const std::string& path : profile.files) ++namesakes_[base::file_name(path)];
    }

    profile::SourceLine replace(const profile::SourceLine& line) {
        const profile::ModuleId module = profile_.functions[line.function].module;
        const profile::ModuleKind kind = profile_.modules[module].kind;
        if (kind == profile::ModuleKind::label || kind == profile::ModuleKind::truncated)
            return line;
        if (group_ == Group::line && line.line == 0) return line;
        const profile::FileId file = group_ == Group::module ? profile::FileId::unknown : line.file;
        const uint32_t number = group_ == Group::line ? line.line : 0;
        // A header's code is one row, whichever modules it was compiled into.
        const auto [entry, is_new] = functions_.try_emplace(
            {file, file == profile::FileId::unknown ? base::index(module) : number});
        if (is_new) {
            const std::string name = name_of(module, file, number);
            entry->second = profile_.functions.add({name, name, module, file, number});
        }
        return {entry->second, file, number};
    }

private:
    std::string name_of(profile::ModuleId module, profile::FileId file, uint32_t line) const {
        if (file == profile::FileId::unknown) {
            std::string name = labels_[module];
            if (name.empty()) name = base::file_name(profile_.modules[module].path);
            if (name.empty()) return "[unknown]";
            return group_ == Group::module || name.starts_with('[') ? name : '[' + name + ']';
        }
        const std::string_view path = profile_.files[file];
        const std::string_view name =
            namesakes_.at(base::file_name(path)) > 1 ? path : base::file_name(path);
        return line == 0 ? std::string(name) : fmt::format("{}:{}", name, line);
    }

    profile::Profile& profile_;
    Group group_;
    base::Table<profile::ModuleId, std::string> labels_;
    absl::flat_hash_map<std::string_view, uint32_t> namesakes_;
    absl::flat_hash_map<std::pair<profile::FileId, uint32_t>, FunctionId> functions_;
};

// Rebuilds every stack a function at a time. `step(caller, frame, function)` gives the new stack,
// where `frame` has that one function: what `replace` made of the old line.
template <class Replace, class Step>
void map_by_function(StackEditor& editor, Replace replace, Step step) {
    profile::Profile& profile = editor.profile();
    // The frames of an old one's functions are made together, outermost first.
    base::Table<FrameId, std::optional<uint32_t>> first_parts(profile.frames.size());
    editor.apply(editor.map([&](StackId stack, FrameId old) {
        const profile::Frame frame = profile.frames[old];
        if (!first_parts[old]) {
            first_parts[old] = profile.frames.size();
            for (uint32_t i = frame.line_count; i-- > 0;) {
                const profile::SourceLine line = replace(profile.lines[frame.first_line + i]);
                editor.frame(old, std::span(&line, 1));
            }
        }
        for (uint32_t i = 0; i < frame.line_count; ++i) {
            const auto part = static_cast<FrameId>(*first_parts[old] + i);
            stack = step(stack, part, profile.lines_of(part).front().function);
        }
        return stack;
    }));
}

FunctionId innermost_function(const profile::Profile& profile, StackId stack) {
    return profile.lines_of(profile.stacks[stack].frame).front().function;
}

std::string thread_label(const profile::Thread& thread) {
    if (thread.tid == 0) return fmt::format("[{}]", thread.name.empty() ? "thread" : thread.name);
    return fmt::format("[{} {}]", thread.name.empty() ? "thread" : thread.name, thread.tid);
}

}  // namespace

void group_functions(profile::Profile& profile, Group group) {
    if (group == Group::function) return;
    StackEditor editor(profile);
    StandIns stand_ins(profile, group);
    const auto replace = [&](profile::SourceLine line) { return stand_ins.replace(line); };
    map_by_function(editor, replace, [&](StackId caller, FrameId frame, FunctionId function) {
        const bool goes_on = group != Group::line && caller != StackId::empty &&
                             innermost_function(profile, caller) == function;
        if (!goes_on) return editor.stack(caller, frame);
        // An entry must stay one, since its instructions have the same cost.
        return profile.frames[frame].is_entry ? editor.stack(profile.stacks[caller].caller, frame)
                                              : caller;
    });
    group_counted_code(profile, group, replace);
}

void fold_recursion(profile::Profile& profile) {
    // Of a new stack. A walk up these touches a fraction of the memory that one up frames would.
    struct Folded {
        StackId caller{};
        FunctionId function{};
        uint32_t distinct = 0;  // How many different functions it has.
    };
    StackEditor editor(profile);
    base::Table<StackId, Folded> folded(profile.stacks.size());
    base::Table<FunctionId, bool> is_met(profile.functions.size());
    const auto step = [&](StackId caller, FrameId frame, FunctionId function) {
        StackId earlier = is_met[function] ? caller : StackId::empty;
        is_met[function] = true;
        while (earlier != StackId::empty && folded[earlier].function != function) {
            earlier = folded[earlier].caller;
        }
        const bool is_new = earlier == StackId::empty;
        const bool folds = !is_new && folded[earlier].distinct == folded[caller].distinct;
        const Folded row{folds ? folded[earlier].caller : caller, function,
                         folded[caller].distinct + (is_new ? 1 : 0)};
        const StackId stack = editor.stack(row.caller, frame);
        folded.resize(profile.stacks.size());
        folded[stack] = row;
        return stack;
    };
    map_by_function(editor, std::identity(), step);
}

void split_by_thread(profile::Profile& profile) {
    const size_t sample_count = profile.samples.size();
    const auto of_row = [&](uint32_t row) -> std::pair<profile::ThreadId, StackId&> {
        if (row < sample_count) return {profile.samples[row].thread, profile.samples[row].stack};
        profile::HeapSite& site =
            profile.heap_sites[static_cast<profile::SiteId>(row - sample_count)];
        return {site.thread, site.stack};
    };
    const Buckets rows(profile.threads.size(), sample_count + profile.heap_sites.size(),
                       [&](uint32_t row) { return base::index(of_row(row).first); });

    StackEditor editor(profile);
    StackMap copies(profile.stacks.size());
    std::vector<StackId> path;
    for (const profile::ThreadId thread : profile.threads.ids()) {
        if (rows[base::index(thread)].empty()) continue;
        // Ids rise, so the copies that earlier threads made are below this.
        const auto first = static_cast<StackId>(profile.stacks.size());
        const StackId root =
            editor.stack(StackId::empty, editor.label(thread_label(profile.threads[thread])));
        for (const uint32_t row : rows[base::index(thread)]) {
            StackId& stack = of_row(row).second;
            for (; stack != StackId::empty && copies[stack] < first;
                 stack = profile.stacks[stack].caller) {
                path.push_back(stack);
            }
            stack = stack == StackId::empty ? root : copies[stack];
            for (; !path.empty(); path.pop_back()) {
                stack = profile.stacks.add({stack, profile.stacks[path.back()].frame});
                copies[path.back()] = stack;
            }
        }
    }
}

}  // namespace sonde::analysis
