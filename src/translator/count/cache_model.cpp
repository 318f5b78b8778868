#include "translator/count/cache_model.h"

#include <algorithm>
#include <bit>

#include "translator/core/routines.h"
#include "translator/count/slow_path.h"

namespace sonde::translator {
namespace {

using wire::Counted;

// The helper's argument has the counter, the size and the kind.
constexpr int size_shift = 23;
constexpr int kind_shift = 30;
constexpr uint32_t largest_access = 64;

struct Level {
    uint64_t tags;  // Each set's line numbers plus 1, the most recent first.
    uint32_t ways;
    uint32_t set_mask;
    uint8_t line_bits;
    // Of a first level: minus the address of each set's most recent line. In the data cache these
    // are a line apart, so that an address needs no shift to find its own.
    uint64_t recent;
    uint8_t recent_bits;

    uint64_t line_bytes() const { return uint64_t{1} << line_bits; }
    uint64_t recent_of(uint64_t line) const { return recent + ((line & set_mask) << recent_bits); }
};

Level instructions;
Level data;
Level last;
uint32_t widest_access;
Code helper;

Level make_level(const wire::CacheGeometry& geometry) {
    const uint32_t sets = geometry.bytes / geometry.line_bytes / geometry.ways;
    return {0, geometry.ways, sets - 1,
            static_cast<uint8_t>(std::countr_zero(geometry.line_bytes))};
}

void place_recent_lines(Level& level, uint8_t bits) {
    level.recent_bits = bits;
    level.recent = add_tool_memory(uint64_t{level.set_mask + 1} << bits);
    if (!fits_32_bits(static_cast<int64_t>(add_tool_memory(0))))
        fail("the first-level caches are too large");
}

[[gnu::always_inline]] inline bool misses_line(Thread& thread, const Level& level, uint64_t line) {
    auto* tags = reinterpret_cast<uint64_t*>(thread.memory(level.tags)) +
                 (line & level.set_mask) * level.ways;
    uint64_t moved = line + 1;
    for (uint32_t way = 0; way < level.ways; ++way) {
        std::swap(moved, tags[way]);
        if (moved == line + 1) return false;
    }
    return true;
}

// An access across two lines is one hit or one miss.
template <bool is_first_level>
[[gnu::always_inline]] inline bool misses(Thread& thread, const Level& level, uint64_t address,
                                          uint32_t size) {
    bool has_missed = false;
    const uint64_t end = (address + size - 1) >> level.line_bits;
    for (uint64_t line = address >> level.line_bits;; line = end) {
        has_missed |= misses_line(thread, level, line);
        if constexpr (is_first_level) {
            *reinterpret_cast<uint64_t*>(thread.memory(level.recent_of(line))) =
                -(line << level.line_bits);
        }
        if (line == end) return has_missed;
    }
}

Counted first_level_miss(AccessKind kind) {
    return Counted{
        static_cast<uint8_t>(static_cast<int>(Counted::i1_misses) + 2 * static_cast<int>(kind))};
}

Counted last_level_miss(AccessKind kind) {
    return Counted{static_cast<uint8_t>(static_cast<int>(first_level_miss(kind)) + 1)};
}

void help_access(Thread& thread, uint32_t argument) {
    simulate_access(thread, AccessKind{static_cast<uint8_t>(argument >> kind_shift)},
                    counting_of(thread).address, argument >> size_shift & (2 * largest_access - 1),
                    argument & no_counter);
}

class CheckWriter {
public:
    CheckWriter(Draft& draft, uint32_t index, BlockCounters& counters)
        : draft_(draft),
          index_(index),
          counters_(counters),
          guard_(draft.live[index].before != 0) {}

    // The line before is still the most recent if the instruction before it ended there.
    void check_fetch() {
        const Instruction& instruction = draft_.instructions[index_];
        const uint64_t first =
            (index_ == 0 ? instruction.address
                         : instruction.address + instructions.line_bytes() - 1) >>
            instructions.line_bits;
        const uint64_t end = (instruction.end() - 1) >> instructions.line_bits;
        if (first > end) return;
        check_lines(instructions, first, end);
        write_miss(AccessKind::fetch, {Reg::none, static_cast<int64_t>(instruction.address)},
                   instruction.size);
    }

    void check_access(const Access& access) {
        const uint32_t size = std::min<uint32_t>(access.size, widest_access);
        const Mem& address = access.address;
        if (address.is_fixed()) {
            const auto start = static_cast<uint64_t>(address.offset);
            check_lines(data, start >> data.line_bits, (start + size - 1) >> data.line_bits);
        } else {
            check_computed(address, size);
        }
        write_miss(access.reads ? AccessKind::read : AccessKind::write, address, size);
    }

private:
    // Half of the address is compared, so two lines a multiple of 4 GB apart count as one here.
    void check_lines(const Level& level, uint64_t first, uint64_t end) {
        guard_.protect();
        for (uint64_t line = first;; line = end) {
            cache.hot.cmp(local(level.recent_of(line)),
                          static_cast<int32_t>(-(line << level.line_bits)), Width::half);
            cache.hot.jump_if(Condition::not_equal, cache.cold.here());
            if (line == end) return;
        }
    }

    void check_computed(const Mem& address, uint32_t size) {
        Assembler& code = cache.hot;
        const Reg spare = draft_.borrowed;
        guard_.protect();
        code.lea(spare, address, Width::half);
        code.bit_and(spare, static_cast<int32_t>(data.set_mask << data.line_bits), Width::half);
        code.mov(spare, local(data.recent, spare));
        if (address.index == Reg::none) {
            code.lea(spare, {address.base, address.offset, spare});
        } else {
            code.lea(spare, {spare, address.offset, address.index, address.scale});
            if (address.base != Reg::none) code.add(spare, address.base);
        }
        code.cmp(spare, static_cast<int32_t>(data.line_bytes() - size));
        code.jump_if(Condition::above, cache.cold.here());
    }

    void write_miss(AccessKind kind, const Mem& address, uint32_t size) {
        Assembler& code = cache.cold;
        if (address.is_fixed()) {
            code.mov(draft_.borrowed, static_cast<uint64_t>(address.offset));
        } else {
            code.lea(draft_.borrowed, address);
        }
        code.mov(counting_slot(offsetof(Counting, address)), draft_.borrowed);
        write_slow_path(draft_.borrowed, helper,
                        add_miss_counters(counters_, index_, kind) | size << size_shift |
                            static_cast<uint32_t>(kind) << kind_shift);
    }

    Draft& draft_;
    uint32_t index_;
    BlockCounters& counters_;
    FlagGuard guard_;
};

}  // namespace

void start_cache_model(Assembler& code) {
    instructions = make_level(settings.i1);
    data = make_level(settings.d1);
    last = make_level(settings.ll);
    widest_access = std::min(
        {largest_access, settings.i1.line_bytes, settings.d1.line_bytes, settings.ll.line_bytes});
    place_recent_lines(instructions, 3);
    place_recent_lines(data, data.line_bits);
    for (Level* level : {&instructions, &data, &last}) {
        level->tags =
            add_tool_memory(uint64_t{level->set_mask + 1} * level->ways * sizeof(uint64_t));
    }
    helper = write_helper_routine(code, help_access);
}

uint32_t add_miss_counters(BlockCounters& counters, uint32_t instruction, AccessKind kind) {
    const uint32_t first = counters.add_event(instruction, first_level_miss(kind));
    counters.add_event(instruction, last_level_miss(kind));
    return first;
}

void write_cache_checks(Draft& draft, uint32_t index, BlockCounters& counters) {
    const Instruction& instruction = draft.instructions[index];
    CheckWriter writer(draft, index, counters);
    writer.check_fetch();
    if (instruction.is_repeated) return;
    for (const Access& access : std::span(instruction.accesses.data(), instruction.access_count)) {
        writer.check_access(access);
    }
}

void simulate_access(Thread& thread, AccessKind kind, uint64_t address, uint32_t size,
                     uint32_t counter) {
    if (!misses<true>(thread, kind == AccessKind::fetch ? instructions : data, address, size))
        return;
    const bool misses_last = misses<false>(thread, last, address, size);
    if (counter == no_counter) return;
    add_events(thread, counter, first_level_miss(kind));
    if (misses_last) add_events(thread, counter + 1, last_level_miss(kind));
}

}  // namespace sonde::translator
