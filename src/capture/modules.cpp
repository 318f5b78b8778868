#include "capture/modules.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "symbols/module_search.h"
#include "symbols/variables.h"

namespace sonde::capture {
namespace {

using File = std::shared_ptr<const symbols::ElfFile>;

constexpr std::string_view vdso_name = "[vdso]";
constexpr uint64_t largest_memory_image = uint64_t{2} << 30;

// Lays a module's loaded segments out as its file had them.
std::string copy_from_memory(pid_t pid, const std::vector<MapEntry>& maps, const MapEntry& part) {
    // The address is the target's word, and could be that of gigabytes of something else.
    const auto is_elf_header = [&](const MapEntry& entry) {
        if (entry.inode != part.inode || entry.offset != 0) return false;
        const auto start = read_value<std::array<char, SELFMAG>>(pid, entry.start);
        return start && std::string_view(start->data(), start->size()) == ELFMAG;
    };
    std::string image;
    if (part.inode == 0 || std::ranges::none_of(maps, is_elf_header)) return image;
    for (const MapEntry& entry : maps) {
        const uint64_t end = entry.offset + (entry.end - entry.start);
        if (entry.inode != part.inode || entry.path != part.path || !entry.is_readable ||
            end > largest_memory_image) {
            continue;
        }
        // Where segments share a page, the earlier copy of it has not been written to.
        const uint64_t from = std::max<uint64_t>(entry.offset, image.size());
        if (from >= end) continue;
        image.resize(end);
        read_memory(pid, entry.start + (from - entry.offset),
                    std::as_writable_bytes(std::span(image)).subspan(from));
    }
    return image;
}

// Tries one way after another to reach the file that was mapped.
class Search {
public:
    explicit Search(ModuleSighting sighting) : wanted_(std::move(sighting)) {
        if (wanted_.path != vdso_name) maps_ = read_maps(wanted_.pid);
        entry_ = entry_at(maps_, wanted_.address);
        // The loader's name for a file can be relative, a link or empty. The kernel's is better.
        if (entry_ != nullptr && wanted_.inode == 0 && !entry_->path.empty() && wanted_.is_live) {
            wanted_.path = entry_->path;
            wanted_.inode = entry_->inode;
        }
        if (entry_ != nullptr && entry_->path != wanted_.path) entry_ = nullptr;
    }

    const ModuleSighting& wanted() const { return wanted_; }

    Module open() {
        const File file = wanted_.path == vdso_name ? own_vdso() : find_file();
        Module module{.row = {.path = wanted_.path, .build_id = wanted_.build_id}, .file = file};
        if (file) {
            module.row.build_id = file->build_id();
        } else {
            module.row.symbols = profile::SymbolLevel::unreadable;
            module.row.problem = problem_;
        }
        return module;
    }

private:
    File find_file() {
        const pid_t pid = wanted_.pid;
        const bool is_absolute = wanted_.path.starts_with('/');
        if (File file = from_path(proc_path(pid, is_absolute ? "root" : "cwd/") + wanted_.path)) {
            return file;
        }
        problem_.clear();
        if (File file = from_path(wanted_.path)) return file;
        if (File file = from_path(proc_path(pid, "exe"), Match::exactly)) return file;
        if (entry_ == nullptr) return nullptr;
        const auto range = fmt::format("map_files/{:x}-{:x}", entry_->start, entry_->end);
        if (File file = from_path(proc_path(pid, range))) return file;
        return checked(copy_from_memory(pid, maps_, *entry_));
    }

    // Every 64-bit process has the same one.
    File own_vdso() {
        const File file = symbols::own_vdso();
        return file ? if_wanted(file) : note("Sonde has no vDSO of its own to read");
    }

    enum class Match : bool { exactly, or_by_age };

    File from_path(const std::string& path, Match match = Match::or_by_age) {
        // Without waiting, in case the path now names a pipe.
        base::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
        struct stat status {};
        if (!file || fstat(file.get(), &status) != 0) return note(base::describe_errno(errno));
        if (!S_ISREG(status.st_mode)) return note("it is not a regular file");
        // Overlay file systems can report another inode than the mapping's. File times lag by up
        // to one tick.
        const int64_t changed = status.st_ctim.tv_sec * second + status.st_ctim.tv_nsec;
        const bool is_old =
            match == Match::or_by_age && changed + 20 * millisecond < wanted_.unix_time;
        if (wanted_.build_id.empty() && status.st_ino != wanted_.inode && !is_old) {
            return note("it was replaced while the program ran");
        }
        return checked(std::move(file));
    }

    template <class Source>
    File checked(Source source) {
        try {
            return if_wanted(
                std::make_shared<const symbols::ElfFile>(std::move(source), wanted_.path));
        } catch (const base::Error& error) {
            return note(error.what());
        }
    }

    File if_wanted(const File& file) {
        if (wanted_.build_id.empty() || file->build_id() == wanted_.build_id) return file;
        return note("it was replaced while the program ran");
    }

    File note(std::string_view problem) {
        if (problem_.empty()) problem_ = problem;
        return nullptr;
    }

    ModuleSighting wanted_;
    std::vector<MapEntry> maps_;
    const MapEntry* entry_ = nullptr;
    std::string problem_;
};

}  // namespace

Module& ModuleCatalog::code_made_by(pid_t pid) {
    Module*& module = made_by_[pid];
    if (module != nullptr) return *module;
    module = &add({anonymous_.row});
    // The way through /proc lasts only as long as the process.
    std::error_code error;
    const std::string root = proc_path(pid, "root");
    const bool has_own_tmp = !std::filesystem::equivalent("/tmp", root + "/tmp", error) && !error;
    if (const auto stat = read_task_stat(pid, pid)) {
        module->jit_map_since =
            read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME) + stat->start_time - second;
    }
    const pid_t inner_pid = read_inner_id(pid, pid);
    module->jit_map = fmt::format("{}/tmp/perf-{}.map", has_own_tmp ? root : "",
                                  inner_pid != 0 ? inner_pid : pid);
    return *module;
}

Module& ModuleCatalog::label(const std::string& text) {
    Module*& module = labels_[text];
    if (module == nullptr) module = &add({{.path = text, .kind = profile::ModuleKind::label}});
    return *module;
}

Module& ModuleCatalog::find(const ModuleSighting& sighting) {
    const auto known = [&](const ModuleSighting& wanted) -> Module* {
        Module* module = nullptr;
        if (const auto found = by_build_id_.find(wanted.build_id); found != by_build_id_.end()) {
            module = found->second;
        } else if (const auto same = by_path_and_inode_.find(std::pair(wanted.path, wanted.inode));
                   wanted.build_id.empty() && same != by_path_and_inode_.end()) {
            module = same->second;
        }
        return module != nullptr && module->file && !module->file->has_changed() ? module : nullptr;
    };
    if (Module* module = known(sighting)) return *module;
    Search search(sighting);
    if (Module* module = known(search.wanted())) return *module;

    Module opened = search.open();
    Module* module = known({.build_id = opened.row.build_id});
    Module*& by_place = by_path_and_inode_[{search.wanted().path, search.wanted().inode}];
    const bool fails_again = !opened.file && by_place != nullptr && by_place->row == opened.row;
    if (!fails_again) by_place = module != nullptr ? module : &add(std::move(opened));
    return *by_place;
}

Module& ModuleCatalog::add(Module module) {
    Module& added = modules_.emplace_back(std::move(module));
    if (!added.row.build_id.empty()) by_build_id_[added.row.build_id] = &added;
    added.is_agent = added.file && added.row.path.find("sonde-agent") != std::string::npos &&
                     symbols::find_export(*added.file, "sonde_control");
    return added;
}

}  // namespace sonde::capture
