#pragma once

#include <cstdint>

namespace sonde::agent {

// Notes the calling thread as the one on the process's initial stack.
void start_stack_bounds();

// The extent of the calling thread's own stack, learnt without pthread_getattr_np, which allocates.
class StackBounds {
public:
    void reset();

    // The stack's upper end if `sp` is on it. 0 if the thread is on a fiber or a signal stack.
    uint64_t end_above(uint64_t sp) {
        if (sp - low_ < end_ - low_) [[likely]] {
            return end_;
        }
        return extend_to(sp);
    }

private:
    uint64_t extend_to(uint64_t sp);

    uint64_t low_ = 0;
    uint64_t end_ = 0;
    bool is_low_final_ = false;
};

}  // namespace sonde::agent
