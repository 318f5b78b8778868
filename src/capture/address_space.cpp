#include "capture/address_space.h"

namespace sonde::capture {

void AddressSpace::map(uint64_t start, uint64_t end, Module& module, uint64_t file_offset) {
    unmap(start, end);
    if (start < end) by_end_[end] = {start, &module, start - file_offset, false};
}

void AddressSpace::load(uint64_t start, uint64_t end, Module& module, uint64_t bias) {
    unmap(start, end);
    if (start < end) by_end_[end] = {start, &module, bias, true};
}

bool AddressSpace::unmap(uint64_t start, uint64_t end) {
    if (start >= end) return false;
    bool was_mapped = false;
    for (auto next = by_end_.upper_bound(start);
         next != by_end_.end() && next->second.start < end;) {
        was_mapped = true;
        if (next->second.start < start) by_end_[start] = next->second;
        if (next->first > end) {
            next->second.start = end;
            break;
        }
        next = by_end_.erase(next);
    }
    return was_mapped;
}

std::optional<Place> AddressSpace::find(uint64_t address) const {
    const auto next = by_end_.upper_bound(address);
    if (next == by_end_.end() || next->second.start > address) return std::nullopt;
    const Region& region = next->second;
    const uint64_t relative = address - region.bias;
    if (!region.gives_link_address || !region.module->file) return Place{region.module, relative};
    const auto offset = region.module->file->offset_of(relative);
    return offset ? std::optional(Place{region.module, *offset}) : std::nullopt;
}

}  // namespace sonde::capture
