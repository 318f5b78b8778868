#include "cli/valgrind/massif_sites.h"

#include <algorithm>

#include "formats/heap_stacks.h"

namespace sonde::cli {
namespace {

// How many of the frames are at the first one's address.
size_t frames_at_top(MassifSites::Frames frames) {
    const auto host = std::ranges::find(frames, false, &profile::NamedFrame::is_inlined);
    return std::min<size_t>(host - frames.begin() + 1, frames.size());
}

}  // namespace

MassifSites::MassifSites(const MassifChoices& choices) {
    for (const std::string& text : choices.allocators) {
        allocators_.push_back({text, base::FunctionName(text)});
    }
    for (const std::string& text : choices.ignored) {
        ignored_.push_back({text, base::FunctionName(text)});
    }
}

bool MassifSites::matches(const std::vector<Pattern>& patterns, const profile::NamedFrame& frame) {
    if (patterns.empty() || frame.function.empty()) return false;
    const base::FunctionName name(frame.function);
    return std::ranges::any_of(patterns, [&](const Pattern& pattern) {
        return pattern.text == frame.function || pattern.text == frame.symbol ||
               pattern.name.means(name);
    });
}

// What was inlined into an allocator goes with it. The last frame stays, to be charged.
MassifSites::Frames MassifSites::trim(Frames frames) const {
    for (size_t count = frames_at_top(frames); count > 0;) {
        const profile::NamedFrame& frame = frames[count - 1];
        if (count < frames.size() &&
            (formats::is_allocator(frame.symbol) || matches(allocators_, frame))) {
            frames = frames.subspan(count);
            count = frames_at_top(frames);
        } else {
            --count;
        }
    }
    return frames;
}

bool MassifSites::is_ignored(Frames frames) const {
    frames = trim(frames);
    return std::ranges::any_of(frames.first(frames_at_top(frames)),
                               [&](const auto& frame) { return matches(ignored_, frame); });
}

}  // namespace sonde::cli
