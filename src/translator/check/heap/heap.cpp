#include "translator/check/heap/heap.h"

#include "translator/check/heap/heap_events.h"
#include "translator/check/heap/quarantine.h"
#include "translator/check/shadow/bulk_bytes.h"
#include "translator/check/shadow/hints.h"
#include "translator/check/shadow/values.h"

namespace sonde::translator {

Lock heap_lock;

namespace {

using Word [[gnu::may_alias]] = uint64_t;

constexpr uint64_t least_alignment = 16;
constexpr uint64_t most_cached_bytes = 16 << 10;  // Of each size, by each thread.

struct ChunkCache {
    uint32_t next;
    uint32_t count;
    std::array<ChunkNumber, 30> chunks;
};

struct HeapCache {
    FreedBatch freed;
    std::array<ChunkCache, small_class_count> classes;
};

static_assert(heap_cache_offset + sizeof(HeapCache) <= tool_offset + checking_bytes);

uint8_t generation = BlockRecord::first_generation;

HeapCache& cache_of(Thread& thread) {
    return *reinterpret_cast<HeapCache*>(thread.memory(heap_cache_offset));
}

[[gnu::noinline]] bool refill(ChunkCache& stock, unsigned size_class) {
    const size_t wanted =
        std::min(stock.chunks.size(), most_cached_bytes / bytes_of_class(size_class));
    stock.next = 0;
    {
        const Locked locked(heap_lock);
        stock.count = take_chunks(size_class, {stock.chunks.data(), wanted});
    }
    // They have been in the quarantine, and so in no cache of the CPU.
    for (const ChunkNumber chunk : std::span(stock.chunks.data(), stock.count)) {
        const uint64_t start = address_of_chunk(chunk) + checking.redzone_bytes;
        __builtin_prefetch(reinterpret_cast<void*>(start), 1);
        __builtin_prefetch(hints_at(start), 1);
        __builtin_prefetch(&record_of_chunk(chunk), 1);
        if (tracks_definedness()) __builtin_prefetch(values_at(start), 1);
    }
    return stock.count != 0;
}

// Up to 15 bytes more than the size, which are in the block's redzone.
void fill_small(void* bytes, uint64_t size, uint8_t byte) {
    if (size >= shortest_string_instruction) return fill_bytes(bytes, byte, size);
    const uint64_t word = byte * 0x0101010101010101;
    for (Word* next = static_cast<Word*>(bytes); address_of(next) < address_of(bytes) + size;
         next += 2) {
        next[0] = next[1] = word;
        asm volatile("");  // Or the compiler would call memset.
    }
}

HeapBlock take_small(Thread& thread, const BlockOrder& order, uint64_t bytes, uint64_t alignment,
                     OriginTag origin) {
    const unsigned size_class = class_of(bytes);
    ChunkCache& stock = cache_of(thread).classes[size_class];
    if (stock.next == stock.count && !refill(stock, size_class)) return {};
    const ChunkNumber chunk = stock.chunks[stock.next++];
    const uint64_t address = address_of_chunk(chunk);
    const uint64_t start = round_up(address + checking.redzone_bytes, alignment);
    BlockRecord& record = record_of_chunk(chunk);
    record.size = static_cast<uint16_t>(order.size);
    record.offset = static_cast<uint16_t>(start - address);
    fill_block_hints(start, order.size, 0);
    // An earlier block's pointers would hide leaks.
    fill_small(reinterpret_cast<void*>(start), order.size, 0);
    if (tracks_definedness()) {
        fill_small(values_at(start), order.size, order.is_zeroed ? 0 : 0xff);
        if (checking.tracks_origins && !order.is_zeroed) set_tags(start, order.size, origin);
    }
    return {&record, start};
}

[[gnu::noinline]] void quarantine_run(Run& run) {
    close_run(run);
    FreedBatch alone{.run = &run, .bytes = run.size};
    quarantine(alone);
}

template <class Visit>
void for_each_live_block(Visit visit) {
    for (uint64_t number = 0; number < span_count; ++number) {
        const Span& span = spans[number];
        uint64_t address = heap_start + (number << span_bits);
        for (const BlockRecord& record : std::span(span.records, span.chunk_count)) {
            if (record.state > BlockRecord::freed)
                visit(address + record.offset, record.size, record);
            address += span.chunk_bytes;
        }
    }
    for (const Run& run : all_runs()) {
        if (run.record.state > BlockRecord::freed) visit(run.start, run.size, run.record);
    }
}

}  // namespace

void start_heap() {
    checking.redzone_bytes =
        round_up(std::max<uint64_t>(checking.redzone_bytes, 1), least_alignment);
    checking.alignment = std::max<uint32_t>(std::bit_ceil(checking.alignment), least_alignment);
    start_spans();
    start_runs();
}

uint64_t allocate_block(Thread& thread, const BlockOrder& order, wire::StackNumber stack) {
    const uint64_t alignment = std::max<uint64_t>(order.alignment, checking.alignment);
    const OriginTag origin = tag_of({wire::Origin::Kind::heap, stack});
    // The larger a block, the further its overruns tend to go.
    const uint64_t bytes = order.size + 2 * checking.redzone_bytes + (order.size > 128 ? 32 : 0) +
                           alignment - least_alignment;
    HeapBlock block;
    if (std::max({order.size, alignment, bytes}) <= largest_chunk) {
        block = take_small(thread, order, bytes, alignment, origin);
    } else if (Run* run = take_run(order.size, alignment, order.is_zeroed, origin)) {
        block = {&run->record, run->start};
    }
    if (block.record == nullptr) return 0;
    if (checking.malloc_fill >= 0 && !order.is_zeroed) {
        fill_bytes(reinterpret_cast<void*>(block.start), checking.malloc_fill, order.size);
    }
    BlockRecord& record = *block.record;
    record.allocated_by = stack;
    record.freed_by = 0;
    record.family = order.family;
    record.alignment_bits = std::bit_width(order.alignment);
    record.state = generation;
    return block.start;
}

bool free_block(Thread& thread, const HeapBlock& block, wire::StackNumber stack) {
    BlockRecord& record = *block.record;
    if (record.state != generation && block.is_live()) note_inherited_free(thread);
    if (thread.is_alone()) {
        record.state = BlockRecord::freed;
    } else if (__atomic_exchange_n(&record.state, BlockRecord::freed, __ATOMIC_RELAXED) ==
               BlockRecord::freed) {
        return false;
    }
    record.freed_by = stack;
    if (checking.free_fill >= 0) {
        fill_bytes(reinterpret_cast<void*>(block.start), checking.free_fill, block.size);
    }
    if (has_bans) lift_bans(block.start, block.size);
    FreedBatch& batch = cache_of(thread).freed;
    if (block.run != nullptr) {
        quarantine_run(*block.run);
        return true;
    }
    fill_block_hints(block.start, block.size, 0xffff);
    batch.chunks[batch.count++] = block.chunk;
    batch.bytes += std::max(block.size, least_alignment);
    if (batch.count == batch.chunks.size() || batch.bytes > checking.quarantine_bytes / 64) {
        quarantine(batch);
    }
    return true;
}

void leave_heap(Thread& thread) {
    HeapCache& own = cache_of(thread);
    if (own.freed.count != 0) quarantine(own.freed);
    const Locked locked(heap_lock);
    for (ChunkCache& stock : own.classes) {
        while (stock.next < stock.count) give_back_chunk(stock.chunks[stock.next++]);
    }
}

void inherit_heap() {
    generation = generation == UINT8_MAX ? BlockRecord::first_generation : generation + 1;
}

size_t count_live_blocks() {
    size_t count = 0;
    for_each_live_block([&](uint64_t, uint64_t, const BlockRecord&) { ++count; });
    return count;
}

void list_live_blocks(Table<wire::LiveBlock>& blocks) {
    for_each_live_block([&](uint64_t start, uint64_t size, const BlockRecord& record) {
        blocks.add({start, size, record.allocated_by, record.family, record.state != generation});
    });
}

}  // namespace sonde::translator
