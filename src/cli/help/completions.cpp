#include "cli/help/completions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "completion_scripts.h"

namespace sonde::cli {
namespace {

// The scripts call each Argument::Kind by these names.
constexpr auto kind_names = std::to_array<std::string_view>(
    {"nothing", "text", "word", "list", "file", "folder", "process", "program", "program-or-file"});

// Its kind, and then its words.
std::string spelled(const Argument& argument) {
    return fmt::format("{}{}{}", kind_names[argument.kind], argument.words.empty() ? "" : " ",
                       fmt::join(argument.words, " "));
}

// The first clause, which fits in a menu.
std::string_view gist_of(std::string_view help) {
    for (const std::string_view end : {". ", ": ", "; ", " (", ", such as", ", with "}) {
        help = help.substr(0, help.find(end));
    }
    return help;
}

std::string with_backslashes(std::string_view text, std::string_view special) {
    std::string escaped;
    for (const char letter : text) {
        if (special.find(letter) != special.npos) escaped += '\\';
        escaped += letter;
    }
    return escaped;
}

// All three shells read this as the one word.
std::string shell_word(std::string_view text) {
    std::string quoted = "'";
    for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    return quoted + '\'';
}

bool takes_next_word(const Flag& flag) {
    return flag.value.kind != Argument::nothing && flag.form == Flag::either;
}

std::string bash_case(const Command& command, std::span<const Command> commands) {
    const std::string operands = commands.empty()
                                     ? spelled(command.operands)
                                     : fmt::format("word {}", fmt::join(names_in(commands), " "));
    std::string text = fmt::format("  {})\n    operands={}\n    options=(\n", command.title('-'),
                                   shell_word(operands));
    for (const Flag& flag : command.flags) {
        constexpr std::array forms = {"either", "optional", "joined"};
        for (const std::string& name : flag.names) {
            text +=
                fmt::format("      [{}]='{} {}'\n", name, forms[flag.form], spelled(flag.value));
        }
    }
    return text + "    )\n    ;;\n";
}

// The forms are those of `_arguments`, in zshcompsys(1).
std::string zsh_specification(const Flag& flag, const std::string& name) {
    const bool has_value = flag.value.kind != Argument::nothing;
    const char* joint = !has_value                  ? ""
                        : !name.starts_with("--")   ? "+"
                        : flag.form == Flag::either ? "="
                                                    : "=-";
    return fmt::format(
        "{}{}{}[{}]{}", flag.is_repeatable ? "*" : fmt::format("({})", fmt::join(flag.names, " ")),
        name, joint, with_backslashes(gist_of(flag.help), "[]\\"),
        !has_value
            ? ""
            : fmt::format("{}{}: _sonde_argument {}", flag.form == Flag::optional ? "::" : ":",
                          with_backslashes(flag.value.name, ":"), spelled(flag.value)));
}

std::string zsh_case(const Command& command, std::span<const Command> commands) {
    std::string text =
        fmt::format("  {})\n    operands=({})\n", command.title('-'), spelled(command.operands));
    for (const Command& each : commands) {
        text += fmt::format("    subcommands+=({})\n", shell_word(each.name + ':' + each.summary));
    }
    text += "    specifications=(\n";
    for (const Flag& flag : command.flags) {
        for (const std::string& name : flag.names) {
            text += fmt::format("      {}\n", shell_word(zsh_specification(flag, name)));
        }
    }
    return text + "    )\n    ;;\n";
}

std::string fish_flag(const Command& command, const Flag& flag) {
    const std::string start = fmt::format("complete -c {} -n '__sonde_wants flag {}'",
                                          command.program, command.title('-'));
    const std::string gist = shell_word(gist_of(flag.help));
    const std::string values = fmt::format("__sonde_argument {}", spelled(flag.value));
    // fish has no form for a value that must follow an equals sign, so the sign joins the name.
    if (flag.form == Flag::joined) {
        return fmt::format("{} -a '(__sonde_joined {}= {})' -d {}\n", start, flag.names.back(),
                           spelled(flag.value), gist);
    }
    std::string text = start;
    for (const std::string& name : flag.names) {
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    }
    if (flag.value.kind != Argument::nothing) {
        text += takes_next_word(flag) ? " -r" : "";
        text += flag.value.kind == Argument::file ? " -F" : fmt::format(" -f -a '({})'", values);
    }
    return fmt::format("{} -d {}\n", text, gist);
}

std::string fish_lines(const Command& command, std::span<const Command> commands) {
    const std::string page = command.title('-');
    std::string valued;
    std::string flags;
    for (const Flag& flag : command.flags) {
        if (takes_next_word(flag)) valued += fmt::format(" {}", fmt::join(flag.names, " "));
        flags += fish_flag(command, flag);
    }
    std::string variable = page;
    std::ranges::replace(variable, '-', '_');
    std::string text = fmt::format("\nset -g __{0}_takes {1}\nset -g __{0}_valued{2}\n", variable,
                                   kind_names[command.operands.kind], valued);
    const std::string start =
        fmt::format("complete -c {} -n '__sonde_wants operand {}'", command.program, page);
    for (const Command& each : commands) {
        text += fmt::format("{} -a {} -d {}\n", start, each.name, shell_word(each.summary));
    }
    if (command.operands.kind == Argument::file) {
        text += start + " -F\n";
    } else if (command.operands.kind != Argument::nothing) {
        text += fmt::format("{} -a '(__sonde_argument {})'\n", start, spelled(command.operands));
    }
    return text + flags;
}

struct Shell {
    std::string_view name;
    std::string_view script;
    // `commands` are those that can follow this one.
    std::string (*table)(const Command& command, std::span<const Command> commands);
};

constexpr auto shells = std::to_array<Shell>({
    {"bash", bash_script, bash_case},
    {"zsh", zsh_script, zsh_case},
    {"fish", fish_script, fish_lines},
});

}  // namespace

Words shell_names() { return names_in(shells); }

std::string completion_script(std::string_view shell, const Manual& manual) {
    constexpr std::string_view marker = "# TABLES\n";
    const Shell& chosen = shells.at(choose("completion", shell, shell_names()));
    std::string tables;
    for (const Command* command : manual.all()) {
        tables += chosen.table(*command, manual.after(*command));
    }
    std::string script(chosen.script);
    return script.replace(script.find(marker), marker.size(), tables);
}

}  // namespace sonde::cli
