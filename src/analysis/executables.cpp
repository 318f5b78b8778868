#include "analysis/executables.h"

#include <optional>

#include "analysis/own_code.h"
#include "base/text.h"

namespace sonde::analysis {
namespace {

using profile::ModuleId;
using profile::Profile;
using profile::StackId;

// The kernel names a script's process after the script, which is no name for its interpreter: the
// command's first word must agree. That word also holds what the kernel cut from a long name.
std::string_view started_as(const profile::Process& process) {
    constexpr size_t longest_name = 15;
    if (process.command.empty()) return {};
    const std::string_view first = process.command.front();
    for (const std::string_view word :
         {base::file_name(first.substr(0, first.find(' '))), base::file_name(first)}) {
        if (word.substr(0, longest_name) == process.name) return word;
    }
    return {};
}

// The outermost frame of a main thread's stack is the executable's `_start`, unless it is cut or
// from before the loader had finished.
base::Table<profile::ProcessId, std::optional<ModuleId>> find_executables(const Profile& profile) {
    constexpr uint32_t most_tries = 2000;
    base::Table<profile::ProcessId, std::optional<ModuleId>> found(profile.processes.size());
    base::Table<profile::ThreadId, uint32_t> tries_left;
    for (const profile::Thread& thread : profile.threads) {
        tries_left.add(thread.tid == profile.processes[thread.process].pid ? most_tries : 0);
    }
    const auto look_at = [&](profile::ThreadId thread, StackId stack) {
        if (tries_left[thread] == 0 || stack == StackId::empty) return;
        --tries_left[thread];
        while (profile.stacks[stack].caller != StackId::empty) stack = profile.stacks[stack].caller;
        const ModuleId module = profile.frames[profile.stacks[stack].frame].module;
        const profile::Module& row = profile.modules[module];
        if (row.path.empty() || is_runtime_module(row) ||
            base::file_name(row.path).find(".so") != row.path.npos)
            return;
        found[profile.threads[thread].process] = module;
        tries_left[thread] = 0;
    };
    for (const profile::Sample& sample : profile.samples) look_at(sample.thread, sample.stack);
    for (const profile::HeapSite& site : profile.heap_sites) look_at(site.thread, site.stack);
    return found;
}

}  // namespace

base::Table<ModuleId, std::string> executable_labels(const Profile& profile) {
    base::Table<ModuleId, std::string> labels(profile.modules.size());
    base::Table<ModuleId, bool> keeps_name(profile.modules.size());
    const auto executables = find_executables(profile);
    for (const profile::ProcessId id : profile.processes.ids()) {
        const std::string_view name = started_as(profile.processes[id]);
        if (!executables[id] || name.empty()) continue;
        const ModuleId module = *executables[id];
        keeps_name[module] = keeps_name[module] ||
                             name == base::file_name(profile.modules[module].path) ||
                             (!labels[module].empty() && labels[module] != name);
        labels[module] = keeps_name[module] ? "" : name;
    }
    return labels;
}

std::string labelled_name(const Profile& profile, const profile::Function& function,
                          const base::Table<ModuleId, std::string>& labels) {
    const std::string& label = labels[function.module];
    const std::string_view file = base::file_name(profile.modules[function.module].path);
    if (function.is_named || label.empty() || !function.name.starts_with(file))
        return function.name;
    return label + function.name.substr(file.size());
}

void label_executables(Profile& profile) {
    const auto labels = executable_labels(profile);
    for (profile::Function& function : profile.functions) {
        if (labels[function.module].empty()) continue;
        function.name = labelled_name(profile, function, labels);
    }
    for (profile::Root& root : profile.roots) {
        for (const ModuleId id : profile.modules.ids()) {
            if (labels[id].empty() || root.module != base::file_name(profile.modules[id].path)) {
                continue;
            }
            if (root.name.starts_with(root.module + "+0x")) {
                root.name.replace(0, root.module.size(), labels[id]);
            }
            root.module = labels[id];
            break;
        }
    }
    for (const ModuleId id : profile.modules.ids()) {
        std::string& path = profile.modules[id].path;
        if (!labels[id].empty()) path.replace(path.rfind('/') + 1, path.npos, labels[id]);
    }
}

}  // namespace sonde::analysis
