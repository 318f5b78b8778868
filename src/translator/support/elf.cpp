#include "translator/support/elf.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "translator/support/memory.h"
#include "wire/system_call.h"

namespace sonde::translator {

using wire::system_call;

int protection_of(const Elf64_Phdr& segment) {
    return ((segment.p_flags & (PF_R | PF_X)) != 0 ? PROT_READ : 0) |
           ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
           ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
}

bool ElfFile::read(long descriptor) {
    descriptor_ = descriptor;
    if (system_call(SYS_pread64, descriptor, &header_, sizeof header_, 0) != sizeof header_ ||
        std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || header_.e_machine != EM_X86_64 ||
        (header_.e_type != ET_EXEC && header_.e_type != ET_DYN) ||
        header_.e_phentsize != sizeof(Elf64_Phdr) || header_.e_phnum > segments_.size()) {
        return false;
    }
    const auto size = static_cast<long>(segments().size_bytes());
    return system_call(SYS_pread64, descriptor, segments_.data(), size, header_.e_phoff) == size &&
           find_segment(PT_LOAD) != nullptr;
}

const Elf64_Phdr* ElfFile::find_segment(uint32_t type) const {
    for (const Elf64_Phdr& segment : segments()) {
        if (segment.p_type == type) return &segment;
    }
    return nullptr;
}

bool ElfFile::read_interpreter(std::span<char> path) const {
    const Elf64_Phdr* segment = find_segment(PT_INTERP);
    if (segment == nullptr) return false;
    const long size =
        system_call(SYS_pread64, descriptor_, path.data(),
                    std::min<uint64_t>(segment->p_filesz, path.size() - 1), segment->p_offset);
    path[std::max(size, 0L)] = '\0';
    return true;
}

uint64_t ElfFile::segments_address() const {
    for (const Elf64_Phdr& segment : segments()) {
        if (segment.p_type == PT_LOAD && header_.e_phoff - segment.p_offset < segment.p_filesz) {
            return bias_ + segment.p_vaddr + header_.e_phoff - segment.p_offset;
        }
    }
    return bias_;
}

bool ElfFile::map_segment(const Elf64_Phdr& segment) const {
    const uint64_t start = round_down(bias_ + segment.p_vaddr, page_bytes);
    const uint64_t file_end = bias_ + segment.p_vaddr + segment.p_filesz;
    const uint64_t end = round_up(bias_ + segment.p_vaddr + segment.p_memsz, page_bytes);
    const uint64_t zeros = segment.p_filesz == 0 ? start : round_up(file_end, page_bytes);
    const int protection = protection_of(segment);
    if (zeros > start) {
        if (is_error(system_call(SYS_mmap, start, zeros - start, protection,
                                 MAP_PRIVATE | MAP_FIXED, descriptor_,
                                 round_down(segment.p_offset, page_bytes)))) {
            return false;
        }
        if (segment.p_memsz > segment.p_filesz && (protection & PROT_WRITE) != 0) {
            std::memset(reinterpret_cast<void*>(file_end), 0, zeros - file_end);
        }
    }
    return end <= zeros || !is_error(system_call(SYS_mmap, zeros, end - zeros, protection,
                                                 MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0));
}

bool ElfFile::map() {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    uint64_t alignment = page_bytes;
    for (const Elf64_Phdr& segment : segments()) {
        if (segment.p_type != PT_LOAD) continue;
        low = std::min(low, round_down(segment.p_vaddr, page_bytes));
        high = std::max(high, round_up(segment.p_vaddr + segment.p_memsz, page_bytes));
        if (std::has_single_bit(segment.p_align)) alignment = std::max(alignment, segment.p_align);
    }
    const bool is_fixed = header_.e_type == ET_EXEC;
    const uint64_t size = high - low + (is_fixed ? 0 : alignment - page_bytes);
    const long start = system_call(SYS_mmap, is_fixed ? low : 0, size, PROT_NONE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (is_error(start) || (is_fixed && static_cast<uint64_t>(start) != low)) return false;
    bias_ = is_fixed ? 0 : round_up(start, alignment) - low;
    // The process has one thread, so nothing can take the place meanwhile.
    system_call(SYS_munmap, start, size);
    return std::ranges::all_of(segments(), [&](const Elf64_Phdr& segment) {
        return segment.p_type != PT_LOAD || map_segment(segment);
    });
}

}  // namespace sonde::translator
