#include "translator/check/ending.h"

#include "translator/check/hooks.h"
#include "translator/check/scan.h"
#include "translator/check/shadow/register_shadow.h"
#include "translator/core/call_stack.h"
#include "translator/kernel/signals.h"
#include "translator/kernel/tasks.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

using enum Reg;

// A function that was called in the place of exit_group returns to that same instruction.
struct Cleanup {
    size_t done;
    uint64_t pc;
    uint64_t stack;
    uint64_t status;
};

Cleanup cleanup;

uint64_t next_cleaner() {
    const std::array cleaners = {
        checking.frees_libstdcxx_memory ? address_of_hook(wire::Hooked::libstdcxx_freeres) : 0,
        checking.frees_libc_memory ? address_of_hook(wire::Hooked::libc_freeres) : 0};
    while (cleanup.done < cleaners.size()) {
        if (const uint64_t cleaner = cleaners[cleanup.done++]) return cleaner;
    }
    return 0;
}

bool call_cleaner(Thread& thread) {
    const uint64_t cleaner = next_cleaner();
    const uint64_t return_address = thread.pc - system_call_bytes;
    cleanup.pc = thread.pc;
    cleanup.stack = round_down(thread[rsp], 16);
    if (cleaner == 0 || !write_program(cleanup.stack - 8, return_address)) return false;
    reset_values(cleanup.stack - 8, 8);
    thread[rsp] = cleanup.stack - 8;
    thread.pc = cleaner;
    const Locked locked(translator_lock);
    take_edge(thread, classify({return_address - 1, return_address}, cleaner));
    return true;
}

}  // namespace

void note_exit_call(Thread& thread) {
    ThreadChecking& state = checking_of(thread);
    if (state.stack_at_exit != 0) return;
    state.stack_at_exit = thread[rsp];
    state.registers_at_exit = thread.registers;
}

std::optional<long> resume_ending(Thread& thread) {
    if (thread.pc != cleanup.pc || thread[rsp] != cleanup.stack) return std::nullopt;
    if (call_cleaner(thread)) return 0;
    cleanup.pc = 0;
    thread[rax] = SYS_exit_group;
    thread[rdi] = cleanup.status;
    define_registers(thread, all_registers);
    return restart_call;
}

std::optional<long> prepare_to_end(Thread& thread, const SystemCall& call) {
    if (call.number != SYS_exit_group && (call.number != SYS_exit || !thread.is_alone()))
        return std::nullopt;
    // After `_exit`, the C library would flush streams that the program meant to drop. With other
    // threads, it would free what they still use.
    if (checking_of(thread).stack_at_exit != 0 && thread.is_alone() && cleanup.done == 0) {
        cleanup.status = call.arguments[0];
        if (call_cleaner(thread)) return 0;
        cleanup.pc = 0;
    }
    if (SignalSet mask = 0; !block_signals(thread, mask)) return restart_call;
    scan_for_leaks(thread, {wire::ScanMessage::Cause::exit});
    thread.has_signal = false;
    // The lock is still held, and the last thread's end is the process's.
    return end_task(thread,
                    {thread.is_freed_by_parent ? call.number : SYS_exit_group, call.arguments});
}

}  // namespace sonde::translator
