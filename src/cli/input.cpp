#include "cli/input.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <sstream>

#include "analysis/counts/physical_frames.h"
#include "analysis/estimated_stacks.h"
#include "analysis/executables.h"
#include "analysis/reshape.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "cli/input_files.h"
#include "formats/bounds.h"
#include "formats/heap_stacks.h"
#include "formats/listings.h"
#include "formats/load.h"
#include "formats/lsan_suppressions.h"

namespace sonde::cli {
namespace {

namespace fs = std::filesystem;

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

// The option that asks about single processes or moments, if one does.
std::string_view option_against_pooling(const InputOptions& options) {
    const analysis::Filter& filter = options.filter;
    if (!filter.from.empty()) return "--from";
    if (!filter.to.empty()) return "--to";
    if (!filter.thread.empty()) return "--thread";
    if (filter.shape.by_thread) return "--by-thread";
    if (!options.allocators.ignored.empty()) return "--ignore-fn";  // It moves the peaks.
    std::istringstream processes(filter.process);
    for (std::string item; std::getline(processes, item, ',');) {
        if (item.find_first_not_of("0123456789") == item.npos) return "--process with an id";
    }
    return options.view_against_pooling;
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

std::vector<std::string> input_files(const InputOptions& options) {
    return options.files.empty() ? std::vector{newest_recording(".")} : expand_words(options.files);
}

InputOptions input_for_view(InputOptions options, std::string_view view, bool is_time_ordered) {
    if (view == "timeline" || view == "growth" || view == "processes" || view == "threads") {
        options.view_against_pooling = fmt::format("--view {}", view);
    }
    if (is_time_ordered) options.view_against_pooling = "--time-ordered";
    options.lists_code = view == "lines" || view == "asm";
    return options;
}

Pooling pooling_of(const InputOptions& options) {
    const std::string_view obstacle =
        options.no_pool ? "--no-pool" : option_against_pooling(options);
    if (obstacle.empty()) return options.pool ? Pooling::always : Pooling::if_many;
    if (options.pool) {
        base::fail("--pool keeps neither times nor single processes, so it cannot go with {}",
                   obstacle);
    }
    return Pooling::never;
}

Input read_unshaped(const std::vector<std::string>& files, const InputOptions& options,
                    Names names) {
    std::vector<std::string> patterns = read_patterns(options.suppression_files);
    const formats::Binaries binaries = find_binaries(options);
    const Summing summing{.binaries = binaries,
                          .pooling = pooling_of(options),
                          .keeps_builds_apart = options.lists_code,
                          .skips_bad_files = options.skip_bad,
                          .needs_only_stacks = names == Names::mangled};
    Input input{read_and_sum(files, summing), options.filter, binaries};
    profile::Profile& profile = input.profile;
    if (const auto excess = files.size() > 1 ? formats::drop_excesses(profile) : std::nullopt) {
        base::fail("cannot sum the files: {}", *excess);
    }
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
