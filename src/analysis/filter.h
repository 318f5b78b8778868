#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/suppressions.h"
#include "profile/profile.h"

namespace sonde::analysis {

// What a row of a table, or a node of a tree, stands for.
enum class Group : uint8_t { function, line, file, module };

// Throws base::Error.
Group parse_group(std::string_view text);

// Changes to the stacks, which `reshape` makes. Patterns take wildcards.
struct Shape {
    std::vector<std::string> modules;  // Keep only the cost that lies in one of these.
    std::vector<std::string> focus;    // Keep only the stacks through one of these.
    std::vector<std::string> prune;    // Drop the stacks through any of these.
    std::vector<std::string> hide;     // Charge these to their callers.
    bool own_code = false;
    bool fold_recursion = false;
    bool by_thread = false;
    Group group = Group::function;

    bool drops_cost() const { return !modules.empty() || !focus.empty() || !prune.empty(); }
    bool operator==(const Shape&) const = default;
};

// The part of a profile to look at. An empty field keeps everything.
struct Filter {
    // Ids, or names with wildcards, separated by commas.
    std::string process;
    std::string thread;
    std::string from;  // A time or a mark, as `find_moment` reads them.
    std::string to;
    Suppressions suppressions;  // They apply to `unfreed` and to the leak scans' metrics.
    Shape shape;
    // The heap's sites that the shape leaves out. Empty if there are none.
    base::Table<profile::SiteId, bool> dropped_sites;
    // If it is set, it hears of a pattern that matches nothing, which is otherwise an error.
    std::function<void(const std::string& pattern, const std::string& complaint)> on_no_match;

    void note_no_match(const std::string& pattern, const std::string& complaint) const;

    bool keeps_all() const {
        return process.empty() && thread.empty() && from.empty() && to.empty() &&
               !shape.drops_cost();
    }
};

// What a filter keeps. A process is kept only if it has a thread that the filter asks for.
struct Tasks {
    base::Table<profile::ProcessId, bool> processes;
    base::Table<profile::ThreadId, bool> threads;
};

// Throws base::Error, listing what there is, if any item of a list matches nothing.
Tasks select_tasks(const profile::Profile& profile, const Filter& filter);

}  // namespace sonde::analysis
