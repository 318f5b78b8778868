#include "capture/translation/refusals.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "capture/heap/unseen_heaps.h"
#include "capture/process/launch.h"
#include "symbols/elf_file.h"
#include "symbols/elf_image.h"
#include "wire/executable.h"

namespace sonde::capture {
namespace {

using wire::Obstacle;

constexpr int deepest_script = 5;  // The kernel's limits.
constexpr size_t script_line_size = 256;

[[noreturn]] void refuse(const std::string& name, std::string_view cause, std::string_view remedy) {
    throw base::Error(fmt::format("cannot translate {}: {}. {}", name, cause, remedy),
                      base::status_recording_failed);
}

// The start of a file that execve would accept as a file.
std::string read_start(const std::string& name, const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || access(path.c_str(), X_OK) != 0)
        fail_to_run(name, errno);
    if (!S_ISREG(status.st_mode)) fail_to_run(name, EACCES);
    const base::Descriptor file = base::open_for_reading(path);
    if (!file) refuse(path, "it can be run, but not read", "Make it readable.");
    std::string start(script_line_size, '\0');
    start.resize(std::max<ssize_t>(read(file.get(), start.data(), start.size()), 0));
    return start;
}

void check_elf(const std::string& name, const std::string& path, std::string_view start) {
    if (start.size() > EI_CLASS && start[EI_CLASS] == ELFCLASS32) {
        refuse(path, "it is a 32-bit program", "Build it for x86-64.");
    }
    const Obstacle obstacle = wire::inspect_executable(AT_FDCWD, path.c_str());
    if (obstacle == Obstacle::foreign_program) {
        refuse(path, "it is not an x86-64 program", "Build it for x86-64.");
    }
    if (obstacle == Obstacle::privileged)
        refuse(path, explain(obstacle).cause, explain(obstacle).remedy);
    std::string loader;
    try {
        const symbols::ElfFile file(base::open_for_reading(path), path);
        const Elf64_Phdr* segment = file.image().find_segment(PT_INTERP);
        if (segment != nullptr) loader = symbols::string_at(file.image().contents(*segment), 0);
    } catch (const base::Error& error) {
        throw base::Error(fmt::format("cannot run {}: {}", name, error.what()),
                          base::status_cannot_run);
    }
    if (!loader.empty()) read_start(name, loader);
}

// False if the file is in no format that the kernel runs.
bool check_program(const std::string& name, std::string path) {
    for (int depth = 0; depth <= deepest_script; ++depth) {
        const std::string start = read_start(name, path);
        if (start.starts_with(ELFMAG)) {
            check_elf(name, path, start);
            return true;
        }
        const size_t first = start.find_first_not_of(" \t", 2);
        if (!start.starts_with("#!") || first == start.npos || start[first] == '\n') return false;
        path = start.substr(first, start.find_first_of(" \t\n", first) - first);
    }
    fail_to_run(name, ELOOP);
}

}  // namespace

Program find_translatable(const std::vector<std::string>& command) {
    const std::string& name = command.front();
    Program program{find_program(name), command};
    const bool is_found = program.path != name || name.find('/') != name.npos;
    if (!is_found) fail_to_run(name, ENOENT);
    if (check_program(name, program.path)) return program;
    program.arguments.front() = std::exchange(program.path, "/bin/sh");
    program.arguments.insert(program.arguments.begin(), program.path);
    return program;
}

std::optional<profile::Warning> warn_of_untranslated(Obstacle obstacle,
                                                     const std::map<std::string, int64_t>& runs) {
    constexpr size_t most_named = 3;
    std::vector<std::string> names;
    for (const auto& [name, count] : runs) {
        if (count > 0) names.push_back(name);
    }
    if (names.empty()) return std::nullopt;
    const std::string more =
        names.size() > most_named ? fmt::format(" and {} more", names.size() - most_named) : "";
    names.resize(std::min(names.size(), most_named));
    Explanation explanation{"the translator could not start it",
                            "Run Sonde on the program itself."};
    if (obstacle == Obstacle::foreign_program) {
        explanation = {explain(obstacle).cause, "Build it for x86-64."};
    } else if (obstacle == Obstacle::privileged || obstacle == Obstacle::no_access) {
        explanation = explain(obstacle);
    } else if (obstacle == Obstacle::other_recording) {
        explanation = {explain(obstacle).cause, "See that recording."};
    }
    return profile::Warning{"not-counted",
                            fmt::format("{}{} ran natively, and is not in this recording: {}.",
                                        fmt::join(names, ", "), more, explanation.cause),
                            std::string(explanation.remedy)};
}

}  // namespace sonde::capture
