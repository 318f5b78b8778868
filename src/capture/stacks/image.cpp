#include "capture/stacks/image.h"

#include <cerrno>

#include "capture/process/tracing.h"
#include "unwind/cursor.h"

namespace sonde::capture::stacks {
namespace {

// Enough for an 8 MB stack that has overflowed.
constexpr size_t most_frames = size_t{1} << 19;

// After a call through a bad pointer, the return address is on top of the stack.
unwind::FrameRow row_at_entry() {
    unwind::FrameRow row{.kind = unwind::FrameRow::Kind::described};
    row.cfa = {unwind::Location::Kind::in_register, unwind::sp_register, 8};
    row.registers[unwind::pc_register] = {unwind::Location::Kind::at_offset, 0, -8};
    return row;
}

}  // namespace

Code read_code(pid_t tid, std::span<const MapEntry> maps, ModuleCatalog& catalog) {
    return {read_address_space(tid, maps, catalog), find_loaded_modules(tid, maps, catalog)};
}

void ThreadImage::take_registers(const user_regs_struct& values) {
    registers = unwind_registers(values);
    thread_pointer = values.fs_base;
    const auto result = static_cast<long>(values.rax);
    if (result != -EINTR && !is_restart_code(result)) return;
    unfinished_call = {static_cast<long>(values.orig_rax),
                       {values.rdi, values.rsi, values.rdx, values.r10}};
}

std::vector<Frame> walk_frames(const unwind::Registers& registers, unwind::Memory& memory,
                               const Code& code, ModuleCatalog& catalog) {
    std::vector<Frame> frames;
    unwind::Cursor cursor(registers);
    unwind::Step step = unwind::Step::caller;
    unwind::FrameRow row;
    for (uint64_t row_pc = 0; step == unwind::Step::caller && frames.size() < most_frames;) {
        const uint64_t pc = cursor.pc();
        const std::optional<Place> place = code.places.find(pc);
        const LoadedModule* module = module_at(code.modules, pc);
        Frame frame{place.value_or(Place{&catalog.anonymous(), pc}),
                    {.registers = cursor.registers(),
                     .load_bias = module != nullptr ? module->bias : 0,
                     .is_caller = pc != cursor.registers().pc()}};
        if (std::exchange(row_pc, pc) != pc || frames.empty()) {
            row = place || frame.state.is_caller ? frame_row_at(frame.place) : row_at_entry();
        }
        if (row.kind == unwind::FrameRow::Kind::planted && !frames.empty()) return frames;
        step = cursor.step(row, memory);
        if (step == unwind::Step::caller) frame.state.cfa = cursor.sp();
        frames.push_back(frame);
    }
    if (step != unwind::Step::end) frames.push_back({{&catalog.truncated()}});
    return frames;
}

}  // namespace sonde::capture::stacks
