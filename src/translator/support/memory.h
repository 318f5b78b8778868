// The translator's own memory. It lies far from the program's libraries, so that they stay within
// reach of the code cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sonde::translator {

inline constexpr uint64_t page_bytes = 4096;

constexpr uint64_t round_down(uint64_t value, uint64_t unit) { return value & ~(unit - 1); }
constexpr uint64_t round_up(uint64_t value, uint64_t unit) {
    return round_down(value + unit - 1, unit);
}

constexpr bool is_error(long result) { return result < 0 && result > -4096; }

template <class T>
uint64_t address_of(T* pointer) {
    return reinterpret_cast<uint64_t>(pointer);
}

// A free address at which to map this much.
uint64_t suggest_address(size_t size);

// All that has been suggested so far lies from the first address to the second.
std::array<uint64_t, 2> suggested_addresses();

// Zeroed pages that take memory only once they are used. The first gives null if there are none.
void* try_to_reserve(size_t size);
void* reserve(size_t size);
void release(void* memory, size_t size);

// Gives pages their memory at once, which costs less than a fault for each.
void populate(void* memory, size_t size);

// Blocks of any size for one user at a time.
class Pool {
public:
    void* allocate(size_t size);
    void free(void* block, size_t size);
    void release_all();

private:
    struct Chunk {
        Chunk* next;
        size_t size;
    };

    std::array<void*, 48> free_lists_{};  // By the logarithm of the size.
    Chunk* chunks_ = nullptr;
    size_t chunk_used_ = 0;
};

}  // namespace sonde::translator
