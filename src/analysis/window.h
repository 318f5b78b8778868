// The stretch of a recording that --from and --to select.
#pragma once

#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace sonde::analysis {

// What happened after `from`, and no later than `to`.
struct Window {
    static constexpr profile::Time open_start = std::numeric_limits<profile::Time>::min();
    static constexpr profile::Time open_end = std::numeric_limits<profile::Time>::max();

    profile::Time from = open_start;
    profile::Time to = open_end;

    bool has(profile::Time time) const { return from < time && time <= to; }
    bool has_start() const { return from != open_start; }
    bool has_end() const { return to != open_end; }
};

// Which of several marks of one name is meant.
enum class Repeat { first, last };

// A mark's name, "NAME#3" for the third mark of that name, a duration, "start" or "end". Only the
// marks of `processes` count. Throws base::Error, naming `option` and listing the marks.
profile::Time find_moment(const profile::Profile& profile,
                          const base::Table<profile::ProcessId, bool>& processes,
                          std::string_view option, const std::string& text, Repeat repeat);

// For marks in order of time, the word by which `find_moment` finds each.
std::vector<std::string> words_of_marks(std::span<const profile::Mark> marks);

// Either text can be empty. Throws base::Error unless some of the recording lies between them.
Window find_window(const profile::Profile& profile,
                   const base::Table<profile::ProcessId, bool>& processes, const std::string& from,
                   const std::string& to);

// How much of the recording lies in a window.
profile::Time length_of(const profile::Profile& profile, const Window& window);

// When a process ended or, if it did not, when the recording did.
profile::Time end_of(const profile::Profile& profile, profile::ProcessId process);

}  // namespace sonde::analysis
