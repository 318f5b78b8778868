#include "cli/input.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <set>

#include "analysis/counts/physical_frames.h"
#include "analysis/estimated_stacks.h"
#include "analysis/executables.h"
#include "analysis/reshape.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/console.h"
#include "formats/heap_stacks.h"
#include "formats/join.h"
#include "formats/listings.h"
#include "formats/load.h"
#include "formats/lsan_suppressions.h"
#include "formats/merge.h"

namespace sonde::cli {
namespace {

namespace fs = std::filesystem;

// Page faults are nearly half of the time that a large recording takes to read and sum. So malloc
// gets one stretch of huge pages, and keeps what is freed. All of this is advice, and may fail.
void make_room_for(const std::string& path) {
    std::error_code error;
    const size_t file_size = fs::file_size(path, error);
    constexpr size_t smallest_file = size_t{128} << 10;
    constexpr size_t expansion = 512;  // Tables reserve far more than they touch.
    constexpr int most = 1 << 30;
    if (error || !path.ends_with(".sonde") || file_size < smallest_file) return;
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 2 * (most - 1));
    const size_t size = std::min<size_t>(file_size * expansion, most);
    char* room = static_cast<char*>(std::malloc(size));
    if (!room) return;
    const size_t before = reinterpret_cast<uintptr_t>(room) % getpagesize();
    madvise(room - before, size + before, MADV_HUGEPAGE);
    std::free(room);
}

formats::Binaries find_binaries(const InputOptions& options) {
    const auto require_folder = [](std::string_view option, const std::string& path) {
        std::error_code error;
        if (!fs::is_directory(path, error)) base::fail("{} {} is not a directory", option, path);
    };
    formats::Binaries binaries{.executable = options.executable, .sysroot = options.sysroot};
    if (!options.sysroot.empty()) require_folder("--sysroot", options.sysroot);
    for (const std::string& path : options.debug_directories) require_folder("--debug-dir", path);
    std::vector<std::string>& directories = binaries.debug.directories;
    directories.insert(directories.begin(), options.debug_directories.begin(),
                       options.debug_directories.end());
    return binaries;
}

profile::Profile read_one(const std::string& path, formats::Binaries& binaries, Names names) {
    make_room_for(path);
    ProgressLine progress;
    binaries.debug.progress = [&](std::string_view text) {
        progress.show(text);
        return true;
    };
    formats::Input input(path, [&](uint64_t done, uint64_t total) {
        progress.show(
            fmt::format("Reading {}: {}{}", base::file_name(path),
                        base::format_bytes(static_cast<double>(done)),
                        total == 0 ? "" : " of " + base::format_bytes(static_cast<double>(total))));
    });
    return formats::parse(input, binaries, /*needs_only_stacks=*/names == Names::mangled);
}

// Arcs and stacks cannot be summed, so the arcs give way.
void add_run(profile::Profile& sum, profile::Profile run) {
    if (sum.import.callers != run.import.callers) {
        for (profile::Profile* side : {&sum, &run}) {
            formats::name_frames(*side);
            analysis::estimate_stacks(*side);
        }
    }
    formats::merge(sum, std::move(run));
}

profile::Profile read_and_sum(const std::vector<std::string>& files, formats::Binaries binaries,
                              Names names) {
    std::optional<profile::Profile> sum;
    const auto add = [&](profile::Profile run) {
        if (sum) return add_run(*sum, std::move(run));
        sum = std::move(run);
    };
    std::vector<profile::Profile> parts;
    for (const std::string& file : files) {
        profile::Profile profile = read_one(file, binaries, names);
        profile.run.part != 0 ? parts.push_back(std::move(profile)) : add(std::move(profile));
    }
    for (profile::Profile& run : formats::join_parts(std::move(parts))) add(std::move(run));
    return std::move(sum).value();
}

std::vector<std::string> read_patterns(const std::vector<std::string>& paths) {
    std::vector<std::string> patterns;
    for (const std::string& path : paths) {
        const auto text = base::read_file(path);
        if (!text) base::fail("cannot read {}: {}", path, base::describe_errno(errno));
        for (std::string& pattern : formats::parse_lsan_suppressions(*text, path)) {
            patterns.push_back(std::move(pattern));
        }
    }
    return patterns;
}

}  // namespace

std::string newest_recording(const std::string& directory) {
    std::optional<std::pair<fs::file_time_type, fs::path>> newest;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
        if (entry.path().extension() != ".sonde" || !entry.is_regular_file(error)) continue;
        const std::pair candidate(entry.last_write_time(error), entry.path());
        if (!newest || candidate > *newest) newest = candidate;
    }
    if (!newest) {
        base::fail(
            "there is no .sonde file in this directory. Name a recording, or make one with "
            "`sonde record -- COMMAND`.");
    }
    return newest->second.lexically_normal();
}

std::vector<std::string> without_empty_stems(std::vector<std::string> files) {
    const std::set<std::string> all(files.begin(), files.end());
    std::erase_if(files, [&](const std::string& path) {
        std::error_code error;
        return all.contains(path + "-01") && fs::file_size(path, error) == 0;
    });
    return files;
}

std::vector<std::string> input_files(const InputOptions& options) {
    return options.files.empty() ? std::vector{newest_recording(".")}
                                 : without_empty_stems(options.files);
}

Input read_unshaped(const std::vector<std::string>& files, const InputOptions& options,
                    Names names) {
    std::vector<std::string> patterns = read_patterns(options.suppression_files);
    const formats::Binaries binaries = find_binaries(options);
    Input input{read_and_sum(files, binaries, names), options.filter, binaries};
    profile::Profile& profile = input.profile;
    patterns.insert(patterns.end(), profile.import.suppressions.begin(),
                    profile.import.suppressions.end());
    formats::name_frames(profile);
    if (names != Names::mangled) formats::demangle_names(profile);
    analysis::keep_physical_frames(profile);
    // Patterns may name the allocators too, so they see the stacks whole.
    input.filter.suppressions = analysis::Suppressions(profile, std::move(patterns));
    formats::trim_heap_stacks(profile);
    apply_allocator_options(profile, options.allocators);
    return input;
}

Input read_input(const std::vector<std::string>& files, const InputOptions& options, Names names,
                 Needs needs) {
    Input input = read_unshaped(files, options, names);
    profile::Profile& profile = input.profile;
    // Arcs belong to no thread or process.
    const analysis::Filter& filter = options.filter;
    if (needs == Needs::stacks || !filter.keeps_all() || filter.shape != analysis::Shape()) {
        analysis::estimate_stacks(profile);
    }
    analysis::reshape(profile, input.filter);
    if (names == Names::labelled) analysis::label_executables(profile);
    return input;
}

// Frames have file offsets. Any of a module's code tells how they differ from its addresses.
void find_addresses(Input& input) {
    profile::Profile& profile = input.profile;
    base::Table<profile::ModuleId, bool> is_known(profile.modules.size());
    for (const profile::CodeBlock& block : profile.code_blocks) is_known[block.module] = true;
    std::vector<profile::FrameId> frames;
    for (const profile::FrameId id : profile.frames.ids()) {
        const profile::Frame& frame = profile.frames[id];
        if (!frame.is_entry || is_known[frame.module]) continue;
        is_known[frame.module] = true;
        frames.push_back(id);
    }
    formats::ListingCompleter(profile, {input.binaries})
        .complete(frames, formats::CodeWanted::near_frames);
}

}  // namespace sonde::cli
