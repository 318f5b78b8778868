#pragma once

#include <memory>
#include <string_view>

#include "symbols/elf_image.h"

namespace sonde::symbols {

// A section that may be compressed. Nothing is decompressed until it is read, and a read near the
// start decompresses no further: every stack passes through libc's start-up code, which is
// described in the first of its several megabytes. Regions stay valid, and their addresses are
// offsets in the section.
class DebugSection {
public:
    // A missing section is empty. Finds ".debug_x" under its older name ".zdebug_x" too.
    DebugSection(const ElfImage& image, std::string_view name);
    ~DebugSection();

    uint64_t size() const { return size_; }
    bool is_damaged() const { return is_damaged_; }

    // As much of the wanted part as can be read.
    Region read(uint64_t offset = 0, uint64_t size = UINT64_MAX);
    std::string_view string_at(uint64_t offset);

private:
    struct Compressed;

    void open_compressed(Region input, uint32_t format, uint64_t size);
    void decompress_to(uint64_t end);

    Region ready_;
    uint64_t size_ = 0;
    bool is_damaged_ = false;
    std::unique_ptr<Compressed> compressed_;
};

}  // namespace sonde::symbols
