#include "capture/stacks/paged_memory.h"

#include <algorithm>
#include <cstring>

#include "capture/process/proc.h"
#include "wire/session.h"

namespace sonde::capture::stacks {

using wire::page_size;

std::optional<uint64_t> PagedMemory::read(uint64_t address) {
    uint64_t word = 0;
    for (auto rest = std::as_writable_bytes(std::span(&word, 1)); !rest.empty();) {
        const uint64_t offset = address % page_size;
        const std::span page = page_at(address - offset);
        if (page.empty()) return std::nullopt;
        const size_t size = std::min<size_t>(rest.size(), page_size - offset);
        std::memcpy(rest.data(), page.data() + offset, size);
        rest = rest.subspan(size);
        address += size;
    }
    return word;
}

void PagedMemory::keep(uint64_t start, uint64_t end) {
    start -= start % page_size;
    while (start < end && pages_.contains(start)) start += page_size;
    if (start >= end) return;
    const uint64_t pages = (end - start + page_size - 1) / page_size;
    const std::span<std::byte> copy = copies_.emplace_back(pages * page_size);
    const size_t size = read_memory(tid_, start, copy);
    for (size_t offset = 0; offset + page_size <= size; offset += page_size) {
        pages_.try_emplace(start + offset, copy.subspan(offset, page_size));
    }
}

std::span<const std::byte> PagedMemory::page_at(uint64_t address) {
    if (const auto page = pages_.find(address); page != pages_.end()) return page->second;
    const auto holds = [&](auto range) { return address >= range.first && address < range.second; };
    if (std::ranges::none_of(lost_, holds)) keep(address, address + 1);
    return pages_[address];
}

}  // namespace sonde::capture::stacks
