#include "translator/check/whereabouts.h"

#include "translator/check/heap/heap.h"
#include "translator/check/requests/custom_blocks.h"
#include "translator/check/shadow/program_stacks.h"

namespace sonde::translator {
namespace {

using Kind = wire::Whereabouts::Kind;

constexpr uint64_t furthest_neighbour = 64 << 10;

// Next to a live block, a freed one is a less likely target than its distance says.
uint64_t distance_to(const HeapBlock& block, uint64_t address) {
    if (!block.is_known()) return UINT64_MAX;
    if (address - block.start < block.size) return 0;
    const uint64_t gap =
        address < block.start ? block.start - address : address - block.start - block.size + 1;
    return block.is_live() ? gap : gap + 2 * checking.redzone_bytes;
}

HeapBlock find_nearest_block(uint64_t address) {
    HeapBlock nearest;
    const auto consider = [&](uint64_t probe) {
        const HeapBlock block = find_heap_block(probe);
        if (distance_to(block, address) < distance_to(nearest, address)) nearest = block;
    };
    consider(address);
    for (uint64_t reach = 16; reach < std::min(distance_to(nearest, address), furthest_neighbour);
         reach += 16) {
        consider(address - reach);
        consider(address + reach);
    }
    return nearest;
}

}  // namespace

wire::Whereabouts find_whereabouts(Thread& thread, uint64_t address) {
    wire::Whereabouts found{};
    if (find_custom_block(address, found)) return found;
    const wire::AddressRange stack = running_stack(thread);
    if (address >= stack.start && address < stack.end) {
        return {.kind = Kind::stack, .tid = checking_of(thread).tid, .start = thread[Reg::rsp]};
    }
    if (const HeapBlock block = is_in_heap(address) ? find_nearest_block(address) : HeapBlock();
        block.record != nullptr) {
        return {block.is_live() ? Kind::live_block : Kind::freed_block,
                block.record->family,
                0,
                block.start,
                block.size,
                block.record->allocated_by,
                block.record->freed_by};
    }
    if (const int32_t owner = owner_of_stack(address)) return {.kind = Kind::stack, .tid = owner};
    return {};
}

}  // namespace sonde::translator
