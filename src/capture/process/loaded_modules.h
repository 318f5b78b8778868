#pragma once

#include <span>
#include <vector>

#include "capture/address_space.h"
#include "capture/process/proc.h"

namespace sonde::capture {

struct LoadedModule {
    Module* module = nullptr;  // It has a file.
    uint64_t bias = 0;
    uint64_t start = 0;  // From its first page to its last, zeroed data included.
    uint64_t end = 0;

    // Not the gaps between its segments. The kernel leaves those of the loader free, and where they
    // are 2 MB, as on RHEL 8, other libraries and anonymous memory land in them.
    bool contains(uint64_t address) const;
};

// The readable modules in a running process's maps, in order of address.
std::vector<LoadedModule> find_loaded_modules(pid_t pid, std::span<const MapEntry> maps,
                                              ModuleCatalog& catalog);

const LoadedModule* module_at(std::span<const LoadedModule> modules, uint64_t address);

// All the code in a running process's maps.
AddressSpace read_address_space(pid_t pid, std::span<const MapEntry> maps, ModuleCatalog& catalog);
// The same as they are now, also after its main thread has exited.
AddressSpace read_address_space(pid_t pid, ModuleCatalog& catalog);

}  // namespace sonde::capture
