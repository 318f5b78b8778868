// Fills and copies that suit long ranges as well as short ones. The direction flag is clear.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "translator/support/memory.h"
#include "wire/system_call.h"

namespace sonde::translator {

inline constexpr size_t shortest_string_instruction = 256;  // Below this they are slow to start.

inline void fill_bytes(void* to, uint8_t byte, size_t size) {
    if (size < shortest_string_instruction) {
        std::memset(to, byte, size);
    } else {
        asm volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
    }
}

// The two may overlap.
inline void copy_bytes(void* to, const void* from, size_t size) {
    if (size < shortest_string_instruction || address_of(to) - address_of(from) < size) {
        std::memmove(to, from, size);
    } else {
        asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    }
}

// How many bytes at the start are 0.
inline size_t count_zeros(const uint8_t* bytes, size_t size) {
    using Word [[gnu::may_alias, gnu::aligned(1)]] = uint64_t;
    size_t done = 0;
    for (; done + 32 <= size; done += 32) {
        const auto* words = reinterpret_cast<const Word*>(bytes + done);
        if ((words[0] | words[1] | words[2] | words[3]) != 0) break;
    }
    for (; done + 8 <= size; done += 8) {
        const uint64_t word = *reinterpret_cast<const Word*>(bytes + done);
        if (word != 0) return done + __builtin_ctzll(word) / 8;
    }
    while (done < size && bytes[done] == 0) ++done;
    return done;
}

// For private memory that is mostly 0 already. Pages that were never written stay so.
// Pages that will soon be written again are better cleared than discarded.
inline void clear_sparsely(uint8_t* bytes, size_t size, bool is_in_use) {
    const size_t shortest_discard = is_in_use ? 4 << 20 : 64 << 10;
    if (size >= shortest_discard) {
        const size_t head = -address_of(bytes) % page_bytes;
        const size_t pages = round_down(size - head, page_bytes);
        wire::system_call(SYS_madvise, bytes + head, pages, MADV_DONTNEED);
        clear_sparsely(bytes, head, true);
        bytes += head + pages;
        size -= head + pages;
    }
    for (size_t done = 0; (done += count_zeros(bytes + done, size - done)) < size;) {
        const size_t part =
            std::min(size - done, page_bytes - address_of(bytes + done) % page_bytes);
        fill_bytes(bytes + done, 0, part);
        done += part;
    }
}

}  // namespace sonde::translator
