// What one module has that the translator could take over, and whose it is.
#pragma once

#include <vector>

#include "capture/checking/hook_names.h"
#include "symbols/elf_file.h"

namespace sonde::capture {

// One address, with all its names.
struct HookSite {
    uint64_t offset = 0;                 // In the file.
    std::vector<const HookName*> names;  // By rank.
    wire::Hooked function{};
    bool is_resolver = false;
};

struct ModuleHooks {
    enum class Allocator : uint8_t {
        none,
        taken,    // The translator's heap serves in its place.
        wrapper,  // It calls the next malloc, and runs as it is.
        // The rest run as they are, with a heap that is not seen.
        stripped,
        declined,  // By --soname-synonyms.
        unserved,  // The process uses more of it than can be served.
    };
    enum class Operators : uint8_t { none, standard, allocators, replacements };

    std::vector<HookSite>
        sites;  // By offset. None is of replacements, or of an allocator that runs.
    Allocator allocator = Allocator::none;
    Operators operators = Operators::none;
    bool is_program = false;
    bool is_static_program = false;
    bool is_stripped = false;
    bool is_mimalloc = false;
    bool imports_unserved_mimalloc = false;
    bool may_scan_past_blocks = false;
    // Functions of different families share an address, so a block's family cannot be told.
    bool mixes_families = false;

    // The site whose frames are at this offset, or null.
    const HookSite* site_at(uint64_t offset) const;
};

// `allocator_soname` is as in Checking.
ModuleHooks find_module_hooks(const std::shared_ptr<const symbols::ElfFile>& module,
                              const std::string& allocator_soname);

// Whether the translator's heap serves it, and whether it is operator new or delete.
constexpr bool is_of_heap(wire::Hooked function) { return function < wire::Hooked::exit; }
constexpr bool is_operator(wire::Hooked function) {
    return function >= wire::Hooked::scalar_new && function < wire::Hooked::mallocx;
}

}  // namespace sonde::capture
