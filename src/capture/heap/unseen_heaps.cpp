#include "capture/heap/unseen_heaps.h"

#include "capture/process/glibc_files.h"

#include <fmt/core.h>

#include <algorithm>

namespace sonde::capture {
namespace {

using wire::Obstacle;

std::string list_names(const std::map<std::string, int64_t>& counts) {
    constexpr size_t most_named = 3;
    std::string list;
    size_t total = 0;
    for (const auto& [name, count] : counts) {
        if (is_glibcs_loader(name)) continue;  // As ldd runs it, to test a file.
        if (count > 0 && ++total <= most_named) list += (list.empty() ? "" : ", ") + name;
    }
    return total > most_named ? fmt::format("{} and {} more", list, total - most_named) : list;
}

}  // namespace

Explanation explain(Obstacle obstacle) {
    switch (obstacle) {
        case Obstacle::static_program:
            return {"it is statically linked", "Link it dynamically to record its heap."};
        case Obstacle::foreign_program:
            return {"it is not an x86-64 program", "Build it for x86-64 to record its heap."};
        case Obstacle::other_libc:
            return {"it uses another C library than glibc, such as musl",
                    "Build it against glibc to record its heap."};
        case Obstacle::privileged:
            return {"it is setuid or setgid, or has file capabilities",
                    "Record a plain copy of it, as the user that it needs to be."};
        case Obstacle::no_access:
            return {"it was started as another user, or where Sonde's /proc entry is out of reach",
                    "Run Sonde as that user, and inside that container or root."};
        case Obstacle::sanitizer:
            return {"a sanitizer replaces its allocator",
                    "Build it without -fsanitize to record its heap."};
        case Obstacle::own_allocator:
            return {"it has an allocator built in",
                    "Link the allocator as a shared library, or build with the system's."};
        case Obstacle::no_memory:
            return {"it had no room for Sonde's buffers",
                    "Lift any limit on address space (ulimit -v)."};
        case Obstacle::command_too_long:
            return {"its shell command left no room for Sonde's variables",
                    "Put the command in a script."};
        case Obstacle::other_recording:
            return {"another Sonde was recording it", "See that recording for its heap."};
        default:
            return {"it ran without Sonde's library",
                    "Its parent may be static or privileged, or call exec directly: record the "
                    "program itself."};
    }
}

void UnseenHeaps::add(Obstacle obstacle, pid_t pid, const std::string& name, int change) {
    names_[std::min(obstacle, Obstacle::unknown)][name] += change;
    if ((explained_[pid] += change) == 0) explained_.erase(pid);
}

std::string UnseenHeaps::names() const {
    std::map<std::string, int64_t> all;
    for (const auto& [obstacle, counts] : names_) {
        if (obstacle != Obstacle::only_listing && obstacle != Obstacle::own_allocator)
            all.insert(counts.begin(), counts.end());
    }
    for (const auto& [pid, name] : silent_) {
        if (!explained_.contains(pid)) all[name] = 1;
    }
    return list_names(all);
}

std::vector<profile::Warning> UnseenHeaps::warnings() const {
    auto names = names_;
    names.erase(Obstacle::only_listing);
    for (const auto& [pid, name] : silent_) {
        // The kernel keeps 15 bytes of a name. A notice from a PID namespace has another id.
        const auto has_name = [&, &name = name](const auto& entry) {
            const auto next = entry.second.lower_bound(name);
            return next != entry.second.end() && next->second > 0 &&
                   next->first.substr(0, 15) == name;
        };
        if (!explained_.contains(pid) && std::ranges::none_of(names_, has_name))
            ++names[Obstacle::unknown][name];
    }
    std::vector<profile::Warning> warnings;
    for (const auto& [obstacle, counts] : names) {
        const std::string list = list_names(counts);
        if (list.empty()) continue;
        const Explanation explanation = explain(obstacle);
        warnings.push_back(
            {"heap-not-visible",
             fmt::format("the heap of {} is not in this recording: {}.", list, explanation.cause),
             std::string(explanation.remedy)});
    }
    return warnings;
}

}  // namespace sonde::capture
