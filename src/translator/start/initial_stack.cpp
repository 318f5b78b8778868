#include "translator/start/initial_stack.h"

#include <sys/prctl.h>

#include <cstring>
#include <span>

#include "translator/support/memory.h"
#include "wire/system_call.h"

namespace sonde::translator {

InitialStack::InitialStack(uint64_t* start) : start_(start) {
    char** variable = environment();
    while (*variable != nullptr) ++variable;
    auxiliary_ = reinterpret_cast<Elf64_auxv_t*>(variable + 1);
    while (auxiliary_[auxiliary_count_ - 1].a_type != AT_NULL) ++auxiliary_count_;
}

char* InitialStack::take_last_variable() {
    char** end = reinterpret_cast<char**>(auxiliary_) - 1;
    if (end == environment()) return nullptr;
    char* variable = end[-1];
    std::memmove(end - 1, end, sizeof *end + auxiliary_count_ * sizeof *auxiliary_);
    auxiliary_ = reinterpret_cast<Elf64_auxv_t*>(end);
    return variable;
}

uint64_t InitialStack::get(uint64_t type) const {
    for (const Elf64_auxv_t& entry : std::span(auxiliary_, auxiliary_count_)) {
        if (entry.a_type == type) return entry.a_un.a_val;
    }
    return 0;
}

void InitialStack::set(uint64_t type, uint64_t value) {
    for (Elf64_auxv_t& entry : std::span(auxiliary_, auxiliary_count_)) {
        if (entry.a_type == type) entry.a_un.a_val = value;
    }
}

// It needs no privilege, but a kernel that is built for checkpoints.
void InitialStack::publish(const char* environment_end, uint64_t code_start,
                           uint64_t code_end) const {
    const char* first_variable = *environment() != nullptr ? *environment() : environment_end;
    const auto heap = static_cast<uint64_t>(wire::system_call(SYS_brk, 0));
    const prctl_mm_map layout{code_start,
                              code_end,
                              code_end,
                              code_end,
                              heap,
                              heap,
                              pointer(),
                              address_of(*arguments() != nullptr ? *arguments() : first_variable),
                              address_of(first_variable),
                              address_of(first_variable),
                              address_of(environment_end),
                              reinterpret_cast<__u64*>(auxiliary_),
                              static_cast<uint32_t>(auxiliary_count_ * sizeof *auxiliary_),
                              UINT32_MAX};
    wire::system_call(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, &layout, sizeof layout);
}

}  // namespace sonde::translator
