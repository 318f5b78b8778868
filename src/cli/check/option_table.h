// Valgrind's options: what each one chooses, and why some cannot be honoured.
#pragma once

#include <span>
#include <string_view>

#include "cli/check/choices.h"
#include "cli/check/option_value.h"

namespace sonde::cli {

// A set of Tool.
using Tools = uint8_t;
constexpr Tools tool_bit(Tool tool) { return 1 << static_cast<int>(tool); }

namespace tools {
inline constexpr Tools memcheck = tool_bit(Tool::memcheck);
inline constexpr Tools massif = tool_bit(Tool::massif);
inline constexpr Tools callgrind = tool_bit(Tool::callgrind);
inline constexpr Tools cachegrind = tool_bit(Tool::cachegrind);
inline constexpr Tools all = 0xff;
}  // namespace tools

struct ValgrindOption {
    Tools tools = 0;
    std::string_view name;    // Without its dashes.
    std::string_view values;  // For the help.
    // "{A|B}" is the default: A in `sonde check`, and B in `sonde-valgrind`.
    std::string_view help;
    void (*apply)(Choices&, const OptionValue&) = nullptr;
    std::string_view words;  // For the shells, between bars, if `values` does not list them.
};

// A row for no tools is the heading of those that follow, in its `help`.
std::span<const ValgrindOption> honoured_options();

struct LackingOption {
    Tools tools = 0;
    std::string_view name;
    // The values that ask only for what Sonde does anyway, between bars. "*" stands for all.
    std::string_view satisfied;
    std::string_view reason;  // A clause, for the other values.
};

std::span<const LackingOption> lacking_options();

}  // namespace sonde::cli
