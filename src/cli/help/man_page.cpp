#include "cli/help/man_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "cli/help/guides.h"
#include "cli/help/surroundings.h"
#include "version.h"

namespace sonde::cli {
namespace {

// Some formatters turn ASCII's signs into typographic ones, which a shell would not understand.
std::string roff(std::string_view text) {
    std::string escaped = text.starts_with('.') ? "\\&" : "";
    for (const char letter : text) {
        escaped += letter == '\\'   ? "\\e"
                   : letter == '-'  ? "\\-"
                   : letter == '\'' ? "\\(aq"
                   : letter == '"'  ? "\\(dq"
                   : letter == '~'  ? "\\(ti"
                   : letter == '^'  ? "\\(ha"
                                    : std::string(1, letter);
    }
    return escaped;
}

std::string bold(std::string_view text) { return fmt::format("\\fB{}\\fR", roff(text)); }

std::string italic(std::string_view text) {
    return text.empty() ? "" : fmt::format("\\fI{}\\fR", roff(text));
}

std::string in_capitals(std::string text) {
    for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
    return text;
}

// Flags and what is in backquotes are bold. Each sentence has a line, as roff wants.
std::string prose(std::string_view text) {
    std::string lines;
    while (!text.empty()) {
        const bool is_quoted = text.starts_with('`');
        const bool is_flag = text.starts_with('-');
        const size_t end = std::min(is_quoted ? text.find('`', 1)
                                    : is_flag ? text.find_first_of(" ,.:;)")
                                              : text.find(' '),
                                    text.size());
        const std::string_view word = text.substr(0, end).substr(is_quoted ? 1 : 0);
        lines += is_quoted || is_flag ? bold(word) : roff(word);
        text.remove_prefix(std::min(end + (is_quoted ? 1 : 0), text.size()));
        if (!text.starts_with(' ')) continue;
        lines += lines.ends_with('.') ? '\n' : ' ';
        text.remove_prefix(1);
    }
    return lines + '\n';
}

std::string tagged(const std::string& tag, std::string_view text) {
    return fmt::format(".TP\n{}\n{}", tag, prose(text));
}

// Words in capitals stand for something else.
std::string usage_line(std::string_view usage) {
    constexpr std::string_view capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    std::string line;
    while (!usage.empty()) {
        const size_t start = std::min(usage.find_first_of(capitals), usage.size());
        const size_t end = std::min(usage.find_first_not_of(capitals, start), usage.size());
        line += roff(usage.substr(0, start)) + italic(usage.substr(start, end - start));
        usage.remove_prefix(end);
    }
    return line;
}

std::string synopsis_section(const Command& command, const Guide& guide) {
    std::vector<std::string> lines;
    for (const std::string_view usage : guide.usages) {
        lines.push_back(fmt::format("{} {}\n", bold(command.title()), usage_line(usage)));
    }
    return fmt::format(".SH SYNOPSIS\n{}", fmt::join(lines, ".br\n"));
}

std::string description_section(const Command& command, const Guide& guide) {
    std::vector<std::string> paragraphs;
    for (const std::string_view paragraph : guide.about) paragraphs.push_back(prose(paragraph));
    return fmt::format(".SH DESCRIPTION\n{}{}", fmt::join(paragraphs, ".PP\n"),
                       command.operands_help.empty()
                           ? ""
                           : tagged(italic(command.operands.name), command.operands_help + '.'));
}

std::string commands_section(std::span<const Command> commands) {
    std::string text = commands.empty() ? "" : ".SH COMMANDS\n";
    std::string_view heading;
    for (const Command& command : commands) {
        const Guide& guide = guide_to(command);
        if (guide.heading != heading)
            text += fmt::format(".SS {}\n", roff(heading = guide.heading));
        text += tagged(bold(command.name), command.summary + '.');
        text += fmt::format("See {}(1).\n", bold(command.title('-')));
    }
    return text;
}

std::string options_section(const Command& command) {
    std::string text = ".SH OPTIONS\n";
    std::string_view heading = "Options";
    for (const Flag& flag : command.flags) {
        if (flag.heading != heading) text += fmt::format(".SS {}\n", roff(heading = flag.heading));
        std::vector<std::string> names;
        for (const std::string& name : flag.names) names.push_back(bold(name));
        text += tagged(fmt::format("{}{}{}{}", fmt::join(names, ", "), before_value(flag),
                                   italic(flag.value.name), after_value(flag)),
                       flag.help + '.');
    }
    return text;
}

std::string examples_section(const Guide& guide) {
    std::vector<std::string> examples;
    for (const auto& [line, purpose] : guide.examples) {
        examples.push_back(fmt::format("{}.RS 4\n.EX\n{}\n.EE\n.RE\n",
                                       prose(std::string(purpose) + ':'), bold(line)));
    }
    return fmt::format(".SH EXAMPLES\n{}", fmt::join(examples, ".PP\n"));
}

std::string list_section(std::string_view title, std::span<const Explained> items,
                         std::string (*font)(std::string_view)) {
    std::string text = items.empty() ? "" : fmt::format(".SH {}\n", title);
    for (const auto& [term, meaning] : items) text += tagged(font(term), meaning);
    return text;
}

std::string see_also_section(const Command& command, const Guide& guide) {
    std::vector<std::string> pages;
    if (command.title() != "sonde") pages.push_back(bold("sonde") + "(1)");
    for (const std::string_view page : guide.see_also) pages.push_back(bold(page) + "(1)");
    return fmt::format(".SH SEE ALSO\n{}\n", fmt::join(pages, ",\n"));
}

}  // namespace

std::string man_page(const Command& command, std::span<const Command> commands,
                     std::string_view date) {
    const Guide& guide = guide_to(command);
    const std::string name = command.title('-');
    // Without hyphenation, which would break flags and paths.
    return fmt::format(
               ".TH {} 1 {} \"Sonde {}\" \"Sonde Manual\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n",
               roff(in_capitals(name)), date, SONDE_VERSION, roff(name), roff(command.summary)) +
           synopsis_section(command, guide) + description_section(command, guide) +
           commands_section(commands) + options_section(command) +
           list_section("EXIT STATUS", guide.statuses, bold) +
           list_section("ENVIRONMENT", variables_of(command), bold) +
           list_section("FILES", files_of(command), italic) + examples_section(guide) +
           see_also_section(command, guide);
}

}  // namespace sonde::cli
