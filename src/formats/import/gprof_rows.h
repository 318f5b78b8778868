// The lines of gprof's tables. They are told by their shape, since the headings around them differ
// between GNU, BSD and vendors' versions, and between languages.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace sonde::formats {

struct GprofRow {
    enum class Kind : uint8_t {
        flat,     // A row of the flat profile.
        primary,  // The function that an entry of the call graph is about.
        arc,      // A caller, above that line, or a callee, below it.
    };
    Kind kind{};
    double percent = 0;
    long double self = 0;
    long double children = 0;
    uint32_t decimals = 0;
    int64_t calls = 0;
    int64_t recursive_calls = 0;
    std::string_view name;  // Without its index, its cycle and its place.
    std::optional<uint64_t> index;
    std::string_view file;  // These come with `gprof -l` and `--inline-file-names`.
    uint32_t line = 0;

    bool is_whole_cycle() const { return name.starts_with("<cycle "); }
};

std::optional<GprofRow> parse_gprof_row(std::string_view line);

}  // namespace sonde::formats
