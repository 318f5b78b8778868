// The breakpoints in one process image. Each is one byte, so it can be set and lifted while the
// threads run.
#pragma once

#include <map>

#include "base/descriptor.h"
#include "capture/stacks/finder.h"
#include "capture/stacks/instruction.h"

namespace sonde::capture::stacks {

template <class Value>
auto bytes_of(Value& value) {
    return std::as_writable_bytes(std::span(&value, 1));
}

class Breakpoints {
public:
    struct Breakpoint {
        uint8_t original = 0;
        const Module* module = nullptr;
        bool is_place = false;   // The user asked for it.
        bool is_loader = false;  // The dynamic loader comes by whenever its list changes.
        bool is_sigaction = false;
    };

    // `tid`, here and below, is a living thread of the process.
    explicit Breakpoints(pid_t tid);
    // For a child, which was born with its parent's.
    Breakpoints(pid_t tid, const Breakpoints& parent);

    // Sets those of new modules, and forgets those of unloaded ones. Returns a clause for each
    // cause that kept one from being set.
    std::vector<std::string> update(pid_t tid, Finder& finder, ModuleCatalog& catalog);

    // They can still be found afterwards, for threads that had already run into one.
    void lift() const;

    const Breakpoint* find(uint64_t address) const;
    const Code& code() const { return code_; }

    // The code at an address, as it is without breakpoints.
    CodeBytes original_at(uint64_t address) const;

    // Executable bytes that the program does not use.
    uint64_t scratch() const { return scratch_; }
    bool write_scratch(const CodeBytes& bytes) const;
    void restore_scratch() const { write_scratch(scratch_original_); }

    bool read(uint64_t address, std::span<std::byte> bytes) const;
    bool write(uint64_t address, std::span<const std::byte> bytes) const;

private:
    bool find_scratch(pid_t tid, std::span<const MapEntry> maps);
    Breakpoint* set(uint64_t address, const Module& module);

    base::Descriptor memory_;
    Code code_;
    std::map<uint64_t, Breakpoint> breakpoints_;
    uint64_t scratch_ = 0;
    CodeBytes scratch_original_{};
};

}  // namespace sonde::capture::stacks
