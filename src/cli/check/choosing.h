// From Valgrind's options to choices.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/check/option_table.h"

namespace sonde::cli {

// The two commands differ in their defaults.
enum class Dialect : uint8_t { sonde, valgrind };

Choices default_choices(Dialect dialect, Tool tool);

// An option that Sonde or the tool cannot honour is noted in `choices.unhonoured`. Throws
// base::Error for one that the tool does not have, or a bad value.
void apply_option(Choices& choices, const OptionValue& option);

// For a word such as "--leak-chek=full". Throws base::Error, with the nearest of the tool's options
// and of `others`.
[[noreturn]] void fail_unknown_option(Tool tool, const std::string& word,
                                      std::vector<std::string_view> others = {});

// Call it after the last option. Throws base::Error for options that contradict each other.
void settle(Choices& choices, Dialect dialect);

std::string_view name_of(Tool tool);

struct HeadedOption {
    std::string_view heading;
    const ValgrindOption* option = nullptr;
};

// The options that any of these tools honours.
std::vector<HeadedOption> options_of(Tools wanted);

// With its default, if it has one.
std::string help_of(const ValgrindOption& option, Dialect dialect);

}  // namespace sonde::cli
