// What the core asks of a tool. The core runs the program and follows its calls. A tool adds code
// between the program's instructions, and gives meaning to the contexts in the frames.
#pragma once

#include <optional>

#include "translator/core/draft.h"
#include "translator/core/edges.h"
#include "translator/core/thread.h"

namespace sonde::translator {

// A point at which a run of a block ends.
struct BlockExit {
    uint32_t instruction;  // The last that ran.
    bool is_jump;          // That instruction transferred control.
    bool keeps_flags;
    enum class Then : uint8_t { link, entrance, return_routine } then;
};

// How a call or a tail call goes, for a tool with contexts.
struct Entrance {
    Code routine;
    int32_t tag;
    Variant variant;  // Of the callee.
};

struct Request {
    enum class Source : uint8_t { valgrind_header, sonde_header } source;
    uint64_t code;
    std::array<uint64_t, 5> arguments;
    uint64_t result;  // It starts as what the program gets without a tool.
    Reg result_register;
};

struct SystemCall;

// What a tool is like. It does not change.
struct ToolTraits {
    size_t borrowed_registers = 0;
    // Without contexts it must borrow two registers. Calls and returns are then made in line, and
    // the tool hears of none.
    bool has_contexts = true;
    bool watches_exits = true;  // Otherwise it need not hear of a branch that leaves a block.
    // Its code can fault, must not run twice for one instruction, and needs to see a process end.
    bool guards_program = false;
};

class Tool {
public:
    ToolTraits traits;

    virtual void start() = 0;  // Writes its routines, after the core's.

    // Translating, with the translator's lock held. Code goes to `cache.hot` and `cache.cold`, and
    // leaves the program's registers as they were. It may change flags that are not live.
    virtual bool has_room_for_block() const = 0;
    // The block at that address is then a return, after the tool's part.
    virtual bool replaces(uint64_t /*address*/, Variant /*variant*/) const { return false; }
    virtual void note_code(uint64_t /*start*/, uint64_t /*end*/) {}  // The recorder has answered.
    virtual uint32_t begin_block(Draft& draft) = 0;                  // Returns Block::note.
    virtual uint16_t before_instruction(Draft& draft, uint32_t index) = 0;  // Returns Place::note.
    virtual void after_instruction(Draft& draft, uint32_t index) = 0;       // Of a plain one.
    virtual void after_branch(Draft& /*draft*/, uint32_t /*index*/, bool /*is_taken*/) {}
    // The target is in slot::pc. rax and the flags are free.
    virtual void after_indirect_transfer(Draft& /*draft*/, uint32_t /*index*/) {}
    // The result is handed to `plan_entrance` if one follows.
    virtual uint32_t leave_block(Draft& draft, const BlockExit& exit) = 0;
    virtual void end_block(Draft& /*draft*/) {}
    virtual Entrance plan_entrance(const Edge& /*edge*/, Variant /*variant*/, uint32_t /*carried*/,
                                   bool /*keeps_flags*/) {
        return {};
    }
    virtual Code return_routine(Variant /*variant*/) const { return nullptr; }
    virtual void forget_blocks() {}  // No thread is in the cache.

    // Running, in the thread that is named.
    virtual void start_thread(Thread& thread) = 0;  // Also with a new area, after a fork.
    // `linked` is the variant that the link to Thread::pc asks for, or 0.
    virtual Variant variant_for(Thread& thread, Variant linked) = 0;
    // These two do what the routines would have. `frame` is null for a tail call.
    virtual void enter(Thread& /*thread*/, const Edge& /*edge*/, Frame* /*frame*/) {}
    virtual void leave(Thread& /*thread*/, const Frame& /*frame*/) {}
    // Lists the open calls, innermost first, in a form that any thread can restore. A tail call is
    // a frame without a return address. False if there is no room.
    virtual bool save_calls(Thread& thread, Table<Frame>& calls) = 0;
    virtual void restore_call(Thread& /*thread*/, Frame& /*call*/) {}
    virtual void leave_stack(Thread& /*thread*/) {}
    virtual void cut_block(Thread& /*thread*/, const Block& /*block*/, uint32_t /*instruction*/) {}
    virtual void serve(Thread& thread, Request& request) = 0;
    // The time between `pause` and `resume` is the translator's, not the program's.
    virtual void pause(Thread& /*thread*/) {}
    virtual void resume(Thread& /*thread*/, bool /*is_for_system_call*/) {}

    virtual void before_fork(Thread& thread) = 0;
    virtual void after_fork(Thread& thread, bool is_child) = 0;

    // For a tool that guards the program. No lock is held, unless one is named.
    virtual void begin_program(Thread& /*thread*/) {}
    // `stack_bytes` is 0 if only the top is known.
    virtual void begin_child(Thread& /*parent*/, Thread& /*child*/, uint64_t /*stack_bytes*/) {}
    virtual void end_thread(Thread& /*thread*/) {}  // With the translator's lock.
    // A result takes the place of the kernel's.
    virtual std::optional<long> before_system_call(Thread& /*thread*/, const SystemCall& /*call*/) {
        return std::nullopt;
    }
    virtual void after_system_call(Thread& /*thread*/, const SystemCall& /*call*/,
                                   long /*result*/) {}
    // In the signal handler. True if the instruction that faulted can run again.
    virtual bool mend(uint64_t /*address*/) { return false; }
    // Its own code for that instruction has faulted, and must not again. With the lock.
    virtual void give_up_speculation(Thread& /*thread*/, uint16_t /*note*/) {}
    virtual void before_fault(Thread& /*thread*/) {}  // The program's, which is held.
    // The frame lies from rsp to `end`, and holds a context and vector registers at these.
    virtual void after_signal_frame(Thread& /*thread*/, uint64_t /*end*/, uint64_t /*context*/,
                                    uint64_t /*vectors*/) {}
    virtual void after_signal_return(Thread& /*thread*/, uint64_t /*context*/,
                                     uint64_t /*vectors*/) {}
    virtual wire::StackNumber before_death(Thread& /*thread*/) { return 0; }  // By a signal.

protected:
    ~Tool() = default;
};

inline Tool* chosen_tool = nullptr;

inline Tool& tool() { return *chosen_tool; }

}  // namespace sonde::translator
