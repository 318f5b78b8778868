// The executables and libraries of the whole process tree. Each is opened as soon as it is mapped,
// checked to be the file that runs, and kept open: by the end it may be deleted or rebuilt.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <sys/types.h>

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "profile/code.h"
#include "symbols/function_ranges.h"

namespace sonde::capture {

struct Module {
    profile::Module row;
    std::shared_ptr<const symbols::ElfFile> file;  // Null if there is none, or it is unreadable.
    bool is_agent = false;
    std::string jit_map;        // For one process's anonymous code: the path of its perf-PID.map.
    int64_t jit_map_since = 0;  // Unix time. An older file is from an earlier process of that id.
    // Where a translator runs it. Set before any of its code waits for a name.
    std::shared_ptr<const symbols::FunctionRanges> functions;
    // Kept by the journal.
    std::optional<profile::ModuleId> id;
    absl::flat_hash_map<uint64_t, profile::FrameId> frames;
};

// A module as a process has it. All but `pid` and `address` may be unknown.
struct ModuleSighting {
    pid_t pid = 0;
    uint64_t address = 0;  // Anywhere within it.
    std::string path;
    std::string build_id;
    uint64_t inode = 0;
    int64_t unix_time = 0;  // When it was mapped.
    bool is_live = false;   // The process waits for the recorder, so it still has the module there.
};

// Modules stay where they are for as long as the catalog lives.
class ModuleCatalog {
public:
    Module& find(const ModuleSighting& sighting);

    Module& anonymous() { return anonymous_; }
    Module& code_made_by(pid_t pid);  // As `anonymous`, but it may have names.
    Module& kernel() { return kernel_; }
    Module& truncated() { return truncated_; }
    Module& label(const std::string& text);

private:
    Module& add(Module module);

    std::deque<Module> modules_;
    absl::flat_hash_map<std::string, Module*> by_build_id_;
    absl::flat_hash_map<std::pair<std::string, uint64_t>, Module*> by_path_and_inode_;
    absl::flat_hash_map<std::string, Module*> labels_;
    absl::flat_hash_map<pid_t, Module*> made_by_;
    Module anonymous_{{.path = "[anonymous]", .kind = profile::ModuleKind::anonymous}};
    Module kernel_{{.path = "[kernel]", .kind = profile::ModuleKind::kernel}};
    Module truncated_{{.path = "[truncated]", .kind = profile::ModuleKind::truncated}};
};

}  // namespace sonde::capture
