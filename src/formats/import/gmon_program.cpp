#include "formats/import/gmon_program.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>
#include <vector>

#include "base/error.h"
#include "symbols/elf_image.h"

namespace sonde::formats {
namespace {

using GmonProgram = std::shared_ptr<const symbols::ElfFile>;

GmonProgram open_gmon_program(const std::string& path) {
    base::Descriptor file = base::open_for_reading(path);
    if (!file) base::fail("{}", base::describe_errno(errno));
    return std::make_shared<symbols::ElfFile>(
        std::move(file), std::filesystem::absolute(path).lexically_normal().string());
}

// The start-up code asks for a histogram up to the symbol `etext`, which ends the code.
bool fits_histogram(const symbols::ElfImage& image, const GmonRecords& records) {
    const auto ends_there = [&](uint64_t end) { return (end + 3) / 4 * 4 == records.high; };
    return std::ranges::any_of(image.segments(),
                               [&](const Elf64_Phdr& segment) {
                                   return (segment.p_flags & PF_X) != 0 &&
                                          ends_there(segment.p_vaddr + segment.p_memsz);
                               }) ||
           std::ranges::any_of(image.sections(), [&](const Elf64_Shdr& section) {
               return image.name_of(section) == ".fini" &&
                      ends_there(section.sh_addr + section.sh_size);
           });
}

// The three forms that a call of mcount takes: direct, through the GOT, and through %r10.
bool follows_call(const symbols::ElfImage& image, uint64_t address) {
    constexpr size_t longest = 6;
    const std::string_view before =
        symbols::as_text(symbols::slice(image.loaded_from(address - longest), 0, longest));
    return before.size() == longest && (before[1] == '\xe8' || before.starts_with("\xff\x15") ||
                                        before.ends_with("\x41\xff\xd2"));
}

// `gprof -s` writes the starts of functions. A callee outside the program tells nothing.
bool fits_calls(const symbols::ElfFile& file, const GmonRecords& records) {
    return std::ranges::all_of(records.calls, [&](const GmonRecords::Call& call) {
        if (records.high != 0 && (call.to < records.low || call.to >= records.high)) return true;
        if (follows_call(file.image(), call.to)) return true;
        const auto function = unwind::find_record(file.frame_table(), call.to);
        return function && function->start == call.to;
    });
}

bool mentions_profiling(const symbols::ElfImage& image) {
    const std::string_view bytes = symbols::as_text(image.bytes());
    return bytes.find("monstartup") != bytes.npos || bytes.find("GMON_OUT_PREFIX") != bytes.npos;
}

// Executable files in a folder, in order of name.
std::vector<std::string> list_programs(const std::filesystem::path& folder) {
    std::vector<std::string> paths;
    std::error_code error;
    for (std::filesystem::directory_iterator at(folder, error), end; !error && at != end;
         at.increment(error)) {
        std::error_code ignored;
        const std::filesystem::file_status status = at->status(ignored);
        if (is_regular_file(status) &&
            (status.permissions() & std::filesystem::perms::owner_exec) !=
                std::filesystem::perms::none) {
            paths.push_back(at->path().lexically_normal().string());
        }
    }
    std::ranges::sort(paths);
    return paths;
}

// Beside the file, or else in the usual folders for programs there and in the current one.
GmonProgram search_gmon_program(const std::string& name, const GmonRecords& records) {
    const std::filesystem::path beside = std::filesystem::path(name).parent_path() / ".";
    for (const std::filesystem::path& folder :
         {beside, beside / "build", beside / "bin", std::filesystem::path(".")}) {
        GmonProgram found;
        std::set<std::string> builds;
        std::string names;
        for (const std::string& path : list_programs(folder)) {
            GmonProgram program;
            try {
                program = open_gmon_program(path);
            } catch (const base::Error&) {
                continue;  // Such as a script.
            }
            if (!fits_histogram(program->image(), records) || !fits_calls(*program, records) ||
                !mentions_profiling(program->image())) {
                continue;
            }
            if (!builds.insert(program->build_id().empty() ? path : program->build_id()).second) {
                continue;
            }
            names += (found ? ", " : "") + path;
            found = program;
        }
        if (builds.size() > 1) {
            base::fail(
                "cannot read {}: it does not name its program, and several fit it: {}. Give the "
                "one that ran as --exe PROGRAM",
                name, names);
        }
        if (found) return found;
    }
    base::fail(
        "cannot read {}: it holds only addresses, and no program beside it fits them. Give the one "
        "that ran as --exe PROGRAM. If it has been rebuilt, run it again",
        name);
}

GmonProgram check_gmon_program(const std::string& name, const GmonRecords& records,
                               const std::string& path, Builder& builder) {
    GmonProgram program;
    try {
        program = open_gmon_program(path);
    } catch (const base::Error& error) {
        base::fail("cannot read {}, the program for {}: {}", path, name, error.what());
    }
    const bool is_same_size = records.high == 0 || fits_histogram(program->image(), records);
    if (!fits_calls(*program, records) || (!is_same_size && records.calls.empty())) {
        base::fail(
            "cannot read {}: {} did not write it, for its code is not where the file says. If it "
            "has been rebuilt, run it again",
            name, path);
    }
    if (!is_same_size) {
        builder.warn("other-executable",
                     fmt::format("the code of {} is not the size that {} says, so names may be "
                                 "wrong.",
                                 path, name),
                     "If it has been rebuilt, run it again.");
    }
    return program;
}

}  // namespace

std::shared_ptr<const symbols::ElfFile> find_gmon_program(const std::string& name,
                                                          const GmonRecords& records,
                                                          const std::string& given,
                                                          Builder& builder) {
    GmonProgram program = given.empty() ? search_gmon_program(name, records)
                                        : check_gmon_program(name, records, given, builder);
    std::error_code error;
    const auto written = std::filesystem::last_write_time(name, error);
    if (!error && std::filesystem::last_write_time(program->path(), error) > written) {
        builder.warn("other-executable",
                     fmt::format("{} is newer than {}, so names and lines may be wrong.",
                                 program->path(), name),
                     "If it has been rebuilt, run it again.");
    }
    return program;
}

}  // namespace sonde::formats
