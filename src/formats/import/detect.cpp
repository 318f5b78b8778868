#include "formats/import/detect.h"

#include <elf.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "formats/import/builder.h"
#include "formats/late_names.h"

namespace sonde::formats {
namespace {

// Files that are given by mistake, and what to do instead.
void refuse_lookalike(const std::string& name, std::string_view start) {
    if (start.starts_with(ELFMAG) && start.size() > EI_NIDENT) {
        if (start[EI_NIDENT] == ET_CORE) {
            base::fail("cannot read {0}: it is a core dump. For its stacks, run: sonde stacks {0}",
                       name);
        }
        base::fail(
            "cannot read {0}: it is a program, not a profile. To profile it, run: sonde record -- "
            "{0}. To name the addresses in a gmon.out, give it as --exe {0}",
            name);
    }
    constexpr size_t tar_magic_offset = 257;
    if (start.starts_with("PK\3\4") ||
        (start.size() > tar_magic_offset && start.substr(tar_magic_offset).starts_with("ustar"))) {
        base::fail("cannot read {}: it is an archive. Unpack it, and give the profile in it", name);
    }
}

// Formats with a signature come before those that are told by the shape of their lines.
std::optional<profile::Profile> import_text(Lines& lines, Binaries& binaries) {
    const std::string_view head = lines.head();
    if (is_speedscope(head)) return read_speedscope(lines);
    if (is_massif(head)) return read_massif(lines);
    if (is_callgrind(head)) return read_callgrind(lines);
    if (is_heaptrack(head)) return read_heaptrack(lines, binaries);
    if (is_gprof(head)) return read_gprof(lines);
    if (is_instruments(head)) return read_instruments(lines);
    if (is_gdb(head)) return read_gdb(lines);
    if (is_perf_script(head)) return read_perf_script(lines);
    if (is_folded(head)) return read_folded(lines);
    return std::nullopt;
}

// Tools for C and C++ often write addresses alone, with each module's build id.
profile::Profile import_pprof(Input& input, Binaries& binaries) {
    profile::Profile profile = read_pprof(input);
    if (std::ranges::count(profile.frames, 0U, &profile::Frame::line_count) > 0) {
        name_late(profile, binaries);
    }
    return profile;
}

std::optional<profile::Profile> import_known(Input& input, Binaries& binaries) {
    constexpr size_t binary_head_size = 4096;
    const std::string_view start = input.peek(binary_head_size);
    refuse_lookalike(input.name(), start);
    if (is_perf_data(start)) return read_perf_data(input, binaries);
    if (is_gmon(start)) return read_gmon(input, binaries);
    if (is_pprof(start)) return import_pprof(input, binaries);
    Lines lines(input);
    return import_text(lines, binaries);
}

}  // namespace

profile::Profile import_file(Input& input, Binaries& binaries) {
    std::optional<profile::Profile> profile;
    try {
        profile = import_known(input, binaries);
    } catch (const OverLimit& limit) {
        base::fail("cannot read {}: {}", input.name(), limit.what());
    }
    if (!profile && input.was_cut()) {
        base::fail("cannot read {}: its compressed data is cut short, too early to tell its format",
                   input.name());
    }
    if (!profile) {
        base::fail(
            "cannot read {}: it is not a Sonde recording, nor in another format that Sonde knows: "
            "perf.data, perf script, folded stacks, pprof, speedscope, Callgrind, Cachegrind, "
            "Massif, Heaptrack, gprof, gmon.out, GDB backtraces or Instruments' deep copy",
            input.name());
    }
    if (input.was_cut() && std::exchange(profile->complete, false)) {
        profile->warnings.push_back(
            {"cut-file",
             fmt::format("{} is cut short in its compressed data. This is what it holds.",
                         input.name()),
             ""});
    }
    return std::move(*profile);
}

}  // namespace sonde::formats
