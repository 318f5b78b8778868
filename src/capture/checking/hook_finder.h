// Answers each CodeMessage with the hooks in that code, and knows whether a heap is seen whole.
#pragma once

#include <absl/container/node_hash_map.h>

#include "capture/address_space.h"
#include "capture/checking/module_hooks.h"
#include "profile/run.h"
#include "wire/translation.h"

namespace sonde::capture {

// What one image's code has shown so far. A fork starts with its parent's.
struct ImageHooks {
    struct Unseen {
        std::string module;  // Its file's name.
        ModuleHooks::Allocator why{};
    };

    bool has_taken_allocator = false;
    std::optional<Unseen> unseen;
    std::string wrapper;  // The name of a module whose malloc seems to call the next one.
    std::string program;  // Its path.
    // Of all that was loaded when it first mattered, and what has run since.
    bool has_looked_round = false;
    bool replaces_operators = false;
    bool uses_unserved_mimalloc = false;

    bool sees_heap() const { return has_taken_allocator && !unseen; }
    // For a heap that is not seen. `name` is the process's.
    profile::Warning warning(const std::string& name) const;
};

class HookFinder {
public:
    HookFinder(ModuleCatalog& catalog, std::string allocator_soname)
        : catalog_(catalog), allocator_soname_(std::move(allocator_soname)) {}

    // `module` can be null. `pid` is of a live thread of the image.
    void answer(const Module* module, const wire::CodeMessage& code, pid_t pid, ImageHooks& image,
                wire::ImageChecks& checks);

    // The hook that a stack's first frame is at, or null. It lasts as long as this does.
    const HookSite* site_at(Place place) const;

private:
    const ModuleHooks& hooks_of(const Module& module);
    void look_round(pid_t pid, ImageHooks& image);

    ModuleCatalog& catalog_;
    std::string allocator_soname_;
    absl::node_hash_map<const Module*, ModuleHooks> modules_;
};

}  // namespace sonde::capture
