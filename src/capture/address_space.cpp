#include "capture/address_space.h"

namespace sonde::capture {

unwind::FrameRow frame_row_at(Place place) {
    const symbols::ElfFile* file = place.module->file.get();
    const auto address = file != nullptr ? file->address_of(place.offset) : std::nullopt;
    return address ? unwind::find_row(file->frame_table(), *address) : unwind::FrameRow();
}

void AddressSpace::map(uint64_t start, uint64_t end, Module& module, uint64_t file_offset) {
    regions_.assign(start, end, {&module, start - file_offset, false});
}

void AddressSpace::load(uint64_t start, uint64_t end, Module& module, uint64_t bias) {
    regions_.assign(start, end, {&module, bias, true});
}

std::optional<Place> AddressSpace::find(uint64_t address) const {
    const Region* found = regions_.find(address);
    if (found == nullptr) return std::nullopt;
    const Region& region = *found;
    const uint64_t relative = address - region.bias;
    if (!region.gives_link_address || !region.module->file) return Place{region.module, relative};
    const auto offset = region.module->file->offset_of(relative);
    return offset ? std::optional(Place{region.module, *offset}) : std::nullopt;
}

}  // namespace sonde::capture
