// What Valgrind's options can choose, for `sonde check` and `sonde-valgrind` alike.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/checking/checking.h"
#include "capture/counting/counted_run.h"
#include "cli/check/destination.h"
#include "render/check/options.h"

namespace sonde::cli {

enum class Tool : uint8_t { memcheck, massif, callgrind, cachegrind, none };
inline constexpr auto tool_names =
    std::to_array<std::string_view>({"memcheck", "massif", "callgrind", "cachegrind", "none"});

struct ChildChoices {
    bool follows_exec = false;
    std::vector<std::string> skipped_programs;  // Patterns with * and ?.
    std::vector<std::string> skipped_arguments;
    bool silences_forks = false;
};

struct MassifChoices {
    enum class Clock : uint8_t { instructions, milliseconds, bytes };

    Clock clock = Clock::instructions;
    bool counts_pages = false;
    uint32_t admin_bytes = 8;
    uint32_t depth = 30;
    std::vector<std::string> allocators;
    std::vector<std::string> ignored;
    double threshold = 0.01;  // These two are fractions.
    double peak_inaccuracy = 0.01;
    uint32_t detailed_every = 10;
    uint32_t most_snapshots = 100;
};

// For Callgrind and Cachegrind.
struct GrindChoices {
    capture::Counting counting{.most_contexts = 200'000};
    std::optional<bool> simulates_caches;
    std::vector<std::string> toggled;
    bool collects_at_start = true;
    std::vector<std::string> skipped;
    bool separates_threads = false;
    bool has_addresses = false;
    bool has_lines = true;
    bool has_jumps = false;
    bool numbers_names = true;
};

struct Choices {
    Tool tool = Tool::memcheck;
    ChildChoices children;

    Destination log;
    bool has_time_stamps = false;
    std::optional<bool> has_xml;
    std::optional<Destination> xml;
    std::string xml_comment;
    render::FindingOptions text;

    capture::Checking checking;
    int error_status = 0;  // 0 leaves the program's own.
    bool has_leak_tree = false;
    std::string leak_tree_file = "xtleak.kcg.%p";

    std::string profile_file;  // Empty for the tool's usual name.
    MassifChoices massif;
    GrindChoices grind;

    std::vector<std::string> tool_options;  // The tool's own, as they were given.
    std::vector<std::string> unhonoured;    // A sentence for each option that has no effect.
};

}  // namespace sonde::cli
