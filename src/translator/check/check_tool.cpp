#include "translator/check/check_tool.h"

#include <asm/prctl.h>

#include <utility>

#include "translator/check/code/block_checks.h"
#include "translator/check/code/reach.h"
#include "translator/check/code/stack_marks.h"
#include "translator/check/ending.h"
#include "translator/check/errors.h"
#include "translator/check/heap/deferred_values.h"
#include "translator/check/heap/heap.h"
#include "translator/check/hooks.h"
#include "translator/check/requests/client_requests.h"
#include "translator/check/requests/custom_blocks.h"
#include "translator/check/scan.h"
#include "translator/check/shadow/hints.h"
#include "translator/check/shadow/program_stacks.h"
#include "translator/check/shadow/reservations.h"
#include "translator/check/stacks.h"
#include "translator/check/system_calls/descriptors.h"
#include "translator/check/system_calls/system_call_checks.h"
#include "translator/kernel/memory_calls.h"
#include "translator/x86/decoder.h"

namespace sonde::translator {
namespace {

using enum Reg;

// How much of a new stack is marked as unused. Deeper parts are once they have been used.
constexpr uint64_t first_stack_marks = 1 << 20;
constexpr uint64_t thread_stack_marks = 32 << 10;

// In the order in which they may be taken.
std::array<Lock*, 9> all_locks() {
    return {&descriptors_lock, &custom_blocks_lock,  &errors_lock,
            &stacks_lock,      &program_stacks_lock, &heap_lock,
            &deferred_lock,    &bans_lock(),         &origins_lock()};
}

// Makes stacks start within the instruction that has just run.
class InstructionBehind {
public:
    InstructionBehind(Thread& thread, uint8_t size) : lead_(checking_of(thread).pc_lead) {
        lead_ = size;
    }
    InstructionBehind(const InstructionBehind&) = delete;
    InstructionBehind& operator=(const InstructionBehind&) = delete;
    ~InstructionBehind() { lead_ = 0; }

private:
    uint8_t& lead_;
};

class CheckTool final : public Tool {
public:
    void start() override {
        examine_processor();
        start_values();
        start_heap();
        start_stacks();
        start_hooks();
        blocks_.write_routines(cache.hot);
    }

    bool has_room_for_block() const override { return true; }
    bool replaces(uint64_t address, Variant variant) const override {
        return variant == fast_variant && find_hook(address) != nullptr;
    }
    void note_code(uint64_t start, uint64_t end) override { note_hooks(start, end); }

    uint32_t begin_block(Draft& draft) override {
        blocks_.begin(draft);
        return 0;
    }
    uint16_t before_instruction(Draft& draft, uint32_t index) override {
        return blocks_.write_before(draft, index);
    }
    void after_instruction(Draft& draft, uint32_t index) override {
        blocks_.write_after(draft, index);
    }

    uint32_t leave_block(Draft& draft, const BlockExit& exit) override {
        if (profiles_heap()) BlockChecks::count_instructions(draft, exit.instruction + 1);
        return 0;
    }

    void give_up_speculation(Thread& thread, uint16_t note) override {
        lower_daring(thread.pc);
        if (note != has_saved_flags) return;
        thread.flags =
            (thread.flags & ~uint64_t{all_flags}) | flags_from_short_form(thread.short_flags);
    }

    bool mend(uint64_t address) override { return fill_deferred_values(address); }

    Variant variant_for(Thread& thread, Variant linked) override {
        ThreadChecking& state = checking_of(thread);
        if (state.is_forbidding_stack) lift_stack_bans(thread);
        return std::exchange(state.runs_original, false) ? careful_variant : linked;
    }

    bool save_calls(Thread& thread, Table<Frame>& calls) override {
        const std::span<const Frame> frames(thread.top, thread.bottom);
        if (frames.size() > calls.room()) return false;
        calls.replace(0, 0, frames);
        return true;
    }

    void begin_program(Thread& thread) override {
        const uint64_t top = round_up(thread[rsp], page_bytes);
        const wire::AddressRange stack =
            checking_of(thread).stack = {lowest_stack_address(top), top};
        open_stack(thread[rsp], std::min(first_stack_marks, (stack.end - stack.start) / 2));
    }

    void begin_child(Thread& parent, Thread& child, uint64_t stack_bytes) override {
        const uint64_t top = child[rsp];
        wire::AddressRange& stack = checking_of(child).stack;
        shadow_of(child) = shadow_of(parent);
        define_registers(child, set_of(rax));
        if (top == parent[rsp]) return;
        stack = stack_bytes != 0 ? wire::AddressRange{top - stack_bytes, top} : stack_below(top);
        open_stack(top, std::min(thread_stack_marks, (stack.end - stack.start) / 2));
    }

    void start_thread(Thread& thread) override {
        ThreadChecking& state = checking_of(thread);
        state.tid = static_cast<int32_t>(wire::system_call(SYS_gettid));
        state.thread_pointer = read_fs_base();
        add_thread_stack(thread);
    }

    void end_thread(Thread& thread) override {
        const wire::AddressRange stack = checking_of(thread).stack;
        // Its stack may be used for something else.
        clear_hints(stack.start, stack.end - stack.start);
        remove_thread_stack(thread);
        leave_heap(thread);
        keep_totals_of(thread);
    }

    void serve(Thread& thread, Request& request) override {
        const bool had_bans = has_bans_outside_heap;
        {
            const InstructionBehind behind(thread, 1);
            serve_checking_request(thread, request);
        }
        define_registers(thread, set_of(request.result_register));
        if (had_bans == has_bans_outside_heap) return;
        const Locked locked(translator_lock);
        flush_cache();
    }

    std::optional<long> before_system_call(Thread& thread, const SystemCall& call) override {
        if (const std::optional<long> result = resume_ending(thread)) return result;
        {
            const InstructionBehind behind(thread, system_call_bytes);
            check_system_call(thread, call);
        }
        define_registers(thread, set_of(rax) | set_of(rcx) | set_of(r11));
        if (const std::optional<long> result = prepare_to_end(thread, call)) return result;
        return prepare_for_mapping(call);
    }

    void after_system_call(Thread& thread, const SystemCall& call, long result) override {
        if (call.number == SYS_rt_sigreturn) return;
        const InstructionBehind behind(thread, system_call_bytes);
        note_mapping_call(call, result);
        note_system_call(thread, call, result);
        if (call.number == SYS_arch_prctl) checking_of(thread).thread_pointer = read_fs_base();
    }

    void before_fault(Thread& thread) override { report_fault(thread); }

    void after_signal_frame(Thread& thread, uint64_t end, uint64_t context,
                            uint64_t vectors) override {
        open_stack(thread[rsp], 0);
        clear_hints(thread[rsp], end - thread[rsp]);
        reset_values(thread[rsp], end - thread[rsp]);
        save_for_signal(thread, context, vectors);
    }

    void after_signal_return(Thread& thread, uint64_t context, uint64_t vectors) override {
        restore_after_signal(thread, context, vectors);
    }

    wire::StackNumber before_death(Thread& thread) override {
        const wire::StackNumber stack = current_stack(thread);
        scan_for_leaks(thread, {wire::ScanMessage::Cause::signal});
        return stack;
    }

    void before_fork(Thread& /*thread*/) override {
        for (Lock* lock : all_locks()) lock->acquire();
    }

    void after_fork(Thread& thread, bool is_child) override {
        for (Lock* lock : all_locks()) lock->release();
        if (!is_child) return;
        for (Thread* other = first_thread(); other != nullptr; other = other->next) {
            if (other != &thread) keep_totals_of(*other);
        }
        if (!checking.reports_inherited_blocks) forget_totals(thread);
        forget_errors();
        forget_thread_stacks();
        inherit_heap();
        inherit_custom_blocks();
    }

private:
    BlockChecks blocks_;
};

constinit CheckTool check_tool;

}  // namespace

Tool& choose_checking(const wire::CheckSettings& chosen) {
    checking = chosen;
    checking.tracks_origins &= tracks_definedness();
    if (profiles_heap()) checking.quarantine_bytes = 0;
    reserve_shadows();
    set_tool_memory(checking_bytes);
    check_tool.traits = {.borrowed_registers = 2,
                         .has_contexts = false,
                         .watches_exits = profiles_heap(),
                         .guards_program = true};
    return check_tool;
}

}  // namespace sonde::translator
