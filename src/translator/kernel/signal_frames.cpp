#include "translator/kernel/signal_frames.h"

#include "translator/core/tool.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

using enum Reg;

struct SignalFrame {
    uint64_t return_address;
    SignalContext context;
    siginfo_t info;
};

struct alignas(64) XsaveStart {
    std::array<std::byte, 24> x87_control;
    uint32_t mxcsr;
    std::array<std::byte, vector_extent_offset - 28> registers;
    VectorExtent extent;
    std::array<uint64_t, 8>
        header;  // Its first word says which parts are not in their first state.
};

struct XsaveArea {
    XsaveStart start;
    std::array<std::byte, 16 << 10> rest;
};

// The trap flag is the translator's.
constexpr uint64_t restorable_flags = all_flags | direction_flag | alignment_check_flag;
constexpr uint64_t legacy_features = 3;  // x87 and SSE.
constexpr uint64_t protection_keys = 1 << 9;
constexpr XsaveStart first_vectors{.mxcsr = 0x1f80};

void reset_vectors(uint64_t features) {
    // XRSTOR may touch the whole area, also where it loads nothing from it.
    XsaveArea area;
    area.start = first_vectors;
    restore_vectors_guarded(&area, features & ~protection_keys);
}

bool restore_vectors(uint64_t address, uint64_t usual_features) {
    if (address == 0) {
        reset_vectors(usual_features);
        return true;
    }
    XsaveArea area;
    if (!copy_guarded(&area, reinterpret_cast<void*>(address), offsetof(XsaveStart, header)))
        return false;
    const VectorExtent& extent = area.start.extent;
    if (extent.magic == FP_XSTATE_MAGIC1) {
        return restore_vectors_guarded(reinterpret_cast<void*>(address), extent.features);
    }
    area.start.header = {legacy_features};
    return restore_vectors_guarded(&area, (usual_features & ~protection_keys) | legacy_features);
}

}  // namespace

bool save_vectors(const VectorExtent& extent, uint64_t address) {
    XsaveArea area;
    if (extent.magic != FP_XSTATE_MAGIC1 || extent.bytes_with_trailer > sizeof area) {
        fail("the translator cannot deliver signals on this CPU: it needs XSAVE");
    }
    std::memset(&area, 0, extent.bytes_with_trailer);
    asm volatile("xsave64 %0"
                 : "+m"(area)
                 : "a"(static_cast<uint32_t>(extent.features)),
                   "d"(static_cast<uint32_t>(extent.features >> 32)));
    area.start.extent = extent;
    area.start.header[0] |= legacy_features;  // So that a handler's changes to them count.
    const uint32_t trailer = FP_XSTATE_MAGIC2;
    std::memcpy(reinterpret_cast<std::byte*>(&area) + extent.bytes, &trailer, sizeof trailer);
    return copy_guarded(reinterpret_cast<void*>(address), &area, extent.bytes_with_trailer);
}

SignalContext describe_context(Thread& thread) {
    const HeldSignal& held = thread.signals.held;
    SignalContext context{held.context_flags, 0, thread.signals.alternate_stack, {}, held.mask};
    greg_t* registers = context.machine.gregs;
    for (size_t number = 0; number < thread.registers.size(); ++number) {
        registers[place_in_context[number]] = thread.registers[number];
    }
    registers[REG_RIP] = thread.pc;
    registers[REG_EFL] =
        thread.flags | (held.is_fault && held.info.si_signo != SIGTRAP ? resume_flag : 0);
    registers[REG_CSGSFS] = held.segments;
    registers[REG_ERR] = held.error;
    registers[REG_TRAPNO] = held.trap;
    registers[REG_OLDMASK] = held.mask;
    registers[REG_CR2] = held.fault_address;
    return context;
}

bool push_signal_frame(Thread& thread, const SignalAction& action) {
    const HeldSignal& held = thread.signals.held;
    stack_t& alternate = thread.signals.alternate_stack;
    uint64_t top = thread[rsp] - red_zone_bytes;
    bool uses_alternate = is_on_alternate_stack(thread, thread[rsp]);
    if ((action.flags & SA_ONSTACK) != 0 && alternate.ss_size != 0 &&
        !is_on_alternate_stack(thread, top)) {
        top = address_of(alternate.ss_sp) + alternate.ss_size;
        uses_alternate = true;
    }
    const uint64_t vectors = round_down(top - held.vectors.bytes_with_trailer, 64);
    const uint64_t address = round_down(vectors - sizeof(SignalFrame), 16) - 8;
    if (uses_alternate && address <= address_of(alternate.ss_sp)) return false;

    SignalFrame frame{action.restorer, describe_context(thread), held.info};
    frame.context.machine.fpregs = reinterpret_cast<fpregset_t>(vectors);
    if (!save_vectors(held.vectors, vectors) || !write_program(address, frame)) return false;
    reset_vectors(held.vectors.features);
    if ((alternate.ss_flags & stack_disarms_itself) != 0) alternate = {nullptr, SS_DISABLE, 0};
    thread.pc = action.handler;
    thread.flags &= ~direction_flag;
    thread[rsp] = address;
    thread[rdi] = held.info.si_signo;
    thread[rsi] = address + offsetof(SignalFrame, info);
    thread[rdx] = address + offsetof(SignalFrame, context);
    thread[rax] = 0;
    tool().after_signal_frame(thread, top, thread[rdx], vectors);
    return true;
}

bool pop_signal_frame(Thread& thread, SignalSet& mask) {
    SignalContext context;
    if (!read_program(thread[rsp], context) ||
        !restore_vectors(address_of(context.machine.fpregs),
                         thread.signals.held.vectors.features)) {
        return false;
    }
    const greg_t* registers = context.machine.gregs;
    tool().after_signal_return(thread, thread[rsp], address_of(context.machine.fpregs));
    for (size_t number = 0; number < thread.registers.size(); ++number) {
        thread.registers[number] = registers[place_in_context[number]];
    }
    thread.pc = registers[REG_RIP];
    thread.flags = (thread.flags & ~restorable_flags) | (registers[REG_EFL] & restorable_flags);
    set_alternate_stack(thread, context.stack, thread[rsp]);
    mask = context.mask;
    return true;
}

}  // namespace sonde::translator
