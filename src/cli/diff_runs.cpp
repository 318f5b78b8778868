#include "cli/diff_runs.h"

#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "base/error.h"
#include "cli/summing.h"
#include "formats/import/input.h"

namespace sonde::cli {
namespace {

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

// A pipe could not be read again, and loading names any fault of the file.
std::optional<RunPart> part_of_run(const std::string& path) {
    if (const auto run = peek_at_run(path)) {
        if (run->part == 0) return std::nullopt;
        return RunPart{std::to_string(run->id), path};
    }
    constexpr size_t usual_start = 64 << 10;
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return std::nullopt;
    formats::Input input(path);
    return callgrind_part(path, input.peek(usual_start));
}

}  // namespace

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
