#include "capture/memory/free_chunks.h"

#include <algorithm>

namespace sonde::capture {
namespace {

// A chunk is the end of the block before it, its own size, and then its block.
constexpr uint64_t header_bytes = 16;
constexpr uint64_t previous_is_in_use = 1;
constexpr uint64_t largest_cached_chunk = 1040;
// An arena's first heap starts with the arena's own state.
constexpr uint64_t largest_heap_header = 2400;

// Since glibc 2.32 a link is stored exclusive-or its own page number.
bool looks_linked(const Survey& survey, uint64_t block, uint64_t first_word) {
    const uint64_t next = first_word ^ block >> 12;
    const Area* area = next % 16 == 0 && first_word != 0 ? survey.area_at(next) : nullptr;
    // An ordinary pointer would land far from the one that it was, unless the heap's address is
    // low.
    const bool is_pointer = first_word % 8 == 0 && survey.area_at(first_word) != nullptr;
    return next == 0 ||
           (area != nullptr && area->purpose == Area::Purpose::allocator && !is_pointer);
}

}  // namespace

FreeChunks::FreeChunks(RemoteMemory& memory, const Survey& survey) {
    for (const Area& area : survey.areas) {
        if (area.purpose != Area::Purpose::allocator || !survey.uses_glibc) continue;
        if (area.path == "[heap]") {
            has_foreign_parts_ |= !walk(memory, survey, area.start, area.end);
            continue;
        }
        const RemoteMemory::Words header = memory.read(area.start, area.start + 24);
        const uint64_t end = area.start + std::min(header[2], area.size());
        const uint64_t first = area.start + (area.contains(header[0]) ? 2048 : 32);
        for (uint64_t start = first;
             start < area.start + largest_heap_header && !walk(memory, survey, start, end);)
            start += 16;
    }
}

bool FreeChunks::walk(RemoteMemory& memory, const Survey& survey, uint64_t start, uint64_t end) {
    const size_t sure_before = sure_.size();
    const size_t likely_before = likely_.size();
    uint64_t window_start = 0;
    RemoteMemory::Words window;
    uint64_t previous = 0;
    for (uint64_t chunk = start; chunk + header_bytes <= end;) {
        if (window.empty() || chunk + 24 > window_start + window.size_bytes()) {
            window_start = chunk;
            window =
                memory.read(chunk, chunk + (previous == 0 ? 32 : RemoteMemory::most_bytes / 4));
        }
        const RemoteMemory::Words words = window.subspan((chunk - window_start) / 8, 3);
        const uint64_t size = words[1] & ~uint64_t{7};
        if (previous != 0 && (words[1] & previous_is_in_use) == 0)
            sure_.emplace_back(chunk + 8, previous + header_bytes);
        // The top chunk reaches the end. A heap that has been filled ends in an empty header.
        if (chunk + size == end || (size == 0 && previous != 0 && chunk + header_bytes == end)) {
            sure_.emplace_back(end, chunk + header_bytes);
            return true;
        }
        if (size < header_bytes || size % 16 != 0 || size > end - chunk) break;
        if (size <= largest_cached_chunk && looks_linked(survey, chunk + header_bytes, words[2])) {
            likely_.emplace_back(chunk + size + 8, chunk + header_bytes);
        }
        previous = std::exchange(chunk, chunk + size);
    }
    sure_.resize(sure_before);
    likely_.resize(likely_before);
    return false;
}

bool FreeChunks::holds(const Ranges& ranges, uint64_t address) {
    const auto range = std::ranges::upper_bound(ranges, address, {}, &Ranges::value_type::first);
    return range != ranges.end() && range->second <= address;
}

}  // namespace sonde::capture
