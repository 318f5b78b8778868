#include "cli/diff_runs.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "base/error.h"
#include "cli/input.h"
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

// One file of a run that has several.
struct RunPart {
    std::string run;
    std::string name;  // No two parts of one run have the same.
};

// The header's line that starts with `key`, or nothing.
std::string_view header_line(std::string_view head, std::string_view key) {
    const size_t start = head.find(fmt::format("\n{}", key));
    if (start == head.npos) return {};
    return head.substr(start, head.find('\n', start + 1) - start);
}

// Callgrind writes a file for each dump and, if asked, for each thread.
std::optional<RunPart> callgrind_part(const std::string& path, std::string_view head) {
    head = head.substr(0, head.find("\nevents:"));
    const std::string_view pid = header_line(head, "pid: ");
    if (pid.empty() || header_line(head, "creator: callgrind").empty()) return std::nullopt;
    return RunPart{fmt::format("{}{}{}", std::filesystem::path(path).parent_path().string(), pid,
                               header_line(head, "cmd: ")),
                   fmt::format("{}{}", header_line(head, "part: "), header_line(head, "thread: "))};
}

// Any start of a recording can be read, and the first chunk tells. A pipe could not be read again,
// and loading names any fault of the file.
std::optional<RunPart> part_of_run(const std::string& path) {
    constexpr size_t usual_start = 64 << 10;
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return std::nullopt;
    formats::Input input(path);
    const std::string_view head = input.peek(usual_start);
    if (!store::is_recording(head)) return callgrind_part(path, head);
    profile::Run run = store::read_recording(head, path).run;
    if (run.id == 0) run = store::read_recording(input.read_all(), path).run;
    if (run.part == 0) return std::nullopt;
    return RunPart{std::to_string(run.id), path};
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
    return without_empty_stems(std::move(files));
}

std::vector<std::vector<std::string>> group_into_runs(const std::vector<std::string>& files) {
    std::vector<std::vector<std::string>> runs;
    std::map<std::string, size_t> places;
    std::set<std::pair<size_t, std::string>> taken;
    for (const std::string& file : files) {
        size_t place = runs.size();
        if (const auto part = files.size() > 1 ? part_of_run(file) : std::nullopt) {
            // In containers, many runs have one process id.
            size_t& latest = places.try_emplace(part->run, place).first->second;
            if (taken.contains({latest, part->name})) latest = place;
            place = latest;
            taken.emplace(place, part->name);
        }
        if (place == runs.size()) runs.emplace_back();
        runs[place].push_back(file);
    }
    return runs;
}

}  // namespace sonde::cli
