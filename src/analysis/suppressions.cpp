#include "analysis/suppressions.h"

#include <algorithm>

namespace sonde::analysis {

using profile::StackId;

bool matches_suppression(std::string_view pattern, std::string_view text) {
    if (text.empty()) return false;
    bool at_start = pattern.starts_with('^');
    if (at_start) pattern.remove_prefix(1);
    const bool at_end = pattern.find('$') != pattern.npos;
    pattern = pattern.substr(0, pattern.find('$'));
    for (;; at_start = false) {
        const size_t star = pattern.find('*');
        const std::string_view piece = pattern.substr(0, star);
        if (star == pattern.npos && at_end) return at_start ? text == piece : text.ends_with(piece);
        const size_t found = text.find(piece);
        if (found == text.npos || (at_start && found != 0)) return false;
        if (star == pattern.npos) return true;
        text.remove_prefix(found + piece.size());
        pattern.remove_prefix(star + 1);
    }
}

Suppressions::Suppressions(const profile::Profile& profile, std::vector<std::string> patterns)
    : patterns_(std::move(patterns)) {
    if (patterns_.empty()) return;
    const auto first_match = [&](std::string_view text) {
        for (uint32_t i = 0; i < patterns_.size(); ++i) {
            if (matches_suppression(patterns_[i], text)) return i;
        }
        return none;
    };
    base::Table<profile::ModuleId, uint32_t> modules;
    for (const profile::Module& module : profile.modules) modules.add(first_match(module.path));
    base::Table<profile::FileId, uint32_t> files;
    for (const std::string& path : profile.files) files.add(first_match(path));
    base::Table<profile::FunctionId, uint32_t> functions;
    for (const profile::Function& function : profile.functions) {
        functions.add(first_match(function.name));
    }
    base::Table<profile::FrameId, uint32_t> frames;
    for (const profile::FrameId id : profile.frames.ids()) {
        uint32_t first = modules[profile.frames[id].module];
        for (const profile::SourceLine& line : profile.lines_of(id)) {
            first = std::min({first, functions[line.function], files[line.file]});
        }
        frames.add(first);
    }
    base::Table<StackId, uint32_t> stacks(profile.stacks.size(), none);
    for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
        const profile::Stack& stack = profile.stacks[StackId{i}];
        stacks[StackId{i}] = std::min(frames[stack.frame], stacks[stack.caller]);
    }
    for (const profile::HeapSite& site : profile.heap_sites) sites_.add(stacks[site.stack]);
}

}  // namespace sonde::analysis
