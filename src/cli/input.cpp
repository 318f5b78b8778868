#include "cli/input.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "analysis/executables.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "formats/heap_stacks.h"
#include "formats/join.h"
#include "formats/load.h"
#include "formats/lsan_suppressions.h"
#include "formats/merge.h"

namespace sonde::cli {
namespace {

namespace fs = std::filesystem;

// Page faults are nearly half of the time that a large recording takes to read and sum. So malloc
// gets one stretch of huge pages, and keeps what is freed. All of this is advice, and may fail.
void make_room_for(size_t file_size) {
    constexpr size_t smallest_file = size_t{128} << 10;
    constexpr size_t expansion = 512;  // Tables reserve far more than they touch.
    constexpr int most = 1 << 30;
    if (file_size < smallest_file) return;
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 2 * (most - 1));
    const size_t size = std::min<size_t>(file_size * expansion, most);
    char* room = static_cast<char*>(std::malloc(size));
    if (!room) return;
    const size_t before = reinterpret_cast<uintptr_t>(room) % getpagesize();
    madvise(room - before, size + before, MADV_HUGEPAGE);
    std::free(room);
}

profile::Profile read_one(const std::string& path) {
    const std::string name = path == "-" ? "standard input" : path;
    const auto bytes = path == "-" ? base::read_all(STDIN_FILENO) : base::read_file(path);
    if (!bytes) base::fail("cannot read {}: {}", name, base::describe_errno(errno));
    make_room_for(bytes->size());
    return formats::parse(*bytes, name);
}

profile::Profile read_and_sum(const std::vector<std::string>& files) {
    std::optional<profile::Profile> sum;
    const auto add = [&](profile::Profile run) {
        if (sum) return formats::merge(*sum, std::move(run));
        sum = std::move(run);
    };
    std::vector<profile::Profile> parts;
    for (const std::string& file : files) {
        profile::Profile profile = read_one(file);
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

std::vector<std::string> input_files(const InputOptions& options) {
    return options.files.empty() ? std::vector{newest_recording(".")} : options.files;
}

Input read_input(const std::vector<std::string>& files, const InputOptions& options, Names names) {
    std::vector<std::string> patterns = read_patterns(options.suppression_files);
    Input input{read_and_sum(files), options.filter};
    profile::Profile& profile = input.profile;
    formats::name_frames(profile);
    if (names != Names::mangled) formats::demangle_names(profile);
    // Patterns may name the allocators too, so they see the stacks whole.
    input.filter.suppressions = analysis::Suppressions(profile, std::move(patterns));
    formats::trim_heap_stacks(profile);
    apply_allocator_options(profile, options.allocators);
    if (names == Names::labelled) analysis::label_executables(profile);
    return input;
}

}  // namespace sonde::cli
