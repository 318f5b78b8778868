#include "cli/flags/mistakes.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "base/error.h"
#include "base/spelling.h"
#include "capture/process/launch.h"
#include "cli/choice.h"
#include "render/text.h"

namespace sonde::cli {
namespace {

// What users of other tools type, and no spelling would mend.
struct Habit {
    std::string_view command;  // Empty where the word stands in a command's place.
    std::string_view word;
    std::string_view answer;
};

constexpr auto habits = std::to_array<Habit>({
    {"", "run", "To profile a program: sonde record -- ./app"},
    {"", "profile", "To profile a program: sonde record -- ./app"},
    {"", "attach", "For a running process: sonde record -p PID"},
    {"", "top", "For a running process: sonde record -p PID"},
    {"", "annotate", "For source and instructions: sonde report --view asm"},
    {"", "script", "For perf's text: sonde export --format perf-script -o -"},
    {"", "flame", "For a flame graph: sonde export -o flame.svg"},
    {"", "flamegraph", "For a flame graph: sonde export -o flame.svg"},
    {"", "memcheck", "For memory errors: sonde check -- ./app"},
    {"", "valgrind", "sonde-valgrind is a program of its own."},
    {"", "compare", "Did you mean diff?"},
    {"", "version", "Did you mean --version?"},
    {"", "-v", "Did you mean --version?"},
    {"", "-V", "Did you mean --version?"},
    {"record", "-g", "Stacks are always recorded."},
    {"record", "--call-graph", "Stacks are always recorded."},
    {"record", "-a", "Sonde records one process tree, and never the whole system."},
    {"stat", "-a", "Sonde counts one process tree, and never the whole system."},
    {"report", "-i", "Name the file by itself: sonde report FILE"},
    {"report", "--stdio", "The report is plain text unless --tui is given."},
    {"report", "-o", "To write a file, use `sonde export`."},
});

// These all return a sentence that starts with a space, or nothing.
std::string answer_habit(std::string_view command, std::string_view word) {
    for (const Habit& habit : habits) {
        if (habit.command == command && habit.word == word) return ' ' + std::string(habit.answer);
    }
    return "";
}

std::string name_owners(const CLI::App& app, const std::string& flag) {
    if (app.get_option_no_throw(flag)) return fmt::format(" It stands alone: sonde {}", flag);
    Words owners;
    for (const CLI::App* command : app.get_subcommands({})) {
        if (command->get_option_no_throw(flag)) owners.emplace_back(command->get_name());
    }
    return owners.empty() ? "" : fmt::format(" It is for the command {}.", either_of(owners));
}

std::string suggest_flag(const CLI::App& command, const std::string& flag) {
    const std::string name = flag.substr(std::min(flag.find_first_not_of('-'), flag.size()));
    if (name.size() == 1) {
        const auto letter = static_cast<unsigned char>(name[0]);
        for (const int other : {std::tolower(letter), std::toupper(letter)}) {
            const std::string near = {'-', static_cast<char>(other)};
            if (command.get_option_no_throw(near)) return fmt::format(" Did you mean {}?", near);
        }
        return "";
    }
    Words names;
    for (const CLI::Option* option : command.get_options()) {
        for (const std::string& known : option->get_lnames()) {
            if (known == name) return fmt::format(" Did you mean --{}?", name);
            if (!option->get_group().empty()) names.emplace_back(known);
        }
    }
    return base::suggest(name, names, "--");
}

std::string suggest_command(const CLI::App& app, std::string_view word) {
    Words names;
    for (const CLI::App* command : app.get_subcommands({})) names.emplace_back(command->get_name());
    return base::suggest(word, names);
}

// For a program or a file that was given without a command.
std::string suggest_use(const std::string& word) {
    const std::string shown = render::format_command({word});
    std::error_code error;
    const bool is_file = std::filesystem::is_regular_file(word, error);
    if (is_file && access(word.c_str(), X_OK) != 0) return " To read it: sonde report " + shown;
    const std::string program = is_file ? word : capture::find_program(word);
    if (!std::filesystem::is_regular_file(program, error)) return "";
    const bool needs_folder = is_file && word.find('/') == word.npos;
    return fmt::format(" To profile it: sonde record -- {}{}", needs_folder ? "./" : "", shown);
}

[[noreturn]] void refuse_flag(const CLI::App& command, const std::string& word) {
    const std::string flag = word.substr(0, word.find('='));
    std::string advice = answer_habit(command.get_name(), flag);
    if (advice.empty()) {
        advice = flag.starts_with("--") ? name_owners(*command.get_parent(), flag) : "";
        advice += suggest_flag(command, flag);
    }
    if (advice.empty() && runs_program(command))
        advice = " A program's own options follow its name.";
    base::fail("{} has no option '{}'.{}", command.get_name(), flag, advice);
}

}  // namespace

void refuse_command(const CLI::App& app, const std::string& word) {
    std::string advice = answer_habit("", word);
    if (!word.starts_with('-')) {
        if (advice.empty()) advice = suggest_command(app, word);
        if (advice.empty()) advice = suggest_use(word);
        base::fail("there is no command '{}'.{}", word, advice);
    }
    const std::string flag = word.substr(0, word.find('='));
    if (advice.empty()) advice = name_owners(app, flag);
    if (advice.empty()) advice = suggest_flag(app, flag);
    if (advice.empty()) {
        advice =
            suggest_command(app, flag.substr(std::min(flag.find_first_not_of('-'), flag.size())));
    }
    base::fail("a command must come first, not '{}'.{}", flag, advice);
}

void refuse_mistakes(const CLI::App& command, const TypedWords& typed) {
    if (typed.unknown) refuse_flag(command, *typed.unknown);
    for (const auto& [option, value] : typed.options) {
        if (!takes_value(*option)) continue;
        if (!value) base::fail("{} needs a value: {}", option->get_name(), option->get_type_name());
        if (!is_repeatable(*option) &&
            std::ranges::count(typed.options, option, &TypedOption::option) > 1) {
            base::fail("{} can be given only once", option->get_name());
        }
    }
}

}  // namespace sonde::cli
