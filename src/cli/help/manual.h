// The command line as plain data. It is read from the definitions that parse it, and the help, the
// man pages and the completions are written from it, so none of them can miss a flag.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::cli {

// What a flag or a command takes.
struct Argument {
    enum Kind { nothing, text, word, word_list, file, folder, process, program, program_or_file };

    std::string name;  // As the help shows it: "FILE", "perf|timer".
    Kind kind = nothing;
    std::vector<std::string> words;  // For `word`, and for `word_list`, which has commas between.
};

// Its name tells the kind. `words` has bars between them, and is for a name that does not list
// them.
Argument argument_named(std::string_view name, std::string_view words = "");

struct Flag {
    // How the value is written: "--flag VALUE" or "--flag=VALUE"; "--flag[=VALUE]"; "--flag=VALUE".
    enum Form { either, optional, joined };

    std::vector<std::string> names;  // With their dashes. The short ones come first.
    Argument value;
    std::string help;
    std::string heading;
    Form form = either;
    bool is_repeatable = false;
};

// Puts it after the last flag that has its heading.
void add_under_heading(std::vector<Flag>& flags, Flag flag);

struct Command {
    std::string program = "sonde";
    std::string name;  // Empty for the program itself.
    std::string summary;
    std::vector<Flag> flags;  // Those of one heading are together.
    Argument operands;
    std::string operands_help;

    // "sonde record", or with '-' the name of its man page.
    std::string title(char separator = ' ') const;
};

struct Manual {
    Command sonde;
    std::vector<Command> commands;
    Command valgrind;  // With the options of all its tools.

    std::vector<const Command*> all() const;
    // The commands that can follow this one.
    std::span<const Command> after(const Command& command) const;
};

// What stands between a flag's last name and its value, and what follows the value.
std::string_view before_value(const Flag& flag);
std::string_view after_value(const Flag& flag);

}  // namespace sonde::cli
