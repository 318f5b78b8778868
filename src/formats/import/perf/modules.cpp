#include "formats/import/perf/modules.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "formats/frame_namer.h"
#include "symbols/address_map.h"
#include "symbols/elf_image.h"
#include "symbols/jit_map.h"

namespace sonde::formats::perf {
namespace {

using profile::ModuleKind;

// A path that a file gave can be that of a pipe or a device.
base::Descriptor open_regular_file(const std::string& path, struct stat& status) {
    base::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (file && (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))) file.close();
    return file;
}

std::string read_regular_file(const std::string& path) {
    struct stat status {};
    const base::Descriptor file = open_regular_file(path, status);
    return file ? base::read_all(file.get()).value_or("") : "";
}

enum class Identity { same, other, unknown };

Identity compare_inodes(const Sighting& sighting, int64_t written_unix_ns) {
    struct stat status {};
    const base::Descriptor file = open_regular_file(sighting.path, status);
    if (!file) return Identity::other;
    const bool is_newer =
        written_unix_ns != 0 && symbols::unix_ns(status.st_mtim) > written_unix_ns;
    if (is_newer) return Identity::other;
    if (sighting.inode == 0) return Identity::unknown;
    if (status.st_ino != sighting.inode) {
        return status.st_dev == sighting.device ? Identity::other : Identity::unknown;
    }
    uint64_t generation = 0;
    const bool is_reused = sighting.generation != 0 &&
                           ioctl(file.get(), FS_IOC_GETVERSION, &generation) == 0 &&
                           generation != sighting.generation;
    return is_reused ? Identity::other : Identity::same;
}

// The loader maps the whole pages of a segment.
bool has_mapped_segment(const symbols::ElfFile& file, const Binary& binary) {
    constexpr uint64_t page = 4096;
    return std::ranges::any_of(file.image().segments(), [&](const Elf64_Phdr& segment) {
        const uint64_t end = (segment.p_offset + segment.p_filesz + page - 1) / page * page;
        return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
               segment.p_offset / page * page == binary.offset &&
               (end == binary.offset + binary.size || binary.offset == 0);
    });
}

std::string running_kernels_id() {
    const std::string notes = base::read_file("/sys/kernel/notes").value_or("");
    const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
    for (symbols::ByteReader reader(symbols::as_region(notes)); !reader.at_end();) {
        const auto note = reader.read<Elf64_Nhdr>();
        const std::string_view owner = padded_text(reader.take(padded(note.n_namesz)));
        const std::string_view value = symbols::as_text(reader.take(padded(note.n_descsz)));
        if (owner == "GNU" && note.n_type == NT_GNU_BUILD_ID) {
            return base::to_hex(value.substr(0, note.n_descsz));
        }
    }
    return "";
}

// 0 if the list lacks the symbol, or hides its address.
uint64_t address_in_list(std::string_view list, std::string_view symbol) {
    const size_t end = list.find(fmt::format(" {}\n", symbol));
    if (end == list.npos) return 0;
    uint64_t address = 0;
    std::from_chars(list.data() + (list.rfind('\n', end) + 1), list.data() + end, address, 16);
    return address;
}

void name_generated_code(FrameNamer& namer, const profile::Profile& profile,
                         std::span<const profile::FrameId> frames, std::string_view list) {
    symbols::AddressMap<std::string_view> names;
    for (size_t end = 0; (end = list.find('\n')) != list.npos; list.remove_prefix(end + 1)) {
        if (const auto entry = symbols::parse_jit_entry(list.substr(0, end))) {
            names.assign(entry->start, entry->end, entry->name);
        }
    }
    for (const profile::FrameId frame : frames) {
        if (const std::string_view* name = names.find(profile.frames[frame].offset)) {
            const symbols::Symbol symbol{*name};
            namer.name(frame, {&symbol, 1});
        }
    }
}

}  // namespace

Modules::Modules(Builder& builder, Binaries& binaries, const Header& header,
                 int64_t written_unix_ns)
    : builder_(builder),
      binaries_(binaries),
      header_(header),
      written_unix_ns_(written_unix_ns),
      code_(builder, binaries),
      kernel_(code_.add_other("[kernel]", ModuleKind::kernel)),
      truncated_(code_.add_other("[truncated]", ModuleKind::truncated)),
      unknown_(code_.add_other("[anonymous]", ModuleKind::anonymous)) {}

Binary& Modules::find(Sighting sighting) {
    auto& [key, binary] = *sightings_.try_emplace(std::move(sighting)).first;
    binary.sighting = &key;
    return binary;
}

profile::FrameId Modules::frame(Binary& binary, uint64_t offset) {
    if (!binary.module) binary.module = open(binary);
    return code_.frame(*binary.module, offset);
}

profile::ModuleId Modules::open(const Binary& binary) {
    const std::string& path = binary.sighting->path;
    if (path.empty()) return code_.add_other("[anonymous]", ModuleKind::anonymous);
    std::string id = binary.sighting->build_id;
    if (const auto listed = header_.build_ids.find(path);
        id.empty() && listed != header_.build_ids.end()) {
        id = listed->second;
    }
    if (path == "[vdso]") {
        auto own = symbols::own_vdso();
        if (own && (id.empty() ? is_same_kernel() : own->build_id() == id)) {
            return code_.add_file(path, id, {std::move(own)}, true);
        }
    } else if (id.empty()) {
        return open_without_id(binary);
    }
    return code_.add_file(path, id,
                          symbols::find_module(path, id, binaries_.sysroot, binaries_.debug), true);
}

// perf lists no ids in a pipe or an unfinished file, nor those of modules that only hold callers.
profile::ModuleId Modules::open_without_id(const Binary& binary) {
    const std::string& path = binary.sighting->path;
    symbols::FoundModule found;
    if (!binaries_.sysroot.empty()) found = symbols::open_module(binaries_.sysroot, path);
    const bool is_given = found.file != nullptr;
    if (!is_given) found = symbols::open_module("", path);
    if (!found.file) return code_.add_file(path, "", found, false);
    Identity identity =
        is_given ? Identity::unknown : compare_inodes(*binary.sighting, written_unix_ns_);
    if (identity == Identity::unknown && !has_mapped_segment(*found.file, binary)) {
        identity = Identity::other;
    }
    if (identity == Identity::other) found = {.problem = "the file there is not the one that ran"};
    return code_.add_file(path, "", found, is_given || identity == Identity::same);
}

bool Modules::is_same_kernel() const {
    utsname system{};
    return uname(&system) == 0 &&
           (header_.kernel_release.empty() || header_.kernel_release == system.release);
}

void Modules::place_kernel(std::string_view symbol, uint64_t address) {
    kernel_anchor_ = symbol;
    kernel_anchor_address_ = address;
}

void Modules::read_kernel_symbols() {
    kernel_symbols_.emplace();
    const std::string running = running_kernels_id();
    const auto listed = header_.build_ids.find("[kernel.kallsyms]");
    const bool has_id = listed != header_.build_ids.end();
    const std::string id = has_id ? listed->second : is_same_kernel() ? running : "";
    // perf's copy is quicker to read, but can be from another boot.
    std::vector<std::string> paths;
    if (!id.empty()) {
        paths.push_back(
            fmt::format("{}/[kernel.kallsyms]/{}/kallsyms", symbols::perf_cache_directory(), id));
    }
    if (has_id ? id == running : is_same_kernel()) paths.emplace_back("/proc/kallsyms");
    std::string best;
    for (const std::string& path : paths) {
        std::string list = kernel_anchor_address_ != 0 ? read_regular_file(path) : "";
        const uint64_t address = address_in_list(list, kernel_anchor_);
        // Without an id or a release, only its place says that this is the kernel that ran.
        const bool may_move = has_id || !header_.kernel_release.empty();
        if (address == 0 || (address != kernel_anchor_address_ && !may_move)) continue;
        kernel_shift_ = address - kernel_anchor_address_;
        best = std::move(list);
        if (kernel_shift_ == 0) break;
    }
    // The kernel's modules come last, and move on their own.
    if (const size_t tab = best.find('\t'); kernel_shift_ != 0 && tab != best.npos)
        best.resize(tab);
    kernel_symbols_->add_lines(best);
    kernel_symbols_->finish();
}

std::optional<profile::FrameId> Modules::kernel_frame(uint64_t address) {
    const auto [entry, is_new] = kernel_frames_.try_emplace(address);
    if (is_new) {
        if (!kernel_symbols_) read_kernel_symbols();
        if (!kernel_symbols_->name_at(address + kernel_shift_).empty()) {
            entry->second = code_.frame(kernel_, address);
        }
    }
    return entry->second;
}

void Modules::name_frames() {
    code_.name_frames();
    profile::Profile& profile = builder_.profile();
    FrameNamer namer(profile);
    const auto frames = frames_by_module(profile);
    for (const profile::FrameId frame : frames[kernel_]) {
        const uint64_t address = profile.frames[frame].offset;
        if (address == 0) continue;
        const symbols::Symbol symbol{kernel_symbols_->name_at(address + kernel_shift_)};
        namer.name(frame, {&symbol, 1});
    }
    for (const auto& [sighting, binary] : sightings_) {
        if (!sighting.path.empty() || !binary.module) continue;
        const std::string path = fmt::format("/tmp/perf-{}.map", sighting.pid);
        std::string list = read_regular_file(binaries_.sysroot + path);
        if (list.empty()) list = read_regular_file(path);
        name_generated_code(namer, profile, frames[*binary.module], list);
    }
}

}  // namespace sonde::formats::perf
