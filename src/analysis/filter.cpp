#include "analysis/filter.h"

#include <fnmatch.h>

#include <algorithm>
#include <vector>

#include "base/error.h"

namespace sonde::analysis {
namespace {

// The processes, or the threads, that a filter can name.
class Candidates {
public:
    Candidates(std::string_view kind, const Filter& filter) : kind_(kind), filter_(filter) {}

    void add(uint32_t index, uint32_t id, const std::string& name) {
        rows_.push_back({index, std::to_string(id), name});
    }

    // Sets the flags of those that a list names. A name can hold commas, so it is tried whole
    // first.
    void select(const std::string& list, std::vector<bool>& flags) const {
        if (select_matches(list, flags) || list.empty()) return;
        for (size_t start = 0; start <= list.size();) {
            const size_t end = std::min(list.find(',', start), list.size());
            const std::string item = list.substr(start, end - start);
            if (item.empty() || !select_matches(item, flags)) complain(item.empty() ? list : item);
            start = end + 1;
        }
    }

private:
    struct Row {
        uint32_t index = 0;
        std::string id;
        std::string name;
    };

    bool select_matches(const std::string& pattern, std::vector<bool>& flags) const {
        bool has_match = false;
        for (const Row& row : rows_) {
            if (pattern.empty() || pattern == row.id || pattern == row.name ||
                fnmatch(pattern.c_str(), row.name.c_str(), 0) == 0) {
                flags[row.index] = has_match = true;
            }
        }
        return has_match;
    }

    void complain(const std::string& pattern) const {
        constexpr size_t listed = 12;
        std::string text;
        for (size_t i = 0; i < std::min(rows_.size(), listed); ++i) {
            // The images before and after an `exec` can have one id and name.
            const std::string entry = fmt::format(", {} ({})", rows_[i].id, rows_[i].name);
            if (text.find(entry) == text.npos) text += entry;
        }
        text.erase(0, 2);
        filter_.note_no_match(
            pattern,
            fmt::format(
                "no {} matches '{}'. There are: {}{}.", kind_, pattern,
                text.empty() ? "none" : text,
                rows_.size() > listed ? fmt::format(" and {} more", rows_.size() - listed) : ""));
    }

    std::string_view kind_;
    const Filter& filter_;
    std::vector<Row> rows_;
};

}  // namespace

void Filter::note_no_match(const std::string& pattern, const std::string& complaint) const {
    if (!on_no_match) throw base::Error(complaint);
    on_no_match(pattern, complaint);
}

Group parse_group(std::string_view text) {
    if (text == "function") return Group::function;
    if (text == "line") return Group::line;
    if (text == "file") return Group::file;
    if (text == "module") return Group::module;
    base::fail("--group takes function, line, file or module, not '{}'", text);
}

Tasks select_tasks(const profile::Profile& profile, const Filter& filter) {
    Tasks tasks;
    tasks.processes.resize(profile.processes.size());
    Candidates processes("process", filter);
    for (const profile::ProcessId id : profile.processes.ids()) {
        processes.add(base::index(id), profile.processes[id].pid, profile.processes[id].name);
    }
    processes.select(filter.process, tasks.processes);

    tasks.threads.resize(profile.threads.size());
    Candidates threads("thread", filter);
    for (const profile::ThreadId id : profile.threads.ids()) {
        const profile::Thread& thread = profile.threads[id];
        if (tasks.processes[thread.process]) threads.add(base::index(id), thread.tid, thread.name);
    }
    threads.select(filter.thread, tasks.threads);
    if (filter.thread.empty()) return tasks;

    tasks.processes.assign(profile.processes.size(), false);
    for (const profile::ThreadId id : profile.threads.ids()) {
        if (tasks.threads[id]) tasks.processes[profile.threads[id].process] = true;
    }
    return tasks;
}

}  // namespace sonde::analysis
