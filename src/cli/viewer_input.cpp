#include "cli/viewer_input.h"

#include <algorithm>

#include "base/error.h"
#include "cli/diff_runs.h"
#include "render/text.h"

namespace sonde::cli {
namespace {

server::Summed summed(std::vector<std::string> files, Input input) {
    return {std::move(files), std::move(input.profile), std::move(input.filter.suppressions)};
}

std::vector<std::string> reading_words(const InputOptions& input) {
    std::vector<std::string> words;
    const auto add = [&](const char* option, const std::vector<std::string>& values) {
        for (const std::string& value : values) {
            if (!value.empty()) words.push_back(fmt::format("{}={}", option, value));
        }
    };
    add("--alloc-fn", input.allocators.allocators);
    add("--ignore-fn", input.allocators.ignored);
    add("--suppressions", input.suppression_files);
    add("--debug-dir", input.debug_directories);
    add("--sysroot", {input.sysroot});
    add("--exe", {input.executable});
    return words;
}

}  // namespace

std::optional<server::Summed> read_baseline(const InputOptions& input,
                                            const ViewerOptions& viewer) {
    if (viewer.baseline.empty()) return std::nullopt;
    if (std::ranges::count(viewer.baseline, "-") + std::ranges::count(input.files, "-") > 1) {
        base::fail("standard input can be read only once");
    }
    const size_t before = group_into_runs(viewer.baseline).size();
    const size_t after = group_into_runs(input_files(input)).size();
    if (before != after) {
        base::fail(
            "each side's runs are summed, so --baseline needs {}, not {}. `sonde diff` compares "
            "any numbers of runs.",
            render::format_plural(static_cast<int64_t>(after), "run"), before);
    }
    return summed(viewer.baseline, read_unshaped(viewer.baseline, input, Names::demangled));
}

server::Opened open_shown(const InputOptions& input, const ViewerOptions& viewer,
                          std::optional<server::Summed> baseline) {
    formats::SourceFolders folders(viewer.source_map, viewer.source_directories);
    const std::vector<std::string> files = input_files(input);
    Input read = read_unshaped(files, input, Names::demangled);
    formats::ListingPlaces places{read.binaries, std::move(folders), /*is_confined=*/true};
    return {summed(files, std::move(read)),
            std::move(baseline),
            {input.metric, input.filter},
            std::move(places),
            reading_words(input)};
}

server::Opened open_for_viewer(const InputOptions& input, const ViewerOptions& viewer) {
    return open_shown(input, viewer, read_baseline(input, viewer));
}

}  // namespace sonde::cli
