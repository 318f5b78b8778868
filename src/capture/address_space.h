#pragma once

#include <cstdint>
#include <optional>

#include "capture/modules.h"
#include "symbols/address_map.h"
#include "unwind/frame_row.h"

namespace sonde::capture {

// A position in a module, as `profile::Frame` gives it.
struct Place {
    Module* module = nullptr;
    uint64_t offset = 0;
};

// How to find the caller of the code there. Undescribed if the module has no file.
unwind::FrameRow frame_row_at(Place place);

// Where one process image has its code, at one moment.
class AddressSpace {
public:
    // As the kernel tells it: `start` holds this offset of the file.
    void map(uint64_t start, uint64_t end, Module& module, uint64_t file_offset);
    // As the loader tells it: addresses exceed their link-time values by `bias`.
    void load(uint64_t start, uint64_t end, Module& module, uint64_t bias);
    // Whether anything was there.
    bool unmap(uint64_t start, uint64_t end) { return regions_.erase(start, end); }

    bool is_empty() const { return regions_.is_empty(); }
    bool overlaps(uint64_t start, uint64_t end) const { return regions_.overlaps(start, end); }
    std::optional<Place> find(uint64_t address) const;

private:
    struct Region {
        Module* module = nullptr;
        uint64_t bias = 0;
        bool gives_link_address = false;  // Otherwise an address less `bias` is a file offset.
    };

    symbols::AddressMap<Region> regions_;
};

}  // namespace sonde::capture
