// Maps an ELF file as the kernel would.
#pragma once

#include <elf.h>

#include <array>
#include <cstdint>
#include <span>

namespace sonde::translator {

class ElfFile {
public:
    // False unless it is a well-formed x86-64 program or library.
    bool read(long descriptor);

    // False if its addresses are taken.
    bool map();

    const Elf64_Phdr* find_segment(uint32_t type) const;
    // False if it names none.
    bool read_interpreter(std::span<char> path) const;

    std::span<const Elf64_Phdr> segments() const { return {segments_.data(), header_.e_phnum}; }
    uint64_t bias() const { return bias_; }
    uint64_t entry() const { return bias_ + header_.e_entry; }
    uint64_t segments_address() const;

private:
    bool map_segment(const Elf64_Phdr& segment) const;

    long descriptor_ = -1;
    uint64_t bias_ = 0;
    Elf64_Ehdr header_{};
    std::array<Elf64_Phdr, 256> segments_;
};

int protection_of(const Elf64_Phdr& segment);

}  // namespace sonde::translator
