#include "capture/stack_walker.h"

#include <algorithm>

#include "symbols/elf_image.h"
#include "unwind/cursor.h"

namespace sonde::capture {
namespace {

// Signal frames need not rise, so a damaged stack could go round for ever.
constexpr size_t most_frames = size_t{1} << 19;
constexpr size_t most_rows = size_t{1} << 17;

void learn_or_guess_bp(unwind::Cursor& cursor, StackWalker::FrameSize& size) {
    if (const auto bp = cursor.registers().get(unwind::bp_register)) {
        const bool agrees =
            size.sightings == 0 || (size.sightings > 0 && size.bytes == *bp - cursor.sp());
        size = {*bp - cursor.sp(), agrees ? std::min(size.sightings + 1, 2) : -1};
    } else if (size.sightings == 2) {
        cursor.assume(unwind::bp_register, cursor.sp() + size.bytes);
    }
}

// glibc's clone and clone3 end their unwind records before the system call, since the child returns
// from it on another stack. The code from there is: syscall; test rax, rax; jl; je; ret.
bool is_in_tail_of_clone(Place place) {
    if (!place.module->file) return false;
    const unwind::Region file = place.module->file->image().bytes();
    const std::string_view bytes(reinterpret_cast<const char*>(file.data), file.size);
    return std::ranges::any_of(std::array<uint64_t, 5>{0, 2, 5, 7, 9}, [&](uint64_t back) {
        if (place.offset - back >= bytes.size()) return false;
        const std::string_view code = bytes.substr(place.offset - back, 10);
        return code.starts_with("\x0f\x05\x48\x85\xc0\x7c") && code.ends_with("\x74\x01\xc3");
    });
}

const unwind::FrameRow& row_in_tail_of_clone(const unwind::Registers& registers) {
    using unwind::FrameRow;
    using Kind = unwind::Location::Kind;
    static constexpr FrameRow in_child{.kind = FrameRow::Kind::first};
    static constexpr FrameRow in_parent = [] {
        FrameRow row{.kind = FrameRow::Kind::described,
                     .cfa = {Kind::in_register, unwind::sp_register, 8}};
        row.registers[unwind::pc_register] = {.kind = Kind::at_offset, .value = -8};
        return row;
    }();
    constexpr unsigned rax = 0;
    return registers.get(rax) == 0U ? in_child : in_parent;
}

}  // namespace

StackWalker::Walk StackWalker::walk(const unwind::Registers& registers, unwind::Memory& memory,
                                    const AddressSpace& code) {
    return intern(find_places(registers, memory, code, nullptr));
}

std::optional<StackWalker::Walk> StackWalker::try_walk(const unwind::Registers& registers,
                                                       unwind::Memory& memory,
                                                       const AddressSpace& code,
                                                       FrameSizes& sizes) {
    const Walk walk = find_places(registers, memory, code, &sizes);
    if (walk.is_cut && !registers.get(unwind::bp_register)) return std::nullopt;
    return intern(walk);
}

StackWalker::Walk StackWalker::find_places(const unwind::Registers& registers,
                                           unwind::Memory& memory, const AddressSpace& code,
                                           FrameSizes* sizes) {
    places_.clear();
    unwind::Cursor cursor(registers);
    unwind::Step step = unwind::Step::caller;
    size_t agent_frames = 0;
    while (step == unwind::Step::caller && places_.size() < most_frames) {
        const Place place =
            code.find(cursor.pc()).value_or(Place{&catalog_.anonymous(), cursor.pc()});
        const unwind::FrameRow& listed = row_at(place);
        const bool is_cloning = places_.empty() &&
                                listed.kind == unwind::FrameRow::Kind::undescribed &&
                                is_in_tail_of_clone(place);
        const unwind::FrameRow& row = is_cloning ? row_in_tail_of_clone(registers) : listed;
        if (place.module->is_agent) {
            // One frame of the agent's is a wrapper that is running the real function.
            if (places_.empty() || ++agent_frames > 1) return {.is_in_agent = true};
        } else if (row.kind != unwind::FrameRow::Kind::planted || places_.empty()) {
            places_.push_back(place);
        }
        if (sizes != nullptr && row.cfa.kind == unwind::Location::Kind::in_register &&
            row.cfa.base == unwind::bp_register) {
            learn_or_guess_bp(cursor, (*sizes)[{place.module, place.offset}]);
        }
        step = cursor.step(row, memory);
    }
    return {.is_cut = step != unwind::Step::end};
}

StackWalker::Walk StackWalker::intern(Walk walk) {
    if (walk.is_in_agent) return walk;
    if (walk.is_cut) places_.push_back({&catalog_.truncated()});
    for (auto place = places_.rbegin(); place != places_.rend(); ++place) {
        walk.stack = journal_.stack(walk.stack, journal_.frame(*place));
    }
    return walk;
}

const unwind::FrameRow& StackWalker::row_at(Place place) {
    static constexpr unwind::FrameRow undescribed;
    if (!place.module->file) return undescribed;
    if (rows_.size() >= most_rows) rows_.clear();
    const auto [entry, is_new] = rows_.try_emplace({place.module, place.offset});
    if (is_new) entry->second = frame_row_at(place);
    return entry->second;
}

}  // namespace sonde::capture
