#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>

#include "capture/journal.h"

namespace sonde::capture {

// One process image's code as its agent tells of it: turns the addresses in its rings into stacks.
class AgentCode {
public:
    AgentCode(Journal& journal, ModuleCatalog& catalog) : journal_(journal), catalog_(catalog) {}

    void load(uint64_t start, uint64_t end, Module& module, uint64_t bias);
    void unload(uint64_t start, uint64_t end);

    void set_pid(pid_t pid) { pid_ = pid; }

    // Changes whenever an address may have changed its meaning.
    uint32_t generation() const { return generation_; }

    // `caller` with one more frame, unless that is the agent's own.
    profile::StackId push(profile::StackId caller, uint64_t return_address);

private:
    void forget();

    Journal& journal_;
    ModuleCatalog& catalog_;
    AddressSpace space_;
    absl::flat_hash_map<uint64_t, std::optional<profile::FrameId>> frames_;
    pid_t pid_ = 0;
    uint32_t generation_ = 0;
    bool has_unknown_code_ = false;
};

}  // namespace sonde::capture
