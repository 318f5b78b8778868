// What Sonde must know of a running process's libraries in order to call into them.
#pragma once

#include "capture/attach/borrowed_thread.h"
#include "capture/process/loaded_modules.h"
#include "capture/process/page_map.h"
#include "symbols/variables.h"

namespace sonde::capture {

// An exported function at run time.
std::optional<symbols::Extent> find_function(const LoadedModule& module, std::string_view name);

class TargetLibc {
public:
    // Throws base::Error, with a clause that names the cause, unless it has a shared glibc.
    TargetLibc(pid_t pid, ModuleCatalog& catalog, bool hooks_pages = false);

    const LibcPlaces& places() const { return places_; }

    // Whether a thread there would be hurt by the agent's hooks on mmap and its kin.
    bool is_in_page_hook(uint64_t pc) const;

    // Stops a thread at a point where it holds no lock that dlopen or malloc needs, trying one
    // thread after another. For a tracer. Throws base::Error, with a clause that names the cause.
    Tracee stop_at_safe_point() const;

private:
    bool is_safe(const Tracee& thread) const;
    bool has_room(uint64_t sp) const;

    pid_t pid_;
    std::vector<MapEntry> maps_;
    GuardRegions guards_;
    std::vector<LoadedModule> modules_;
    std::vector<const Module*> unsafe_modules_;
    LoadedModule libc_;
    LibcPlaces places_;
    std::vector<symbols::Extent> unsafe_code_;
    std::vector<symbols::Extent> page_hooks_;
};

}  // namespace sonde::capture
