#pragma once

#include "agent/memory.h"
#include "agent/modules.h"
#include "unwind/machine.h"

namespace sonde::agent {

// The live process, as both unwinders see it.
class Host {
public:
    Host(Ring& ring, uint64_t sp) : ring_(ring), readable_page_(page_start(sp - 8)) {}

    unwind::Rule rule_for(uint64_t return_address) {
        const unwind::Rule rule = rule_cache.find(return_address);
        if (rule.kind() != unwind::Rule::Kind::none) [[likely]] {
            return rule;
        }
        return learn_rule(return_address, ring_);
    }

    bool is_readable(uint64_t address) {
        if (page_start(address) == readable_page_) return true;
        if (!agent::is_readable(address)) return false;
        readable_page_ = page_start(address);
        return true;
    }

private:
    Ring& ring_;
    uint64_t readable_page_;
};

class LiveMemory final : public unwind::Memory {
public:
    explicit LiveMemory(Host host) : host_(host) {}

    std::optional<uint64_t> read(uint64_t address) override {
        if (address % 8 != 0 || !host_.is_readable(address)) return std::nullopt;
        return *reinterpret_cast<const uint64_t*>(address);
    }

private:
    Host host_;
};

// The registers that a call preserves, as they are in the function that this is inlined into.
[[gnu::always_inline]] inline unwind::Registers own_registers() {
    constexpr std::array<unsigned, 8> numbers = {
        3, unwind::bp_register, unwind::sp_register, 12, 13, 14, 15, unwind::pc_register};
    std::array<uint64_t, 8> values{};
    asm volatile(
        "mov %%rbx, (%0); mov %%rbp, 8(%0); mov %%rsp, 16(%0); mov %%r12, 24(%0);"
        "mov %%r13, 32(%0); mov %%r14, 40(%0); mov %%r15, 48(%0);"
        "lea (%%rip), %%rax; mov %%rax, 56(%0)"
        :
        : "D"(values.data())
        : "rax", "memory");
    unwind::Registers registers;
    for (size_t i = 0; i < numbers.size(); ++i) registers.set(numbers[i], values[i]);
    return registers;
}

}  // namespace sonde::agent
