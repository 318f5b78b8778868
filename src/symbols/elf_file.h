#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/descriptor.h"
#include "unwind/frame_table.h"

namespace sonde::symbols {

class ElfImage;

// An x86-64 ELF executable or library, mapped for reading. It distrusts the file, which may also
// be deleted, cut or rewritten while it is open. Every method is safe in any thread.
class ElfFile {
public:
    // `path` is where the program found the file, and guides the search for its debug files.
    // Throws base::Error, with a clause that says what is wrong, unless the program headers can be
    // read. Cheap: it reads headers and notes only.
    ElfFile(base::Descriptor file, std::string path);
    // The same for an image in memory, laid out by file offset: the vDSO, or the loaded segments
    // of a deleted library, whose section headers are then missing.
    ElfFile(std::string image, std::string path);
    ~ElfFile();

    const std::string& path() const;
    const std::string& build_id() const;  // Lower-case hexadecimal, or empty.

    // Between file offsets and the addresses that the file was linked at. lld and mold let
    // segments share a page of the file, so these are exact to the byte.
    std::optional<uint64_t> address_of(uint64_t file_offset) const;
    std::optional<uint64_t> offset_of(uint64_t address) const;

    // The unwind table, in link-time addresses. Empty if there is none.
    const unwind::FrameTable& frame_table() const;

    // Whether the file has been written to since it was opened.
    bool has_changed() const;

    // The bytes and headers.
    const ElfImage& image() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace sonde::symbols
