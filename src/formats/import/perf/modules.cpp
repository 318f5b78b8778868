#include "formats/import/perf/modules.h"

#include <fmt/core.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"
#include "formats/frame_namer.h"
#include "symbols/address_map.h"
#include "symbols/elf_image.h"
#include "symbols/jit_map.h"
#include "symbols/named_file.h"

namespace sonde::formats::perf {
namespace {

using profile::ModuleKind;

base::Descriptor open_regular_file(const std::string& path, struct stat& status) {
    base::Descriptor file = symbols::open_named_file(path);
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
      kernel_(builder, code_, header),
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
        if (own && (id.empty() ? is_running_kernel(header_) : own->build_id() == id)) {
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

void Modules::name_frames() {
    code_.name_frames();
    profile::Profile& profile = builder_.profile();
    FrameNamer namer(profile);
    const auto frames = frames_by_module(profile);
    for (const auto& [sighting, binary] : sightings_) {
        if (!sighting.path.empty() || !binary.module) continue;
        const std::string path = fmt::format("/tmp/perf-{}.map", sighting.pid);
        std::string list = read_regular_file(binaries_.sysroot + path);
        if (list.empty()) list = read_regular_file(path);
        name_generated_code(namer, profile, frames[*binary.module], list);
    }
    kernel_.name_frames();
}

}  // namespace sonde::formats::perf
