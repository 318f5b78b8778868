#include "cli/input_files.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include "base/error.h"

namespace sonde::cli {
namespace {

namespace fs = std::filesystem;

struct DirectoryEntries {
    std::vector<std::string> recordings;
    std::vector<std::string> other_files;
    std::vector<std::string> directories;  // Not those behind links, which can form a loop.
};

DirectoryEntries entries_of(const std::string& directory) {
    DirectoryEntries entries;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(directory, error)) {
        std::error_code unreadable;
        const fs::path& path = entry.path();
        if (path.filename().string().starts_with('.')) continue;
        if (!entry.is_directory(unreadable)) {
            (path.extension() == ".sonde" ? entries.recordings : entries.other_files)
                .push_back(path);
        } else if (!entry.is_symlink(unreadable) && path.filename() != "lost+found") {
            entries.directories.push_back(path);
        }
    }
    if (error) base::fail("cannot read {}: {}", directory, error.message());
    return entries;
}

// A directory's own or, if it has none, those of the directories in it: one for each host, say.
std::vector<std::string> recordings_among(DirectoryEntries entries) {
    if (!entries.recordings.empty()) return std::move(entries.recordings);
    std::vector<std::string> all;
    for (const std::string& directory : entries.directories) {
        std::ranges::move(recordings_among(entries_of(directory)), std::back_inserter(all));
    }
    return all;
}

// Its recordings or, if it has none, all its files.
std::vector<std::string> files_in_directory(const std::string& directory) {
    const DirectoryEntries entries = entries_of(directory);
    std::vector<std::string> files = recordings_among(entries);
    if (files.empty()) files = entries.other_files;
    if (files.empty()) base::fail("there is no file in the directory {}", directory);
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

// Callgrind leaves an empty NAME beside each thread's NAME-01, NAME-02 and so on.
std::vector<std::string> without_empty_stems(std::vector<std::string> files) {
    const std::set<std::string> all(files.begin(), files.end());
    std::erase_if(files, [&](const std::string& path) {
        std::error_code error;
        return all.contains(path + "-01") && fs::file_size(path, error) == 0;
    });
    return files;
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

std::vector<std::string> expand_words(const std::vector<std::string>& words) {
    std::vector<std::string> files;
    for (const std::string& word : words) {
        std::error_code error;
        const bool is_pattern = word.find_first_of("*?[") != word.npos && !fs::exists(word, error);
        const bool is_directory = word != "-" && fs::is_directory(word, error);
        std::ranges::copy(is_pattern     ? files_matching(word)
                          : is_directory ? files_in_directory(word)
                                         : std::vector{word},
                          std::back_inserter(files));
    }
    return without_empty_stems(std::move(files));
}

std::vector<std::string> expand_files(const std::vector<std::string>& words) {
    std::vector<std::string> files = expand_words(words);
    std::set<fs::path> known;
    std::erase_if(files, [&](const std::string& file) {
        std::error_code error;
        const fs::path real = fs::canonical(file, error);
        return !error && !known.insert(real).second;
    });
    return files;
}

}  // namespace sonde::cli
