#include "analysis/stack_editor.h"

#include <algorithm>

namespace sonde::analysis {
namespace {

// The crash of a run that was not checked keeps its stack as it is.
void for_each_checked_stack(auto& profile, auto visit) {
    if (!profile.run.is_checked) return;
    for (auto& error : profile.errors) {
        visit(error.stack);
        for (auto& related : error.related) visit(related.stack);
    }
    for (auto& descriptor : profile.unclosed_descriptors) visit(descriptor.stack);
}

}  // namespace

profile::FrameId StackEditor::frame(profile::FrameId like,
                                    std::span<const profile::SourceLine> lines) {
    profile::Frame frame = profile_.frames[like];
    if (std::ranges::equal(lines, profile_.lines_of(like))) return profile_.frames.add(frame);
    frame.listed_count = 0;
    frame.first_line = static_cast<uint32_t>(profile_.lines.size());
    frame.line_count = static_cast<uint32_t>(lines.size());
    profile_.lines.insert(profile_.lines.end(), lines.begin(), lines.end());
    return profile_.frames.add(frame);
}

profile::FrameId StackEditor::label(const std::string& name) {
    const auto [entry, is_new] = labels_.try_emplace(name);
    if (!is_new) return entry->second;
    const profile::ModuleId module = profile_.modules.add(
        {.path = name, .kind = profile::ModuleKind::label, .symbols = profile::SymbolLevel::lines});
    const auto line = static_cast<uint32_t>(profile_.lines.size());
    profile_.lines.push_back(
        {profile_.functions.add({.symbol = name, .name = name, .module = module})});
    return entry->second = profile_.frames.add({module, 0, line, 1});
}

profile::StackId StackEditor::stack(profile::StackId caller, profile::FrameId frame) {
    const auto [entry, is_new] = stacks_.try_emplace({caller, frame});
    if (is_new) entry->second = profile_.stacks.add({caller, frame});
    return entry->second;
}

void StackEditor::apply(const StackMap& map) {
    for (profile::Sample& sample : profile_.samples) sample.stack = map[sample.stack];
    for (profile::HeapSite& site : profile_.heap_sites) site.stack = map[site.stack];
    for_each_checked_stack(profile_, [&](profile::StackId& stack) { stack = map[stack]; });
}

base::Table<profile::StackId, bool> StackEditor::find_used() const {
    base::Table<profile::StackId, bool> is_used(profile_.stacks.size());
    const auto mark = [&](profile::StackId id) {
        for (; !is_used[id]; id = profile_.stacks[id].caller) is_used[id] = true;
    };
    for (const profile::Sample& sample : profile_.samples) mark(sample.stack);
    for (const profile::HeapSite& site : profile_.heap_sites) mark(site.stack);
    for_each_checked_stack(profile_, mark);
    return is_used;
}

}  // namespace sonde::analysis
