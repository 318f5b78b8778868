#include "agent/memory.h"

namespace sonde::agent {
namespace {

constexpr size_t header_bytes = 64;

constinit std::atomic<bool> unlocks_new_memory{};

wire::OwnPages* header_of(void* memory) {
    return reinterpret_cast<wire::OwnPages*>(static_cast<char*>(memory) - header_bytes);
}

}  // namespace

void* allocate_own(size_t size, Guard guard) {
    const size_t guard_size = guard == Guard::below ? wire::page_size : 0;
    size = page_end(header_bytes + size - 1);
    void* start =
        as_mapping(wire::system_call(SYS_mmap, nullptr, guard_size + size, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (start == nullptr) return nullptr;
    if (guard_size != 0) wire::system_call(SYS_mprotect, start, guard_size, PROT_NONE);
    start = static_cast<char*>(start) + guard_size;
    void* memory = static_cast<char*>(start) + header_bytes;
    *header_of(memory) = {wire::OwnPages::seal_for(reinterpret_cast<uint64_t>(start)), size};
    if (unlocks_new_memory) unlock_own(memory);
    return memory;
}

void free_own(void* memory) { unmap_pages(header_of(memory), header_of(memory)->size); }

void unlock_own(void* memory) {
    wire::system_call(SYS_munlock, header_of(memory), header_of(memory)->size);
}

void keep_own_unlocked() { unlocks_new_memory = true; }

}  // namespace sonde::agent
