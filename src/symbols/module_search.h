// Finds a module's file after the run, perhaps on another machine.
#pragma once

#include <memory>
#include <string>

#include "symbols/symbolizer.h"

namespace sonde::symbols {

struct FoundModule {
    std::shared_ptr<const ElfFile> file;  // Null if there is none. It can be a debug file.
    std::string problem;                  // Why there is none, as a clause.
};

// The file at `root` + `path`, whatever its build.
FoundModule open_module(const std::string& root, const std::string& path);

// The file with this build id: under `sysroot`, at its own path, in perf's cache or in a directory
// of `search`. Failing that, its debug file, which has names and lines but no code to unwind.
FoundModule find_module(const std::string& path, const std::string& build_id,
                        const std::string& sysroot, DebugSearch& search);

// Adds the system's debug directory under `sysroot`, if there is one.
void search_sysroot(const std::string& sysroot, DebugSearch& search);

// The running kernel's vDSO, or null.
std::shared_ptr<const ElfFile> own_vdso();

// Where `perf record` keeps copies of files by build id, and `perf archive` unpacks them.
std::string perf_cache_directory();

}  // namespace sonde::symbols
