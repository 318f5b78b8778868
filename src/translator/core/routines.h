// Generated code that all blocks share: the ways in and out of the cache, and the frames of the
// routines through which calls and returns go. A tool supplies the middle of those.
#pragma once

#include <cstddef>

#include "translator/core/thread.h"
#include "translator/x86/assembler.h"

namespace sonde::translator {

// The exits take the reason in slot::exit, and the program's registers and flags, except as noted.
struct Routines {
    Code exit_unparked;  // Parked registers hold the program's values too.
    Code exit;
    Code exit_from_frames;  // rsp is in its slot.
    Code exit_from_site;    // rax and the flags are in their slots.
    Code dispatch;          // All are in their slots.
    Code any_continuation;  // For a frame whose own may be gone.
    // For a return made in line that does not match its frame. The second has the flags in ax.
    Code odd_return;
    Code odd_return_with_flags;
};

extern Routines routines;

// The registers that the tool borrows in most blocks stay in their slots between blocks. A block
// that needs one for the program loads it.
inline RegisterSet parked_registers = 0;

// Where the program's rsp is while the real one is in the frames: in r10, or else in its slot.
inline bool has_stack_in_r10 = false;

void write_routines(Assembler& code);

// A call site pushes the tag on the frames, calls its routine, and then calls the callee. A tail
// call does the same but makes no frame. Between these two, rax, r10, r11 and the flags are free.
struct CallRoutine {
    bool makes_frame;
    bool keeps_flags;

    static Mem field(size_t offset) {
        return at(Reg::rsp, static_cast<int64_t>(offset - offsetof(Frame, continuation)));
    }

    Code begin(Assembler& code) const;
    void end(Assembler& code) const;
    // The helper finds the new frame just above Thread::top.
    static void call_helper(Assembler& code, Code helper, int32_t argument);
};

// A return pops its address into rcx, and jumps to its routine. The tool's first part runs for
// every return. Its second runs where the return matches the top frame, at which rsp then points.
// rcx, r10, r11 and the flags are free in both.
class ReturnRoutine {
public:
    Code begin(Assembler& code);
    void match_frame(Assembler& code);
    void end(Assembler& code) const;

private:
    Jump other_address_;
    Jump other_stack_;
    Code matched_ = nullptr;
};

// Lets translated code call C++: it pushes the argument on the frames, and calls this routine.
// Only the flags change. A helper takes no lock that a thread can hold while it flushes the cache.
using Helper = void (*)(Thread&, uint32_t argument);
Code write_helper_routine(Assembler& code, Helper helper);

// The same for a tool without contexts, whose C++ sees and can change all of the program's state in
// the thread. It gets r11 as its argument. See `write_service_call`.
using Service = void (*)(Thread&, uint64_t argument);
Code write_service_routine(Assembler& code, Service service);
// Ends a service early. The program goes on at Thread::pc.
[[noreturn]] void leave_service(Thread& thread);

// These go round code that changes the flags. They keep rax in `spare`, or without one in its slot.
void save_flags(Assembler& code, Reg spare);
void restore_flags(Assembler& code, Reg spare);

}  // namespace sonde::translator
