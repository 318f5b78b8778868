// Small blocks. A span holds chunks of one size, and a chunk holds a block between two redzones.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "translator/check/heap/heap_block.h"
#include "translator/check/shadow/layout.h"

namespace sonde::translator {

inline constexpr uint64_t largest_chunk = 16 << 10;
inline constexpr unsigned span_bits = 17;
inline constexpr unsigned chunk_bits = 12;  // No chunk is smaller than 32 bytes.
inline constexpr uint64_t most_spans = uint64_t{1} << (32 - chunk_bits);

// Sizes go up by 16 to 1024, and then in 8 steps for each doubling.
constexpr unsigned class_of(uint64_t bytes) {
    if (bytes <= 1024) return (bytes + 15) / 16;
    const unsigned shift = std::bit_width(bytes - 1) - 4;
    return 64 + 8 * (shift - 7) + ((bytes - 1) >> shift) - 7;
}

constexpr uint64_t bytes_of_class(unsigned size_class) {
    if (size_class <= 64) return 16 * size_class;
    return uint64_t{(size_class - 65) % 8 + 9} << ((size_class - 65) / 8 + 7);
}

inline constexpr unsigned small_class_count = class_of(largest_chunk) + 1;

struct Span {
    BlockRecord* records;
    uint32_t reciprocal;  // 2^32 / chunk_bytes, rounded up.
    uint16_t chunk_bytes;
    uint16_t chunk_count;
};

inline Span* spans = nullptr;
inline uint32_t span_count = 0;

inline uint64_t address_of_chunk(ChunkNumber chunk) {
    const uint64_t span = chunk >> chunk_bits;
    return heap_start + (span << span_bits) + (chunk % (1 << chunk_bits)) * spans[span].chunk_bytes;
}

inline BlockRecord& record_of_chunk(ChunkNumber chunk) {
    return spans[chunk >> chunk_bits].records[chunk % (1 << chunk_bits)];
}

inline HeapBlock find_small_block(uint64_t address) {
    const uint64_t number = (address - heap_start) >> span_bits;
    if (number >= span_count) return {};
    const Span& span = spans[number];
    const auto index = std::min<uint32_t>(address % (1 << span_bits) * span.reciprocal >> 32,
                                          span.chunk_count - 1);
    BlockRecord& record = span.records[index];
    return {&record, round_down(address, 1 << span_bits) + index * span.chunk_bytes + record.offset,
            record.size, nullptr, static_cast<ChunkNumber>(number << chunk_bits | index)};
}

void start_spans();

// With the heap's lock. The first returns how many it found, which is 0 only if memory has run out.
size_t take_chunks(unsigned size_class, std::span<ChunkNumber> chunks);
void give_back_chunk(ChunkNumber chunk);

}  // namespace sonde::translator
