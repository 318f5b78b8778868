#include "cli/diff_runs.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "base/error.h"
#include "formats/import/input.h"
#include "store/reader.h"

namespace sonde::cli {
namespace {

// Its recordings or, if it has none, all its files.
std::vector<std::string> files_in_directory(const std::string& directory) {
    std::vector<std::string> files;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
        std::error_code unreadable;
        if (entry.path().filename().string().starts_with('.') || entry.is_directory(unreadable)) {
            continue;
        }
        files.push_back(entry.path());
    }
    if (error) base::fail("cannot read {}: {}", directory, error.message());
    if (files.empty()) base::fail("there is no file in the directory {}", directory);
    const auto is_other = [](const std::string& path) { return !path.ends_with(".sonde"); };
    if (!std::ranges::all_of(files, is_other)) std::erase_if(files, is_other);
    std::ranges::sort(files);
    return files;
}

std::vector<std::string> files_matching(const std::string& pattern) {
    glob_t found{};
    const bool matches = glob(pattern.c_str(), 0, nullptr, &found) == 0;
    std::vector<std::string> files(found.gl_pathv, found.gl_pathv + (matches ? found.gl_pathc : 0));
    globfree(&found);
    if (!matches) base::fail("no file matches '{}'", pattern);
    return files;
}

// The id of the run, if the file is a part of one. Any start of a recording can be read, and the
// first chunk tells. A pipe could not be read again, and loading names any fault of the file.
std::optional<uint64_t> rotated_run_of(const std::string& path) {
    constexpr size_t usual_start = 64 << 10;
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return std::nullopt;
    formats::Input input(path);
    if (!store::is_recording(input.peek(usual_start))) return std::nullopt;
    profile::Run run = store::read_recording(input.peek(usual_start), path).run;
    if (run.id == 0) run = store::read_recording(input.read_all(), path).run;
    return run.part != 0 ? std::optional(run.id) : std::nullopt;
}

}  // namespace

std::vector<std::string> expand_files(const std::vector<std::string>& words) {
    std::vector<std::string> files;
    std::set<std::filesystem::path> known;
    for (const std::string& word : words) {
        std::error_code error;
        const bool is_pattern =
            word.find_first_of("*?[") != word.npos && !std::filesystem::exists(word, error);
        const bool is_directory = word != "-" && std::filesystem::is_directory(word, error);
        for (std::string& file : is_pattern     ? files_matching(word)
                                 : is_directory ? files_in_directory(word)
                                                : std::vector{word}) {
            const std::filesystem::path real = std::filesystem::canonical(file, error);
            if (error || known.insert(real).second) files.push_back(std::move(file));
        }
    }
    return files;
}

std::vector<std::vector<std::string>> group_into_runs(const std::vector<std::string>& files) {
    std::vector<std::vector<std::string>> runs;
    std::map<uint64_t, size_t> places;
    for (const std::string& file : files) {
        const auto id = files.size() > 1 ? rotated_run_of(file) : std::nullopt;
        const size_t place = id ? places.try_emplace(*id, runs.size()).first->second : runs.size();
        if (place == runs.size()) runs.emplace_back();
        runs[place].push_back(file);
    }
    return runs;
}

}  // namespace sonde::cli
