#include "capture/stacks/core_file.h"

#include <sys/procfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace sonde::capture::stacks {
namespace {

using symbols::read_at;
using symbols::Region;

template <size_t size>
std::string text_of(const char (&field)[size]) {
    return {field, strnlen(field, size)};
}

bool has_address(const siginfo_t& info) {
    const int number = info.si_signo;
    // A fault at an address that is not canonical has the code SI_KERNEL, and no address.
    return (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE) &&
           info.si_code > 0 && info.si_code != SI_KERNEL;
}

}  // namespace

bool is_core_file(const std::string& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return false;
    Elf64_Ehdr header{};
    return ::read(base::open_for_reading(path).get(), &header, sizeof header) > 0 &&
           std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           (header.e_type == ET_CORE || header.e_type == ET_CORE << 8);
}

CoreFile::CoreFile(const std::string& path) : path_(path) {
    base::Descriptor file = base::open_for_reading(path);
    if (!file) base::fail("cannot read {}: {}", path, base::describe_errno(errno));
    try {
        image_.emplace(std::move(file));
    } catch (const base::Error& error) {
        base::fail("cannot read the core file {}: {}", path, error.what());
    }
    read_segments();
    if (process_.threads.empty()) {
        base::fail("cannot read the core file {}: it has no threads of a Linux process", path);
    }
    if (process_.pid == 0) process_.pid = process_.threads.front().tid;
    std::ranges::sort(process_.threads, {}, &ThreadImage::tid);
}

void CoreFile::read_segments() {
    const Elf64_Ehdr& header = image_->header();
    const Region bytes = image_->bytes();
    uint64_t count = header.e_phnum;
    if (count == PN_XNUM) {
        const auto first = read_at<Elf64_Shdr>(bytes, header.e_shoff);
        count = first ? first->sh_info : UINT32_MAX;
    }
    std::vector<Elf64_Phdr> notes;
    for (uint64_t i = 0; i < count; ++i) {
        const auto segment = read_at<Elf64_Phdr>(bytes, header.e_phoff + i * sizeof(Elf64_Phdr));
        if (!segment) fail_as_cut("its list of mappings is lost");
        if (segment->p_filesz == 0) continue;
        whole_size_ = std::max(whole_size_, segment->p_offset + segment->p_filesz);
        if (segment->p_type == PT_LOAD) memory_.push_back(*segment);
        if (segment->p_type == PT_NOTE) notes.push_back(*segment);
    }
    std::ranges::sort(memory_, {}, &Elf64_Phdr::p_vaddr);
    for (const Elf64_Phdr& segment : notes) {
        const Region contents = symbols::slice(bytes, segment.p_offset, segment.p_filesz);
        if (contents.size != segment.p_filesz) fail_as_cut("its threads are lost");
        read_notes(contents);
    }
}

void CoreFile::read_notes(Region notes) {
    symbols::ByteReader reader(notes);
    const auto take_padded = [&](uint64_t size) {
        return symbols::slice(reader.take((size + 3) / 4 * 4), 0, size);
    };
    while (!reader.at_end()) {
        const auto header = reader.read<Elf64_Nhdr>();
        const Region owner = take_padded(header.n_namesz);
        const Region value = take_padded(header.n_descsz);
        if (reader.failed()) base::fail("cannot read the core file {}: it is damaged", path_);
        if (symbols::string_at(owner, 0) == "CORE") read_note(header.n_type, value);
    }
}

// The thread that took the signal comes first.
void CoreFile::read_note(uint32_t type, Region value) {
    std::optional<Fault>& fault = process_.fault;
    if (const auto status = read_at<elf_prstatus>(value, 0); status && type == NT_PRSTATUS) {
        user_regs_struct registers{};
        std::memcpy(&registers, status->pr_reg, sizeof registers);
        ThreadImage thread{.tid = status->pr_pid, .inner_tid = status->pr_pid};
        thread.take_registers(registers);
        // gdb stops a running process with SIGSTOP.
        if (process_.threads.empty() && status->pr_cursig != 0 && status->pr_cursig != SIGSTOP) {
            fault = Fault{thread.tid, status->pr_cursig};
        }
        process_.threads.push_back(std::move(thread));
    } else if (const auto about = read_at<elf_prpsinfo>(value, 0); about && type == NT_PRPSINFO) {
        process_.pid = about->pr_pid;
        process_.name = text_of(about->pr_fname);
        std::istringstream words(text_of(about->pr_psargs));
        for (std::string word; words >> word;) process_.command.push_back(word);
    } else if (const auto info = read_at<siginfo_t>(value, 0); info && type == NT_SIGINFO) {
        if (!fault || process_.threads.size() != 1 || info->si_signo != fault->signal) return;
        if (has_address(*info)) fault->address = reinterpret_cast<uint64_t>(info->si_addr);
        if (info->si_code == SI_USER || info->si_code == SI_TKILL) fault->sender = info->si_pid;
    } else if (type == NT_AUXV) {
        for (symbols::ByteReader reader(value); !reader.at_end();) {
            const auto [key, number] = reader.read<std::array<uint64_t, 2>>();
            if (key == AT_ENTRY) entry_ = number;
            if (key == AT_SYSINFO_EHDR) vdso_ = number;
        }
    } else if (type == NT_FILE) {
        read_file_list(value);
    }
}

// A count, the unit of offsets, that many ranges, and then their paths.
void CoreFile::read_file_list(Region value) {
    symbols::ByteReader reader(value);
    const auto [count, unit] = reader.read<std::array<uint64_t, 2>>();
    files_.clear();
    while (files_.size() < count && !reader.failed()) {
        const auto [start, end, offset] = reader.read<std::array<uint64_t, 3>>();
        files_.push_back({start, end, offset * unit});
    }
    for (FileRange& file : files_) file.path = without_deleted_mark(symbols::read_string(reader));
    if (reader.failed()) {
        base::fail("cannot read the core file {}: its list of files is damaged", path_);
    }
}

void CoreFile::check_is_whole() const {
    if (image_->bytes().size < whole_size_) fail_as_cut("stacks in the rest are truncated");
}

void CoreFile::fail_as_cut(std::string_view loss) const {
    const size_t size = image_->bytes().size;
    const std::string whole =
        whole_size_ > size ? " of " + base::format_bytes(static_cast<double>(whole_size_)) : "";
    base::fail("the core file {} is cut short after {}{}, and {}. Check `ulimit -c` and the disk.",
               path_, base::format_bytes(static_cast<double>(size)), whole, loss);
}

Region CoreFile::bytes_at(uint64_t address) const {
    const auto next = std::ranges::upper_bound(memory_, address, {}, &Elf64_Phdr::p_vaddr);
    if (next == memory_.begin()) return {};
    const Elf64_Phdr& segment = *std::prev(next);
    return symbols::slice(symbols::slice(image_->bytes(), segment.p_offset, segment.p_filesz),
                          address - segment.p_vaddr);
}

std::optional<uint64_t> CoreFile::read(uint64_t address) {
    return read_at<uint64_t>(bytes_at(address), 0);
}

}  // namespace sonde::capture::stacks
