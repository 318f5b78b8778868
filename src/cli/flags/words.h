// A command's words as they were typed, before CLI11 takes them.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

namespace sonde::cli {

struct TypedOption {
    const CLI::Option* option = nullptr;
    std::optional<std::string> value;
};

struct TypedWords {
    std::vector<TypedOption> options;  // Those that the command has, in order.
    std::vector<std::string> words;    // For CLI11: all but the program's.
    std::vector<std::string> program;
    std::optional<std::string> unknown;  // The first option that the command does not have.
};

// `words` follow the command's name. Where it runs a program, that starts at the first word that is
// no option. Its words must not pass through CLI11, which would read some.
TypedWords sort_words(const CLI::App& command, std::vector<std::string> words);

bool runs_program(const CLI::App& command);

bool takes_value(const CLI::Option& option);
bool is_repeatable(const CLI::Option& option);
// Whether it takes yes or no. By itself it means yes.
bool is_switch(const CLI::Option& option);

}  // namespace sonde::cli
