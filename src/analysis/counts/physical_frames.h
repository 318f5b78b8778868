// A counted recording knows each context's cost only as a whole, and so not how much of it is in
// inlined code. Its stacks therefore have only the functions that were really called.
#pragma once

#include <span>

#include "profile/profile.h"

namespace sonde::analysis {

// Leaves each frame one line: of the out-of-line function, but at the innermost position that is in
// the user's code. An entry has line 0. `Profile::all_lines_of` still gives the others. The frames
// must be named. It does nothing to other profiles.
void keep_physical_frames(profile::Profile& profile);

// Gives a frame `line` for stacks, and `all` for listings. Neither may lie in `Profile::lines`.
void set_lines(profile::Profile& profile, profile::FrameId frame, const profile::SourceLine& line,
               std::span<const profile::SourceLine> all);

// The line that stands for `all` in a stack.
profile::SourceLine physical_line(std::span<const profile::SourceLine> all,
                                  const base::Table<profile::FunctionId, bool>& own);

// The function whose machine code a frame is in.
inline profile::FunctionId host_of(const profile::Profile& profile, profile::FrameId frame) {
    return profile.all_lines_of(frame).back().function;
}

// Calls `change(frame)` for each frame but entries, except that a frame with the same lines as the
// one before it just takes that one's new lines. Instructions come in long such runs.
template <class Change>
void change_lines(profile::Profile& profile, Change change) {
    const profile::Frame* changed = nullptr;
    profile::Frame before;
    for (const profile::FrameId id : profile.frames.ids()) {
        profile::Frame& frame = profile.frames[id];
        if (frame.is_entry) continue;
        if (changed == nullptr || frame.first_line != before.first_line ||
            frame.line_count != before.line_count) {
            before = frame;
            change(id);
            changed = &frame;
        }
        frame.first_line = changed->first_line;
        frame.line_count = changed->line_count;
        frame.listed_count = changed->listed_count;
    }
}

}  // namespace sonde::analysis
