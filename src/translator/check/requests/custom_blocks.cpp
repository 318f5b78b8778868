#include "translator/check/requests/custom_blocks.h"

#include <algorithm>

#include "translator/check/heap/heap.h"
#include "translator/check/heap/heap_events.h"
#include "translator/check/requests/custom_index.h"
#include "translator/check/requests/custom_ranges.h"
#include "translator/check/requests/custom_store.h"

namespace sonde::translator {

Lock custom_blocks_lock;

namespace {

// What a report needs of a block, live or freed.
struct Sighting {
    uint64_t start;
    uint64_t size;
    uint64_t serial;
    uint32_t redzone;
    wire::StackNumber allocated;
    wire::StackNumber freed;
    wire::StackNumber host;  // Of a freed one. When it changes, the heap has reused the memory.

    uint64_t distance_to(uint64_t address) const {
        if (address < start) return start - address;
        return address - start < size ? 0 : address - start - size + 1;
    }
};

constexpr size_t most_remembered = 1 << 16;

AddressIndex<CustomBlock> live_blocks;
Sighting* freed_blocks;  // A ring.
uint64_t freed_count;
uint64_t last_serial;
uint64_t last_inherited;

// Where the heap block that holds the address was allocated, or 0.
wire::StackNumber host_of(uint64_t address) {
    const HeapBlock host = find_heap_block(address);
    return host.is_known() ? host.record->allocated_by : 0;
}

Sighting sighting_of(const CustomBlock& block) {
    return {block.start, block.size, block.serial, block.redzone, block.stack};
}

bool is_near(const Sighting& block, uint64_t address) {
    return block.distance_to(address) <= std::max(block.redzone, checking.redzone_bytes);
}

// The nearest block wins, and then the innermost. No block has the serial 0.
void keep_better(Sighting& best, const Sighting& other, uint64_t address) {
    const uint64_t distance = other.distance_to(address);
    const uint64_t best_distance = best.serial == 0 ? UINT64_MAX : best.distance_to(address);
    if (distance < best_distance || (distance == best_distance && other.serial > best.serial)) {
        best = other;
    }
}

bool is_replaced_by(const Sighting& freed, const Sighting& live) {
    return live.serial > freed.serial && live.start - live.redzone < freed.start + freed.size &&
           freed.start < live.start + live.size + live.redzone;
}

void note_free(Thread& thread, const CustomBlock& block, wire::StackNumber stack) {
    note_heap_event(thread, {.freed = block.start,
                             .freed_size = block.size,
                             .freed_stack = block.stack,
                             .stack = stack});
    if (block.serial <= last_inherited) note_inherited_free(thread);
}

}  // namespace

CustomBlock* custom_block_at(const CustomPool& pool, uint64_t start) {
    CustomBlock* newest = nullptr;
    live_blocks.for_each_at(start, [&](CustomBlock& block) {
        if (block.pool == &pool && (newest == nullptr || block.serial > newest->serial)) {
            newest = &block;
        }
    });
    return newest;
}

void store_custom_block(Thread& thread, CustomPool& pool, uint64_t start, uint64_t size,
                        uint64_t redzone, wire::StackNumber stack) {
    CustomBlock& block = live_blocks.add({.start = start,
                                          .size = size,
                                          .serial = ++last_serial,
                                          .stack = stack,
                                          .redzone = static_cast<uint32_t>(redzone),
                                          .pool = &pool,
                                          .older = pool.newest});
    if (pool.newest != nullptr) pool.newest->newer = &block;
    pool.newest = &block;
    ++pool.block_count;
    pool.start_bits |= start;
    note_heap_event(thread, {.allocated = start, .size = size, .stack = stack});
}

void change_custom_block(Thread& thread, CustomBlock& block, uint64_t start, uint64_t size,
                         wire::StackNumber stack) {
    // Massif sees a free and an allocation here. Memcheck's totals count neither.
    if (profiles_heap()) {
        note_free(thread, block, stack);
        note_heap_event(thread, {.allocated = start, .size = size, .stack = stack});
    }
    live_blocks.move(block, start);
    block.size = size;
    block.stack = stack;
    block.pool->start_bits |= start;
}

void retire_custom_block(Thread& thread, CustomBlock& block, wire::StackNumber stack) {
    note_free(thread, block, stack);
    if (freed_blocks == nullptr) {
        freed_blocks = static_cast<Sighting*>(reserve(most_remembered * sizeof(Sighting)));
    }
    Sighting& remembered = freed_blocks[freed_count++ % most_remembered];
    remembered = sighting_of(block);
    remembered.freed = stack;
    remembered.host = host_of(block.start);
    (block.newer != nullptr ? block.newer->older : block.pool->newest) = block.older;
    if (block.older != nullptr) block.older->newer = block.newer;
    --block.pool->block_count;
    live_blocks.remove(block);
}

bool find_custom_block(uint64_t address, wire::Whereabouts& whereabouts) {
    if (find_named_range(address, whereabouts)) return true;
    const Locked locked(custom_blocks_lock);
    Sighting live{};
    live_blocks.for_each([&](const CustomBlock& block) {
        const Sighting seen = sighting_of(block);
        if (is_near(seen, address)) keep_better(live, seen, address);
    });
    Sighting best = live;
    for (const Sighting& freed : std::span(freed_blocks, std::min(freed_count, most_remembered))) {
        if (is_near(freed, address) && !is_replaced_by(freed, live) &&
            freed.host == host_of(freed.start)) {
            keep_better(best, freed, address);
        }
    }
    if (best.serial == 0) return false;
    using Kind = wire::Whereabouts::Kind;
    whereabouts = {.kind = best.serial == live.serial ? Kind::live_block : Kind::freed_block,
                   .family = wire::Family::custom,
                   .start = best.start,
                   .size = best.size,
                   .allocated = best.allocated,
                   .freed = best.freed};
    return true;
}

size_t count_custom_blocks() { return live_blocks.size(); }

void list_custom_blocks(Table<wire::LiveBlock>& blocks) {
    live_blocks.for_each([&](const CustomBlock& block) {
        blocks.add({block.start, block.size, block.stack, wire::Family::custom,
                    block.serial <= last_inherited});
    });
}

void inherit_custom_blocks() { last_inherited = last_serial; }

}  // namespace sonde::translator
