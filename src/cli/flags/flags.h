// Defines flags so that the help, the man pages and the completions can be read back from them. The
// name of a value tells the shells what to complete: see help/manual.cpp.
#pragma once

#include <CLI/CLI.hpp>
#include <climits>
#include <string>
#include <vector>

#include "cli/choice.h"
#include "cli/run_options.h"

namespace sonde::cli {

// Adds flags under one heading. Headings are shown in the order of their first use.
struct Flags {
    CLI::App& command;
    const char* heading = "Options";

    CLI::Option* flag(const char* name, bool& value, const std::string& help) const;
    CLI::Option* text(const char* name, const std::string& type, std::string& value,
                      const std::string& help) const;
    // The words are also the name of the value.
    CLI::Option* choice(const char* name, const Words& words, std::string& value,
                        const std::string& help) const;
    // One value each time, and as it is: CLI11 would split a list in square brackets.
    CLI::Option* repeatable(const char* name, const char* type, std::vector<std::string>& values,
                            const std::string& help) const;

    template <class Number>
    CLI::Option* number(const char* name, const char* type, Number& value, const std::string& help,
                        int most = INT_MAX) const {
        return limit(command.add_option(name, value, help)->type_name(type)->group(heading), most);
    }

private:
    static CLI::Option* limit(CLI::Option* option, int most);
};

// The words that the shells offer for its value, if the value's name does not list them.
CLI::Option* offer(CLI::Option* option, const Words& words);
// The same, for -e.
CLI::Option* offer_events(CLI::Option* option);

// The flags that several commands have for how they run a program.
void add_program(CLI::App& command);
void add_endings(const Flags& add, RunOptions& options);
void add_recording_name(const Flags& add, RunOptions& options);
void add_no_source(const Flags& add, RunOptions& options);
void add_code_cache(const Flags& add, std::string& size);

}  // namespace sonde::cli
