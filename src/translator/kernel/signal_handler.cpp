#include "translator/kernel/signal_handler.h"

#include <algorithm>

#include "translator/core/cache.h"
#include "translator/core/routines.h"
#include "translator/core/tool.h"
#include "translator/support/program_memory.h"

extern "C" const char __ehdr_start[];

namespace sonde::translator {
namespace {

constexpr greg_t overflow_trap = 4;

void hold(Thread& thread, const siginfo_t& info, SignalContext& context, bool is_fault) {
    const greg_t* registers = context.machine.gregs;
    HeldSignal& held = thread.signals.held;
    held.info = info;
    held.is_fault = is_fault;
    held.mask = context.mask | thread.signals.hidden_mask;
    held.context_flags = context.flags;
    held.segments = registers[REG_CSGSFS];
    held.error = registers[REG_ERR];
    held.trap = registers[REG_TRAPNO];
    held.fault_address = registers[REG_CR2];
    std::memcpy(&held.vectors,
                reinterpret_cast<const std::byte*>(context.machine.fpregs) + vector_extent_offset,
                sizeof held.vectors);
    context.mask = (context.mask | blockable_signals) & ~signal_bit(SIGTRAP);
    thread.has_signal = true;
}

auto place_after(std::span<const Place> places, uint64_t offset) {
    return std::ranges::find_if(places, [&](const Place& place) { return place.start > offset; });
}

// Whether that is a tool's code from which its instruction cannot start again.
bool is_beyond_recovery(uint64_t pc) {
    const Block* block = block_with_code(pc);
    if (block == nullptr || !tool().traits.guards_program) return block == nullptr;
    const uint64_t offset = pc - address_of(code_of(*block));
    const auto places = places_of(*block);
    const auto after = place_after(places, offset);
    return after != places.begin() && offset > after[-1].body && after[-1].scratch == Reg::none;
}

// Sends the thread to the dispatcher if `pc` is where an instruction can be stopped, or for a
// fault, anywhere in it.
bool leave_block(Thread& thread, greg_t* registers, bool is_fault) {
    const Block* block = block_with_code(registers[REG_RIP]);
    if (block == nullptr) return false;
    const uint64_t offset = registers[REG_RIP] - address_of(code_of(*block));
    const auto places = places_of(*block);
    const auto after = place_after(places, offset);
    if (after == places.begin()) return false;
    const Place& place = after[-1];
    const bool is_guarded = tool().traits.guards_program;
    const bool is_in_tool = offset < place.body;
    const bool can_stop = offset == (is_guarded ? place.start : place.body) ||
                          (place.is_repeated && offset == place.body);
    if (is_fault ? is_in_tool && !is_guarded : !can_stop) return false;
    const auto take_back = [&](Reg reg) {
        if (reg != Reg::none) registers[place_in_context[number_of(reg)]] = thread[reg];
    };
    for_each_register(block->borrowed, take_back);
    if (offset > place.body) take_back(place.scratch);
    thread.cut_block = block;
    thread.cut_instruction = after - places.begin() - 1;
    thread.pc = block->address;
    for (const Place& done : places.first(thread.cut_instruction)) thread.pc += done.size;
    thread.exit = is_fault && is_in_tool ? exit_for_tool_fault : exit_for_signal;
    registers[REG_RIP] = address_of(routines.exit_unparked);
    registers[REG_EFL] &= ~trap_flag;
    return true;
}

[[noreturn]] void fail_at(const Thread& thread, const siginfo_t& info, uint64_t pc) {
    Text text("a fault in Sonde's translator, not in the program: signal ", info.si_signo,
              " for the address ", Hex{address_of(info.si_addr)}, " at ");
    text.add(is_in_cache(pc) ? "generated code " : "sonde-translator+");
    text.add(Hex{is_in_cache(pc) ? pc : pc - address_of(__ehdr_start)});
    text.add(", instruction");
    // Faults are blocked in this handler, so the kernel does the reading.
    std::array<uint8_t, 12> bytes{};
    const std::array<uint64_t, 2> to{address_of(bytes.data()), bytes.size()};
    const std::array<uint64_t, 2> from{pc, bytes.size()};
    wire::system_call(SYS_process_vm_readv, wire::system_call(SYS_gettid), &to, 1, &from, 1);
    for (const uint8_t byte : bytes) {
        text.add(" ");
        text.add_digits(byte, 16, 2);
    }
    text.add(". The program was near ");
    text.add(Hex{thread.pc});
    text.add(". Please report this.");
    fail_with(text.view());
}

void on_fault(Thread& thread, const siginfo_t& info, SignalContext& context) {
    greg_t* registers = context.machine.gregs;
    const uint64_t pc = registers[REG_RIP];
    if (is_below_frames(thread, address_of(info.si_addr)) && is_in_cache(pc)) {
        // The frames are forgotten. Returns then match none, and the dispatcher follows them.
        registers[REG_RSP] = address_of(thread.bottom);
        return;
    }
    if (info.si_signo == SIGSEGV && tool().mend(address_of(info.si_addr))) return;
    if (info.si_signo == SIGBUS && info.si_code == BUS_ADRALN && is_in_cache(pc) &&
        is_beyond_recovery(pc)) {
        // Some of a tool's code cannot run with the program's alignment check, which then ends.
        registers[REG_EFL] &= ~alignment_check_flag;
        return;
    }
    // If a signal is held already, it goes first, and the fault comes again.
    if (const uint64_t recovery = recovery_from(pc)) {
        if (thread.signals.is_provoking_fault && !thread.has_signal)
            hold(thread, info, context, true);
        registers[REG_RIP] = recovery;
        return;
    }
    if (thread.is_standing_in) {
        thread.is_standing_in = false;
        thread.exit = exit_to_pc;
        registers[REG_RIP] = address_of(routines.dispatch);
    } else if (!is_in_cache(pc) || !leave_block(thread, registers, true)) {
        fail_at(thread, info, pc);
    }
    if (thread.has_signal || thread.exit == exit_for_tool_fault) return;
    hold(thread, info, context, true);
    void*& address = thread.signals.held.info.si_addr;
    if (address_of(address) == pc) address = reinterpret_cast<void*>(thread.pc);
}

}  // namespace

void on_signal(int number, siginfo_t* info, SignalContext* context) {
    greg_t* registers = context->machine.gregs;
    // The kernel leaves the program's alignment check on in a handler.
    if ((registers[REG_EFL] & alignment_check_flag) != 0) {
        __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~alignment_check_flag);
    }
    Thread& thread = running_thread();
    const bool is_from_instruction = (fault_signals & signal_bit(number)) != 0 &&
                                     info->si_code > 0 &&
                                     !(number == SIGBUS && info->si_code == BUS_MCEERR_AO);
    const bool is_after_instruction = number == SIGTRAP || registers[REG_TRAPNO] == overflow_trap;
    if (is_from_instruction && !is_after_instruction) return on_fault(thread, *info, *context);

    if (!thread.has_signal) {
        hold(thread, *info, *context, is_from_instruction);
    } else if (number != SIGTRAP || info->si_code != TRAP_TRACE) {
        thread.signals.postponed = *info;
    }
    if (is_in_cache(registers[REG_RIP])) {
        if (!leave_block(thread, registers, false)) registers[REG_EFL] |= trap_flag;
        return;
    }
    registers[REG_EFL] &= ~trap_flag;
    if (const uint64_t restart = restart_from(registers[REG_RIP])) registers[REG_RIP] = restart;
}

}  // namespace sonde::translator
