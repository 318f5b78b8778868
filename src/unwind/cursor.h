// The general unwinder: every register and every kind of row, one frame at a time. It walks CPU
// samples, and is the slow twin of `CachedWalk`.
#pragma once

#include "unwind/machine.h"

namespace sonde::unwind {

// Code lies in the lower half of a 48-bit address space, above the first page.
constexpr bool is_code_address(uint64_t address) { return address >= 4096 && address >> 47 == 0; }

enum class Step : uint8_t {
    caller,  // The cursor has moved to the caller.
    end,     // There is no caller: the stack is whole.
    cut,     // The caller cannot be found.
};

class Cursor {
public:
    // The pc in `registers` is that of the next instruction to run.
    explicit Cursor(const Registers& registers) : registers_(registers) {}

    // An address within the frame's current instruction: for a caller, within its call.
    uint64_t pc() const { return registers_.pc() - (was_interrupted_ ? 0 : 1); }
    uint64_t sp() const { return registers_.sp(); }
    const Registers& registers() const { return registers_; }

    // Supplies a register that is known by other means.
    void assume(unsigned number, uint64_t value) { registers_.set(number, value); }

    // `row` is the one for `pc()`.
    Step step(const FrameRow& row, Memory& memory);

private:
    Step follow_row(const FrameRow& row, Memory& memory);
    Step follow_frame_pointer(Memory& memory);
    Step move_to(const Registers& caller, bool through_signal);

    Registers registers_;
    int signal_frames_ = 0;
    bool was_interrupted_ = true;
    bool came_by_frame_pointer_ = false;
};

}  // namespace sonde::unwind
