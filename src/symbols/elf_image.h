#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/bytes.h"
#include "symbols/mapped_file.h"

namespace sonde::symbols {

// The bytes and headers of any x86-64 ELF file: a module, a debug file or a split DWARF object.
// Headers are copied on opening, so every region stays in bounds whatever happens to the file.
class ElfImage {
public:
    // Both throw base::Error with a clause that says what is wrong.
    explicit ElfImage(base::Descriptor file);
    explicit ElfImage(std::string bytes);

    Region bytes() const { return bytes_; }
    bool is_file() const { return file_.has_value(); }
    // A separate debug file: it has the module's headers, but none of its loaded bytes.
    bool is_debug_only() const { return is_debug_only_; }
    bool has_changed() const;
    // When the file was last written before it was opened, or 0.
    int64_t written_unix_ns() const { return file_ ? file_->written_unix_ns() : 0; }

    const Elf64_Ehdr& header() const { return header_; }
    const std::string& build_id() const { return build_id_; }  // In hexadecimal, or empty.

    // Each is empty if the table is missing or damaged.
    const std::vector<Elf64_Phdr>& segments() const { return segments_; }
    const std::vector<Elf64_Shdr>& sections() const { return sections_; }

    const Elf64_Phdr* find_segment(uint32_t type) const;
    // The last section of this name that has contents, or null.
    const Elf64_Shdr* find_section(std::string_view name) const;
    std::string_view name_of(const Elf64_Shdr& section) const;

    // Regions carry their link-time address, and are cut short where the file is.
    Region contents(const Elf64_Phdr& segment) const;
    Region contents(const Elf64_Shdr& section) const;
    Region section_contents(std::string_view name) const;
    // From a link-time address to the end of its segment.
    Region loaded_from(uint64_t address) const;

    // The executable section that holds an address, or null.
    const Elf64_Shdr* code_section_at(uint64_t address) const;

private:
    void read_headers();
    void read_sections();
    void restore_segments();
    void read_build_id(Region notes, uint64_t alignment);

    std::optional<MappedFile> file_;
    std::string memory_;
    Region bytes_;
    Elf64_Ehdr header_{};
    std::vector<Elf64_Phdr> segments_;
    std::vector<Elf64_Shdr> sections_;
    std::vector<Elf64_Shdr> code_sections_;  // By address.
    Region section_names_;
    std::string build_id_;
    Region build_id_in_file_;
    std::string build_id_bytes_;
    bool is_debug_only_ = false;
};

}  // namespace sonde::symbols
