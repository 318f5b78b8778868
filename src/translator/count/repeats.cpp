#include "translator/count/repeats.h"

#include <algorithm>

#include "translator/count/cache_model.h"
#include "translator/count/slow_path.h"

namespace sonde::translator {
namespace {

using enum Reg;
using wire::Counted;

// The description has the first counter, and these bits.
constexpr uint32_t reads_source = 1 << 23;
constexpr uint32_t reads_target = 1 << 24;
constexpr uint32_t writes_target = 1 << 25;
constexpr uint32_t has_short_count = 1 << 26;

// With --cache the first counter is followed by the reads, their two misses, and the same for
// writes.
constexpr uint32_t counters_per_kind = 3;

Code helper;

struct Stream {
    AccessKind kind;
    uint64_t address;
    int64_t step;
    uint32_t counter;
};

void write_saving(size_t offset) {
    cache.hot.mov(counting_slot(offset + offsetof(RepeatState, count)), rcx);
    if (!settings.simulates_caches) return;
    cache.hot.mov(counting_slot(offset + offsetof(RepeatState, source)), rsi);
    cache.hot.mov(counting_slot(offset + offsetof(RepeatState, target)), rdi);
}

// Iterations that stay in the lines of the one before change nothing, and are skipped.
void simulate_streams(Thread& thread, std::span<Stream> streams, uint64_t iterations) {
    const uint64_t line = settings.d1.line_bytes;
    while (iterations > 0) {
        uint64_t run = settings.d1.ways >= streams.size() ? iterations : 1;
        for (const Stream& stream : streams) {
            const uint64_t size = std::clamp<uint64_t>(std::max(stream.step, -stream.step), 1, 8);
            simulate_access(thread, stream.kind, stream.address, size, stream.counter);
            const uint64_t within = stream.address % line;
            run = std::min(run, stream.step > 0 ? std::max<uint64_t>((line - within) / size, 1)
                                                : within / size + 1);
        }
        for (Stream& stream : streams) stream.address += run * stream.step;
        iterations -= run;
    }
}

void count_iterations(Thread& thread, uint32_t /*argument*/) {
    const Counting& state = counting_of(thread);
    const uint32_t description = state.repeat_description;
    const uint64_t mask = (description & has_short_count) != 0 ? UINT32_MAX : UINT64_MAX;
    const uint64_t iterations = (state.repeat_start.count - state.repeat_end.count) & mask;
    const uint32_t first = description & no_counter;
    if (iterations == 0) return;
    if (first != no_counter) add_events(thread, first, Counted::instructions, iterations);
    if (!settings.simulates_caches) return;

    std::array<Stream, 2> streams;
    size_t count = 0;
    const auto add = [&](uint32_t bit, uint64_t RepeatState::*pointer) {
        if ((description & bit) == 0) return;
        const bool writes = bit == writes_target;
        const uint32_t counter = first + 1 + (writes ? counters_per_kind : 0);
        if (first != no_counter)
            add_events(thread, counter, writes ? Counted::writes : Counted::reads, iterations);
        const uint64_t start = state.repeat_start.*pointer;
        streams[count++] = {writes ? AccessKind::write : AccessKind::read, start,
                            static_cast<int64_t>(state.repeat_end.*pointer - start) /
                                static_cast<int64_t>(iterations),
                            first == no_counter ? no_counter : counter + 1};
    };
    add(reads_source, &RepeatState::source);
    add(reads_target, &RepeatState::target);
    add(writes_target, &RepeatState::target);
    simulate_streams(thread, {streams.data(), count}, iterations);
}

}  // namespace

void start_repeats(Assembler& code) { helper = write_helper_routine(code, count_iterations); }

void write_before_repeat(Draft& draft, uint32_t index, BlockCounters& counters) {
    const Instruction& instruction = draft.instructions[index];
    uint32_t description = counters.add_event(index, Counted::instructions);
    if (instruction.decoded.address_width == 32) description |= has_short_count;
    if (settings.simulates_caches) {
        counters.add_event(index, Counted::reads);
        add_miss_counters(counters, index, AccessKind::read);
        counters.add_event(index, Counted::writes);
        add_miss_counters(counters, index, AccessKind::write);
        for (const Access& access : instruction.all_accesses()) {
            description |= access.address.base == rsi ? reads_source
                           : access.writes            ? writes_target
                                                      : reads_target;
        }
    }
    cache.hot.mov(counting_slot(offsetof(Counting, repeat_description)),
                  static_cast<int32_t>(description), Width::half);
    write_saving(offsetof(Counting, repeat_start));
}

void write_after_repeat(Draft& draft, uint32_t index) {
    Assembler& code = cache.hot;
    write_saving(offsetof(Counting, repeat_end));
    FlagGuard guard(draft, draft.live[index].at_next);
    guard.protect();
    code.mov(slot::of(rsp), rsp);
    code.mov(rsp, slot::top);
    code.push(0);
    code.call(helper);
    code.mov(rsp, slot::of(rsp));
}

void count_cut_repeat(Thread& thread) {
    counting_of(thread).repeat_end = {thread[rcx], thread[rsi], thread[rdi]};
    count_iterations(thread, 0);
}

}  // namespace sonde::translator
