#include "symbols/elf_image.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "symbols/build_id.h"

namespace sonde::symbols {
namespace {

template <class Row>
std::vector<Row> read_table(Region bytes, uint64_t offset, uint64_t count, size_t row_size) {
    const Region table = slice(bytes, offset);
    if (offset == 0 || count == 0 || row_size != sizeof(Row) || count > table.size / row_size) {
        return {};
    }
    std::vector<Row> rows(count);
    std::memcpy(rows.data(), table.data, count * row_size);
    return rows;
}

}  // namespace

ElfImage::ElfImage(base::Descriptor file) : file_(std::move(file)), bytes_(file_->bytes()) {
    read_headers();
}

ElfImage::ElfImage(std::string bytes) : memory_(std::move(bytes)), bytes_(as_region(memory_)) {
    read_headers();
}

void ElfImage::read_headers() {
    if (!as_text(bytes_).starts_with(ELFMAG)) base::fail("it is not an ELF file");
    const auto header = read_at<Elf64_Ehdr>(bytes_, 0);
    if (!header) base::fail("its ELF header is cut short");
    header_ = *header;
    if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_machine != EM_X86_64) {
        base::fail("it is not 64-bit x86 code");
    }
    segments_ =
        read_table<Elf64_Phdr>(bytes_, header_.e_phoff, header_.e_phnum, header_.e_phentsize);
    read_sections();
    // Sections come first because the program headers of a debug file can be stale.
    for (const Elf64_Shdr& section : sections_) {
        if (section.sh_type == SHT_NOTE) read_build_id(contents(section), section.sh_addralign);
    }
    for (const Elf64_Phdr& segment : segments_) {
        if (segment.p_type == PT_NOTE) read_build_id(contents(segment), segment.p_align);
    }
    is_debug_only_ = std::ranges::any_of(code_sections_, [&](const Elf64_Shdr& section) {
        return section.sh_type == SHT_NOBITS && name_of(section) == ".text";
    });
    if (is_debug_only_) restore_segments();
}

// Frames are given by their offsets in the module's file. eu-strip leaves those in a debug file's
// headers, but objcopy does not. Linkers put each segment at the first free offset that agrees with
// its address, and the code comes before any segment that is larger in memory than in the file.
void ElfImage::restore_segments() {
    const bool is_kept = std::ranges::none_of(segments_, [](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
               segment.p_filesz < segment.p_memsz;
    });
    if (is_kept) return;
    uint64_t end = 0;
    for (Elf64_Phdr& segment : segments_) {
        if (segment.p_type != PT_LOAD) continue;
        segment.p_offset = end + (segment.p_vaddr - end) % std::max<uint64_t>(segment.p_align, 1);
        segment.p_filesz = segment.p_memsz;
        end = segment.p_offset + segment.p_filesz;
    }
}

void ElfImage::read_sections() {
    // Numbers too large for the file's header are kept in section 0.
    const auto first = read_at<Elf64_Shdr>(bytes_, header_.e_shoff);
    if (!first) return;
    const uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first->sh_size;
    const uint32_t names = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first->sh_link;
    sections_ = read_table<Elf64_Shdr>(bytes_, header_.e_shoff, count, header_.e_shentsize);
    if (names >= sections_.size() || sections_[names].sh_type != SHT_STRTAB) {
        sections_.clear();
        return;
    }
    section_names_ = contents(sections_[names]);
    for (const Elf64_Shdr& section : sections_) {
        if ((section.sh_flags & SHF_EXECINSTR) != 0 && section.sh_size != 0) {
            code_sections_.push_back(section);
        }
    }
    std::ranges::sort(code_sections_, {}, &Elf64_Shdr::sh_addr);
}

void ElfImage::read_build_id(Region notes, uint64_t alignment) {
    if (!build_id_.empty()) return;
    build_id_in_file_ = find_build_id(notes, alignment);
    build_id_bytes_ = as_text(build_id_in_file_);
    build_id_ = base::to_hex(build_id_bytes_);
}

bool ElfImage::has_changed() const {
    // The build id catches a new version that kept the size and the time.
    return file_ && (as_text(build_id_in_file_) != build_id_bytes_ || file_->has_changed());
}

const Elf64_Phdr* ElfImage::find_segment(uint32_t type) const {
    const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
    return found == segments_.end() ? nullptr : &*found;
}

const Elf64_Shdr* ElfImage::find_section(std::string_view name) const {
    const auto found = std::find_if(sections_.rbegin(), sections_.rend(), [&](const auto& section) {
        return section.sh_type != SHT_NOBITS && section.sh_size != 0 && name_of(section) == name;
    });
    return found == sections_.rend() ? nullptr : &*found;
}

std::string_view ElfImage::name_of(const Elf64_Shdr& section) const {
    return string_at(section_names_, section.sh_name);
}

Region ElfImage::contents(const Elf64_Phdr& segment) const {
    if (is_debug_only_) return {};
    const Region part = slice(bytes_, segment.p_offset, segment.p_filesz);
    return {part.data, part.size, segment.p_vaddr};
}

Region ElfImage::contents(const Elf64_Shdr& section) const {
    if (section.sh_type == SHT_NOBITS) return {};
    const Region part = slice(bytes_, section.sh_offset, section.sh_size);
    return {part.data, part.size, section.sh_addr};
}

Region ElfImage::section_contents(std::string_view name) const {
    const Elf64_Shdr* section = find_section(name);
    return section != nullptr ? contents(*section) : Region{};
}

Region ElfImage::loaded_from(uint64_t address) const {
    for (const Elf64_Phdr& segment : segments_) {
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
            return slice(contents(segment), address - segment.p_vaddr);
        }
    }
    return {};
}

const Elf64_Shdr* ElfImage::code_section_at(uint64_t address) const {
    const auto after = std::ranges::upper_bound(code_sections_, address, {}, &Elf64_Shdr::sh_addr);
    if (after == code_sections_.begin()) return nullptr;
    const Elf64_Shdr& section = after[-1];
    return address - section.sh_addr < section.sh_size ? &section : nullptr;
}

}  // namespace sonde::symbols
