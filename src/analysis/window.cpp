#include "analysis/window.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <vector>

#include "analysis/arithmetic.h"
#include "analysis/clock.h"
#include "base/error.h"

namespace sonde::analysis {
namespace {

using profile::Mark;
using profile::Time;

std::vector<Time> times_of(const std::vector<const Mark*>& marks, std::string_view name) {
    std::vector<Time> times;
    for (const Mark* mark : marks) {
        if (mark->name == name) times.push_back(mark->time);
    }
    std::ranges::sort(times);
    return times;
}

std::string list_names(const std::vector<const Mark*>& marks) {
    constexpr size_t most = 12;
    std::vector<std::string_view> names;
    std::string text;
    for (const Mark* mark : marks) {
        if (std::ranges::find(names, mark->name) != names.end()) continue;
        if (names.size() == most) return text + " and more";
        text += (names.empty() ? "" : ", ") + mark->name;
        names.push_back(mark->name);
    }
    return text;
}

}  // namespace

Time find_moment(const profile::Profile& profile,
                 const base::Table<profile::ProcessId, bool>& processes, std::string_view option,
                 const std::string& text, Repeat repeat) {
    const profile::Clock clock = profile.import.clock;
    if (clock == profile::Clock::none) {
        base::fail("{} cannot be used: this {} file has no times", option, profile.import.format);
    }
    std::vector<const Mark*> marks;
    for (const Mark& mark : profile.marks) {
        if (processes[profile.threads[mark.thread].process]) marks.push_back(&mark);
    }
    if (const auto times = times_of(marks, text); !times.empty()) {
        return repeat == Repeat::first ? times.front() : times.back();
    }
    if (const size_t sign = text.rfind('#'); sign != text.npos) {
        const auto times = times_of(marks, std::string_view(text).substr(0, sign));
        const char* end = text.data() + text.size();
        size_t number = 0;
        if (!times.empty() && std::from_chars(text.data() + sign + 1, end, number).ptr == end) {
            if (number >= 1 && number <= times.size()) return times[number - 1];
            base::fail("{} {}: the marks of that name are #1 to #{}", option, text, times.size());
        }
    }
    if (text == "start") return profile.run.begin;
    if (text == "end") return profile.run.duration;
    if (const auto time = parse_moment(clock, text)) return *time;
    if (clock != profile::Clock::nanoseconds) {
        base::fail("{} {}: this file's time is in {}. Expected a count such as 1500{} or 2.5M.",
                   option, text, clock == profile::Clock::bytes ? "bytes" : "instructions",
                   unit_of(clock));
    }
    if (!profile.import.format.empty()) {
        base::fail("{} {}: expected a time such as 500ms, 2s or 5m", option, text);
    }
    base::fail("{} {}: expected a time such as 500ms, 2s or 5m, or a mark. {}", option, text,
               marks.empty() ? "There are no marks: sonde_mark() in sonde.h sets them."
                             : "The marks are: " + list_names(marks) + ".");
}

std::vector<std::string> words_of_marks(std::span<const Mark> marks) {
    struct Namesakes {
        size_t all = 0;
        size_t passed = 0;
    };
    std::map<std::string_view, Namesakes> by_name;
    for (const Mark& mark : marks) ++by_name[mark.name].all;
    std::vector<std::string> words;
    for (const Mark& mark : marks) {
        Namesakes& namesakes = by_name[mark.name];
        words.push_back(namesakes.all == 1 ? mark.name
                                           : fmt::format("{}#{}", mark.name, ++namesakes.passed));
    }
    return words;
}

Window find_window(const profile::Profile& profile,
                   const base::Table<profile::ProcessId, bool>& processes, const std::string& from,
                   const std::string& to) {
    const auto describe = [&](Time time) { return describe_moment(profile.import.clock, time); };
    Window window;
    Time start = 0;
    if (!from.empty()) start = find_moment(profile, processes, "--from", from, Repeat::first);
    start = std::max(start, profile.run.begin);
    if (start > 0) window.from = start;
    if (start > profile.run.duration) {
        base::fail("--from {}: the recording ends after {}", from, describe(profile.run.duration));
    }
    if (!to.empty()) window.to = find_moment(profile, processes, "--to", to, Repeat::last);
    if (!from.empty() && window.to <= start) {
        base::fail("--to {} ({}) must come after --from {} ({})", to, describe(window.to), from,
                   describe(start));
    }
    return window;
}

Time length_of(const profile::Profile& profile, const Window& window) {
    return difference(std::min(window.to, profile.run.duration),
                      std::max(window.from, profile.run.begin));
}

Time end_of(const profile::Profile& profile, profile::ProcessId process) {
    const profile::Process& row = profile.processes[process];
    return row.ending == profile::Ending::none ? profile.run.duration : row.end;
}

}  // namespace sonde::analysis
