// What the core asks of a tool. The core runs the program and follows its calls. A tool adds code
// between the program's instructions, and gives meaning to the contexts in the frames.
#pragma once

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

// How a call or a tail call goes.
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
};

class Tool {
public:
    virtual void start() = 0;  // Writes its routines, after the core's.

    // Translating, with the translator's lock held. Code goes to `cache.hot` and `cache.cold`, and
    // leaves the program's registers as they were. It may change flags that are not live.
    virtual size_t borrowed_registers() const = 0;
    virtual bool has_room_for_block() const = 0;
    virtual uint32_t begin_block(Draft& draft) = 0;                         // Returns Block::note.
    virtual uint16_t before_instruction(Draft& draft, uint32_t index) = 0;  // Returns Place::note.
    virtual void after_instruction(Draft& draft, uint32_t index) = 0;       // Of a plain one.
    virtual void after_branch(Draft& draft, uint32_t index, bool is_taken) = 0;
    // The target is in slot::pc. rax and the flags are free.
    virtual void after_indirect_transfer(Draft& draft, uint32_t index) = 0;
    // The result is handed to `plan_entrance` if one follows.
    virtual uint32_t leave_block(Draft& draft, const BlockExit& exit) = 0;
    virtual void end_block(Draft& draft) = 0;
    virtual Entrance plan_entrance(const Edge& edge, Variant variant, uint32_t carried,
                                   bool keeps_flags) = 0;
    virtual Code return_routine(Variant variant) const = 0;
    virtual void forget_blocks() = 0;  // No thread is in the cache.

    // Running, in the thread that is named.
    virtual void start_thread(Thread& thread) = 0;  // Also with a new area, after a fork.
    virtual Variant variant_for(Thread& thread) = 0;
    // These two do what the routines would have. `frame` is null for a tail call.
    virtual void enter(Thread& thread, const Edge& edge, Frame* frame) = 0;
    virtual void leave(Thread& thread, const Frame& frame) = 0;
    // Lists the open calls, innermost first, in a form that any thread can restore. A tail call is
    // a frame without a return address. False if there is no room.
    virtual bool save_calls(Thread& thread, Table<Frame>& calls) = 0;
    virtual void restore_call(Thread& thread, Frame& call) = 0;
    virtual void leave_stack(Thread& thread) = 0;
    virtual void cut_block(Thread& thread, const Block& block, uint32_t instruction) = 0;
    virtual void serve(Thread& thread, Request& request) = 0;
    // The time between `pause` and `resume` is the translator's, not the program's.
    virtual void pause(Thread& thread) = 0;
    virtual void resume(Thread& thread, bool is_for_system_call) = 0;

    virtual void before_fork(Thread& thread) = 0;
    virtual void after_fork() = 0;  // In both processes.

protected:
    ~Tool() = default;
};

inline Tool* chosen_tool = nullptr;

inline Tool& tool() { return *chosen_tool; }

}  // namespace sonde::translator
