// Reads a core file, as the kernel or gdb's gcore writes one. It distrusts the file.
#pragma once

#include "capture/stacks/image.h"
#include "symbols/elf_image.h"

namespace sonde::capture::stacks {

// By its first bytes, whatever machine it is from.
bool is_core_file(const std::string& path);

class CoreFile final : public unwind::Memory {
public:
    // A mapping of a file, from the core's list.
    struct FileRange {
        uint64_t start = 0;
        uint64_t end = 0;
        uint64_t offset = 0;
        std::string path;
    };

    // Throws base::Error unless the threads can be read.
    explicit CoreFile(const std::string& path);

    const std::string& path() const { return path_; }
    // With no code, memory or frames yet.
    const ProcessImage& process() const { return process_; }
    const std::vector<FileRange>& files() const { return files_; }
    uint64_t entry() const { return entry_; }  // The executable's.
    uint64_t vdso() const { return vdso_; }

    // Throws base::Error if the file ends before its memory does.
    void check_is_whole() const;

    // From an address to the end of its mapping, as far as the core has it.
    symbols::Region bytes_at(uint64_t address) const;
    std::optional<uint64_t> read(uint64_t address) override;

private:
    void read_segments();
    void read_notes(symbols::Region notes);
    void read_note(uint32_t type, symbols::Region value);
    void read_file_list(symbols::Region value);
    [[noreturn]] void fail_as_cut(std::string_view loss) const;

    std::string path_;
    std::optional<symbols::ElfImage> image_;
    std::vector<Elf64_Phdr> memory_;  // By address.
    uint64_t whole_size_ = 0;
    ProcessImage process_;
    std::vector<FileRange> files_;
    uint64_t entry_ = 0;
    uint64_t vdso_ = 0;
};

}  // namespace sonde::capture::stacks
