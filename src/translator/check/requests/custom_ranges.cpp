#include "translator/check/requests/custom_ranges.h"

#include <algorithm>

#include "translator/check/requests/custom_blocks.h"
#include "translator/check/stacks.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

struct NamedRange {
    uint64_t start;  // Of one that was discarded: the next such handle, plus 1.
    uint64_t size;   // 0 once it has been discarded.
    wire::StackNumber stack;
    decltype(wire::Whereabouts::name) name;
};

constexpr size_t most_named_ranges = 1 << 20;
constexpr size_t most_muted_bounds = 1 << 16;

Table<NamedRange> named_ranges;
uint64_t last_discarded;  // Its handle, plus 1.

// In order. Each starts a muted range or ends one, in turn.
Table<uint64_t> muted_bounds;
std::atomic<bool> has_muted_ranges;

size_t bounds_up_to(uint64_t address) {
    return std::upper_bound(muted_bounds.begin(), muted_bounds.end(), address) -
           muted_bounds.begin();
}

}  // namespace

uint64_t name_range(Thread& thread, uint64_t start, uint64_t size, uint64_t name) {
    NamedRange range{start, size, current_stack(thread)};
    read_program_text(name, range.name);
    const Locked locked(custom_blocks_lock);
    if (last_discarded != 0) {
        const uint64_t handle = last_discarded - 1;
        last_discarded = named_ranges[handle].start;
        named_ranges[handle] = range;
        return handle;
    }
    if (named_ranges.begin() == nullptr) named_ranges.reserve_items(most_named_ranges);
    if (named_ranges.room() == 0) return UINT64_MAX;
    named_ranges.add(range);
    return named_ranges.size() - 1;
}

bool discard_named_range(uint64_t handle) {
    const Locked locked(custom_blocks_lock);
    if (handle >= named_ranges.size() || named_ranges[handle].size == 0) return false;
    named_ranges[handle] = {last_discarded};
    last_discarded = handle + 1;
    return true;
}

bool find_named_range(uint64_t address, wire::Whereabouts& whereabouts) {
    const Locked locked(custom_blocks_lock);
    const NamedRange* smallest = nullptr;
    for (const NamedRange& range : named_ranges) {
        if (address - range.start >= range.size) continue;
        if (smallest == nullptr || range.size < smallest->size) smallest = &range;
    }
    if (smallest == nullptr) return false;
    whereabouts = {.kind = wire::Whereabouts::Kind::named_block,
                   .family = wire::Family::custom,
                   .start = smallest->start,
                   .size = smallest->size,
                   .allocated = smallest->stack,
                   .name = smallest->name};
    return true;
}

bool set_range_muted(uint64_t start, uint64_t size, bool is_muted) {
    if (size == 0) return true;
    const uint64_t end = start + std::min(size, ~start);
    const Locked locked(custom_blocks_lock);
    if (muted_bounds.begin() == nullptr) muted_bounds.reserve_items(most_muted_bounds);
    const size_t first = start == 0 ? 0 : bounds_up_to(start - 1);
    const size_t last = bounds_up_to(end);
    std::array<uint64_t, 2> added{};
    size_t count = 0;
    if ((first % 2 == 1) != is_muted) added[count++] = start;
    if ((last % 2 == 1) != is_muted) added[count++] = end;
    if (count > muted_bounds.room() + (last - first)) return false;
    muted_bounds.replace(first, last - first, {added.data(), count});
    has_muted_ranges = muted_bounds.size() != 0;
    return true;
}

bool is_muted_address(uint64_t address) {
    if (!has_muted_ranges.load(std::memory_order_relaxed)) return false;
    const Locked locked(custom_blocks_lock);
    return bounds_up_to(address) % 2 == 1;
}

}  // namespace sonde::translator
