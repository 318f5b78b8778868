#include "wire/executable.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "wire/system_call.h"

namespace sonde::wire {
namespace {

constexpr std::string_view glibc_loader = "ld-linux-x86-64.so.2";
constexpr int most_interpreters = 5;  // The kernel's limit on scripts run by scripts.
using Line = std::array<char, 256>;   // The kernel's limit on a "#!" line.

bool read_at(long file, void* data, size_t size, uint64_t offset) {
    return system_call(SYS_pread64, file, data, size, offset) == static_cast<long>(size);
}

bool is_privileged(long file, const struct stat& status) {
    const long user = system_call(SYS_geteuid);
    if ((status.st_mode & S_ISUID) != 0 && status.st_uid != user) return true;
    if ((status.st_mode & S_ISGID) != 0 && status.st_gid != system_call(SYS_getegid)) return true;
    return user != 0 && system_call(SYS_fgetxattr, file, "security.capability", nullptr, 0) > 0;
}

template <class Test>
std::optional<Elf64_Phdr> find_segment(long file, const Elf64_Ehdr& header, Test is_wanted) {
    std::array<Elf64_Phdr, 16> segments{};
    for (size_t first = 0; first < header.e_phnum; first += segments.size()) {
        const size_t count = std::min<size_t>(segments.size(), header.e_phnum - first);
        if (!read_at(file, segments.data(), count * sizeof(Elf64_Phdr),
                     header.e_phoff + first * sizeof(Elf64_Phdr))) {
            break;
        }
        for (const Elf64_Phdr& segment : std::span(segments.data(), count)) {
            if (is_wanted(segment)) return segment;
        }
    }
    return std::nullopt;
}

std::string_view read_file_name(long file, uint64_t offset, Line& buffer) {
    buffer = {};
    read_at(file, buffer.data(), buffer.size() - 1, offset);
    std::string_view name = buffer.data();
    name.remove_prefix(name.rfind('/') + 1);
    return name;
}

std::string_view first_library(long file, const Elf64_Ehdr& header, Line& buffer) {
    const auto dynamic =
        find_segment(file, header, [](auto& segment) { return segment.p_type == PT_DYNAMIC; });
    std::optional<uint64_t> name;
    std::optional<uint64_t> strings;
    std::array<Elf64_Dyn, 32> entries{};
    for (uint64_t at = 0; dynamic && at < dynamic->p_filesz && !(name && strings);
         at += sizeof entries) {
        const size_t size = std::min(sizeof entries, dynamic->p_filesz - at);
        if (!read_at(file, entries.data(), size, dynamic->p_offset + at)) break;
        for (const Elf64_Dyn& entry : entries) {
            if (entry.d_tag == DT_NEEDED && !name) name = entry.d_un.d_val;
            if (entry.d_tag == DT_STRTAB) strings = entry.d_un.d_ptr;
        }
    }
    if (!name || !strings) return {};
    const uint64_t address = *strings + *name;
    const auto holder = find_segment(file, header, [&](auto& segment) {
        return segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz;
    });
    return holder ? read_file_name(file, address - holder->p_vaddr + holder->p_offset, buffer) : "";
}

Obstacle inspect_elf(long file) {
    Elf64_Ehdr header{};
    if (!read_at(file, &header, sizeof header, 0)) return Obstacle::none;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64) {
        return Obstacle::foreign_program;
    }
    const auto interpreter =
        find_segment(file, header, [](auto& segment) { return segment.p_type == PT_INTERP; });
    if (!interpreter) return Obstacle::static_program;
    Line buffer;
    // Relocatable installations keep a copy of glibc's loader as "ld.so".
    const std::string_view loader = read_file_name(file, interpreter->p_offset, buffer);
    if (loader != glibc_loader && loader != "ld.so" && !loader.starts_with("ld-2.") &&
        !loader.starts_with("ld-lsb")) {
        return Obstacle::other_libc;
    }
    return names_address_sanitizer(first_library(file, header, buffer)) ? Obstacle::sanitizer
                                                                        : Obstacle::none;
}

// Ends the interpreter's path within a "#!" line, and returns it.
const char* cut_interpreter(Line& line) {
    const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
    char* start = std::find_if_not(line.begin() + 2, line.end() - 1, is_blank);
    *std::find_if(start, line.end() - 1,
                  [&](char letter) { return is_blank(letter) || letter == '\n'; }) = '\0';
    return start;
}

}  // namespace

Obstacle inspect_executable(int directory, const char* path) {
    Line line{};
    for (int depth = 0; depth < most_interpreters; ++depth, directory = AT_FDCWD) {
        // The loader run as a command has no interpreter, yet honours LD_PRELOAD.
        if (std::string_view(path).ends_with(glibc_loader)) break;
        struct stat status {};
        if (system_call(SYS_newfstatat, directory, path, &status, 0) != 0 ||
            !S_ISREG(status.st_mode)) {
            break;
        }
        const long file = system_call(SYS_openat, directory, path, O_RDONLY | O_CLOEXEC);
        line = {};
        system_call(SYS_pread64, file, line.data(), line.size() - 1, 0);
        const std::string_view start(line.data(), SELFMAG);
        const bool is_script = start.starts_with("#!");
        Obstacle found = start == ELFMAG ? inspect_elf(file) : Obstacle::none;
        if (!is_script && is_privileged(file, status)) found = Obstacle::privileged;
        if (file >= 0) system_call(SYS_close, file);
        if (!is_script) return found;
        path = cut_interpreter(line);
    }
    return Obstacle::none;
}

const char* find_executable(const char* name, const char* search_path, std::span<char> buffer) {
    const std::string_view wanted = name;
    if (wanted.find('/') != std::string_view::npos) return name;
    std::string_view rest = search_path != nullptr ? search_path : "/bin:/usr/bin";
    for (;;) {
        const std::string_view directory(rest.data(), std::min(rest.find(':'), rest.size()));
        if (directory.size() + wanted.size() + 2 <= buffer.size()) {
            char* end = std::ranges::copy(directory, buffer.data()).out;
            if (!directory.empty()) *end++ = '/';
            *std::ranges::copy(wanted, end).out = '\0';
            struct stat status {};
            if (system_call(SYS_newfstatat, AT_FDCWD, buffer.data(), &status, 0) == 0 &&
                S_ISREG(status.st_mode) && system_call(SYS_access, buffer.data(), X_OK) == 0) {
                return buffer.data();
            }
        }
        if (directory.size() == rest.size()) return nullptr;
        rest.remove_prefix(directory.size() + 1);
    }
}

}  // namespace sonde::wire
