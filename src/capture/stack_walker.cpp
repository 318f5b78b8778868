#include "capture/stack_walker.h"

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
        const unwind::FrameRow& row = row_at(place);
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
