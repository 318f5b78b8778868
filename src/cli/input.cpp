#include "cli/input.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <optional>

#include "base/descriptor.h"
#include "base/error.h"
#include "formats/load.h"
#include "formats/merge.h"

namespace sonde::cli {
namespace {

namespace fs = std::filesystem;

profile::Profile read_one(const std::string& path) {
    const std::string name = path == "-" ? "standard input" : path;
    const auto bytes = path == "-" ? base::read_all(STDIN_FILENO) : base::read_file(path);
    if (!bytes) base::fail("cannot read {}: {}", name, base::describe_errno(errno));
    return formats::parse(*bytes, name);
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

profile::Profile load(const std::vector<std::string>& files, Names names) {
    profile::Profile profile = read_one(files.front());
    for (size_t i = 1; i < files.size(); ++i) formats::merge(profile, read_one(files[i]));
    formats::prepare(profile);
    if (names == Names::demangled) formats::demangle_names(profile);
    return profile;
}

}  // namespace sonde::cli
