#include "translator/support/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "translator/support/failure.h"
#include "translator/support/limits.h"
#include "wire/system_call.h"

namespace sonde::translator {
namespace {

constexpr uint64_t distance_from_libraries = uint64_t{64} << 30;
constexpr uint64_t window_bytes = uint64_t{512} << 30;
constexpr uint64_t huge_page_bytes = 2 << 20;
constexpr size_t chunk_bytes = 1 << 20;

std::atomic<uint64_t> window_used;

unsigned size_class(size_t size) { return std::bit_width(std::max<size_t>(size, 16) - 1); }

}  // namespace

uint64_t suggest_address(size_t size) {
    const uint64_t step = round_up(size, size >= huge_page_bytes ? huge_page_bytes : page_bytes);
    const uint64_t depth = (window_used += step + huge_page_bytes) % window_bytes;
    const uint64_t top = address_of(&window_used) - distance_from_libraries;
    return round_down(top - depth, huge_page_bytes);
}

std::array<uint64_t, 2> suggested_addresses() {
    const uint64_t top = address_of(&window_used) - distance_from_libraries;
    return {round_down(top - std::min(window_used.load(), window_bytes), huge_page_bytes), top};
}

void* try_to_reserve(size_t size) {
    make_room_within_limits(static_cast<int64_t>(size));
    const long result =
        wire::system_call(SYS_mmap, suggest_address(size), size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (is_error(result)) return nullptr;
    wire::system_call(SYS_madvise, result, size, MADV_DONTDUMP);
    return reinterpret_cast<void*>(result);
}

void* reserve(size_t size) {
    void* memory = try_to_reserve(size);
    if (memory == nullptr) {
        fail("cannot reserve ", size, " bytes for the translator. Raise `ulimit -v`.");
    }
    return memory;
}

void release(void* memory, size_t size) {
    wire::system_call(SYS_munmap, memory, size);
    make_room_within_limits(-static_cast<int64_t>(size));
}

void populate(void* memory, size_t size) {
    constexpr int populate_write = 23;  // MADV_POPULATE_WRITE, which kernels before 5.14 refuse.
    if (size >= huge_page_bytes) wire::system_call(SYS_madvise, memory, size, MADV_HUGEPAGE);
    wire::system_call(SYS_madvise, memory, size, populate_write);
}

void* Pool::allocate(size_t size) {
    void*& first = free_lists_[size_class(size)];
    if (void* block = first) {
        first = *static_cast<void**>(block);
        return block;
    }
    size = size_t{1} << size_class(size);
    if (chunks_ == nullptr || chunk_used_ + size > chunks_->size) {
        const size_t bytes = std::max(chunk_bytes, size + page_bytes);
        auto* chunk = static_cast<Chunk*>(reserve(bytes));
        *chunk = {chunks_, bytes};
        chunks_ = chunk;
        chunk_used_ = sizeof(Chunk);
    }
    chunk_used_ += size;
    return reinterpret_cast<std::byte*>(chunks_) + chunk_used_ - size;
}

void Pool::free(void* block, size_t size) {
    void*& first = free_lists_[size_class(size)];
    *static_cast<void**>(block) = first;
    first = block;
}

void Pool::release_all() {
    while (Chunk* chunk = chunks_) {
        chunks_ = chunk->next;
        release(chunk, chunk->size);
    }
    free_lists_ = {};
}

}  // namespace sonde::translator
