#include "translator/check/heap/small_spans.h"

#include <sys/mman.h>

#include "translator/check/shadow/bulk_bytes.h"
#include "translator/check/shadow/hints.h"

namespace sonde::translator {
namespace {

constexpr uint64_t span_bytes = uint64_t{1} << span_bits;
constexpr uint64_t small_pages_bytes = 2 << 20;  // A small program's heap stays small.

// The part of a span that only the lock's holder needs.
struct Stock {
    Stock* next;
    Stock* previous;
    uint16_t free_count;
    uint8_t size_class;
    uint8_t first_word;  // Those before it are 0.
    std::array<uint64_t, (1 << chunk_bits) / 64> free_chunks;
};

// A span that is freed into joins at the end, so it has time to empty.
struct Queue {
    Stock* first;
    Stock* last;

    void add(Stock& stock) {
        stock.next = nullptr;
        stock.previous = last;
        (last != nullptr ? last->next : first) = &stock;
        last = &stock;
    }

    void remove(const Stock& stock) {
        (stock.previous != nullptr ? stock.previous->next : first) = stock.next;
        (stock.next != nullptr ? stock.next->previous : last) = stock.previous;
    }
};

Stock* stocks;
std::array<Queue, small_class_count> partial_spans;
Queue empty_spans;
Pool records;

// Its chunks are all out of bounds already.
void divide(Stock& stock, unsigned size_class) {
    Span& span = spans[&stock - stocks];
    const uint64_t bytes = bytes_of_class(size_class);
    const auto count = static_cast<uint16_t>(span_bytes / bytes);
    if (span.chunk_bytes != bytes) {
        if (span.records != nullptr)
            records.free(span.records, span.chunk_count * sizeof(BlockRecord));
        void* fresh = records.allocate(count * sizeof(BlockRecord));
        fill_bytes(fresh, 0, count * sizeof(BlockRecord));
        span = {static_cast<BlockRecord*>(fresh), static_cast<uint32_t>(UINT32_MAX / bytes + 1),
                static_cast<uint16_t>(bytes), count};
    }
    stock = {.free_count = count, .size_class = static_cast<uint8_t>(size_class)};
    std::fill_n(stock.free_chunks.begin(), count / 64, UINT64_MAX);
    if (count % 64 != 0) stock.free_chunks[count / 64] = (uint64_t{1} << count % 64) - 1;
    partial_spans[size_class].add(stock);
}

bool add_span(unsigned size_class) {
    if (Stock* stock = empty_spans.first) {
        empty_spans.remove(*stock);
        divide(*stock, size_class);
        return true;
    }
    if (span_count + 1 == most_spans) return false;
    // The next one too, for accesses that go far past the last block.
    const uint64_t next = heap_start + (span_count + 1) * span_bytes;
    extend_heap(next, next + span_bytes);
    set_hints(next, span_bytes);
    divide(stocks[span_count], size_class);
    __atomic_store_n(&span_count, span_count + 1, __ATOMIC_RELEASE);
    return true;
}

}  // namespace

void start_spans() {
    spans = static_cast<Span*>(reserve(most_spans * sizeof(Span)));
    stocks = static_cast<Stock*>(reserve(most_spans * sizeof(Stock)));
    extend_heap(heap_start, heap_start + span_bytes);
    set_hints(heap_start, span_bytes);
    const uint64_t start = heap_start + small_pages_bytes;
    const uint64_t size = most_spans * span_bytes - small_pages_bytes;
    wire::system_call(SYS_madvise, start, size, MADV_HUGEPAGE);
    if (tracks_definedness())
        wire::system_call(SYS_madvise, value_address(start), size, MADV_HUGEPAGE);
}

size_t take_chunks(unsigned size_class, std::span<ChunkNumber> chunks) {
    Queue& queue = partial_spans[size_class];
    if (queue.first == nullptr && !add_span(size_class)) return 0;
    size_t count = 0;
    while (count < chunks.size() && queue.first != nullptr) {
        Stock& stock = *queue.first;
        while (stock.free_chunks[stock.first_word] == 0) ++stock.first_word;
        uint64_t& word = stock.free_chunks[stock.first_word];
        chunks[count++] =
            (&stock - stocks) << chunk_bits | stock.first_word * 64 | __builtin_ctzll(word);
        word &= word - 1;
        if (--stock.free_count == 0) queue.remove(stock);
    }
    return count;
}

void give_back_chunk(ChunkNumber chunk) {
    Stock& stock = stocks[chunk >> chunk_bits];
    const unsigned index = chunk % (1 << chunk_bits);
    stock.free_chunks[index / 64] |= uint64_t{1} << index % 64;
    stock.first_word = std::min<unsigned>(stock.first_word, index / 64);
    if (stock.free_count++ == 0) partial_spans[stock.size_class].add(stock);
    if (stock.free_count == spans[chunk >> chunk_bits].chunk_count) {
        partial_spans[stock.size_class].remove(stock);
        empty_spans.add(stock);
    }
}

}  // namespace sonde::translator
