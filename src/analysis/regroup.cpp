#include "analysis/regroup.h"

#include <fmt/core.h>

#include <optional>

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
    map_by_function(
        editor, [&](profile::SourceLine line) { return stand_ins.replace(line); },
        [&](StackId caller, FrameId frame, FunctionId function) {
            const bool goes_on = group != Group::line && caller != StackId::empty &&
                                 innermost_function(profile, caller) == function;
            return goes_on ? caller : editor.stack(caller, frame);
        });
}

void fold_recursion(profile::Profile& profile) {
    StackEditor editor(profile);
    base::Table<StackId, uint32_t> distinct;  // How many different functions a new stack has.
    base::Table<FunctionId, bool> is_met(profile.functions.size());
    const auto step = [&](StackId caller, FrameId frame, FunctionId function) {
        distinct.resize(profile.stacks.size() + 1);
        StackId earlier = is_met[function] ? caller : StackId::empty;
        is_met[function] = true;
        while (earlier != StackId::empty && innermost_function(profile, earlier) != function) {
            earlier = profile.stacks[earlier].caller;
        }
        const bool is_new = earlier == StackId::empty;
        const bool folds = !is_new && distinct[earlier] == distinct[caller];
        const StackId stack = editor.stack(folds ? profile.stacks[earlier].caller : caller, frame);
        distinct[stack] = distinct[caller] + (is_new ? 1 : 0);
        return stack;
    };
    map_by_function(editor, std::identity(), step);
}

void split_by_thread(profile::Profile& profile) {
    StackEditor editor(profile);
    absl::flat_hash_map<std::pair<profile::ThreadId, StackId>, StackId> copies;
    std::vector<StackId> path;
    const auto copy = [&](profile::ThreadId thread, StackId stack) {
        auto found = copies.find({thread, stack});
        for (; found == copies.end() && stack != StackId::empty;
             found = copies.find({thread, stack})) {
            path.push_back(stack);
            stack = profile.stacks[stack].caller;
        }
        if (found == copies.end()) {
            const FrameId label = editor.label(thread_label(profile.threads[thread]));
            found = copies.try_emplace({thread, stack}, editor.stack(stack, label)).first;
        }
        StackId result = found->second;
        for (; !path.empty(); path.pop_back()) {
            result = profile.stacks.add({result, profile.stacks[path.back()].frame});
            copies.try_emplace({thread, path.back()}, result);
        }
        return result;
    };
    for (profile::Sample& sample : profile.samples)
        sample.stack = copy(sample.thread, sample.stack);
    for (profile::HeapSite& site : profile.heap_sites) site.stack = copy(site.thread, site.stack);
}

}  // namespace sonde::analysis
