// The loaded modules and their unwind rules. Lock-free once started, wherever glibc has
// _dl_find_object (2.35).
#pragma once

#include <cstdint>
#include <string_view>

#include "agent/ring.h"
#include "unwind/rule.h"

namespace sonde::agent {

struct AddressRange {
    uint64_t start;
    uint64_t size;

    bool contains(uint64_t address) const { return address - start < size; }
};

[[gnu::visibility("hidden")]] extern unwind::RuleCache rule_cache;
[[gnu::visibility("hidden")]] extern AddressRange loader_range;

// Forgets all that an earlier recording learnt. Other modules than the loader are found on demand.
void start_modules();

// Those of the module that holds an address. Empty if there is none.
AddressRange module_range(uint64_t address);
AddressRange data_of_module(uint64_t address, size_t index);  // One of its writable segments.
// The contents of its first note of this owner and type.
unwind::Region note_of_module(uint64_t address, std::string_view owner, uint32_t type);

// These two first tell the recorder, through `ring`, of a module that it has not heard of.
unwind::FrameRow row_at(uint64_t pc, Ring& ring);
unwind::Rule learn_rule(uint64_t return_address, Ring& ring);

// For a forked child, whose cached rules would otherwise keep it from ever doing so.
void announce_modules_again(Ring& ring);

// The loader frees a module's name when it unloads the module, before anything else can be loaded
// in its place. Watching for that catches glibc's own unloading, which never calls dlclose.
// `ring` is null if the thread has none.
void note_free_by_loader(const void* block, Ring* ring);

// PROT_ flags of a module's memory once relocated; PROT_NONE outside every module.
int protection_at(uint64_t address);

}  // namespace sonde::agent
