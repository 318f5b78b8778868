#include "cli/help/help_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/help/guides.h"

namespace sonde::cli {
namespace {

using render::Style;

struct HelpRow {
    std::string_view heading;
    std::string label;
    std::string_view text;
};

void add_heading(render::Page& page, std::string_view heading) {
    page.gap();
    page.line({{fmt::format("{}:", heading), Style::heading}});
}

// A label that is too long for the column has a line to itself.
void add_rows(render::Page& page, std::span<const HelpRow> rows) {
    constexpr size_t margins = 4;
    const size_t last_column = page.width() - 50;
    size_t column = 0;
    for (const HelpRow& row : rows) {
        const size_t wanted = row.label.size() + margins;
        if (wanted <= last_column) column = std::max(column, wanted);
    }
    std::string_view heading;
    for (const HelpRow& row : rows) {
        if (row.heading != heading) add_heading(page, heading = row.heading);
        const bool fits = row.label.size() + margins <= column;
        if (!fits) page.line({{"  " + row.label}});
        page.paragraph({fmt::format("{:{}}", fits ? "  " + row.label : "", column)}, row.text);
    }
}

void add_usages(render::Page& page, const Command& command, const Guide& guide) {
    for (const std::string_view& usage : guide.usages) {
        page.line({{&usage == guide.usages.data() ? "Usage: " : "       ", Style::heading},
                   {fmt::format("{} {}", command.title(), usage)}});
    }
}

// What an example does is a comment, so that its lines can be pasted into a shell.
void add_examples(render::Page& page, std::span<const Explained> examples) {
    const auto fits = [&](const Explained& example, size_t column) {
        return example.term.size() + 4 <= column &&
               column + 2 + example.text.size() <= page.width();
    };
    size_t column = 0;
    for (const Explained& example : examples) column = std::max(column, example.term.size() + 4);
    const bool has_room =
        std::ranges::all_of(examples, [&](const Explained& each) { return fits(each, column); });
    add_heading(page, "Examples");
    for (const auto& [line, purpose] : examples) {
        const render::Cell comment{fmt::format("# {}", purpose), Style::faint};
        if (has_room) {
            page.line({{fmt::format("  {:{}}", line, column - 2)}, comment});
        } else {
            page.line({{"  "}, comment});
            page.line({{fmt::format("  {}", line)}});
        }
    }
}

std::vector<HelpRow> command_rows(std::span<const Command> commands) {
    std::vector<HelpRow> rows;
    for (const Command& command : commands) {
        rows.push_back({guide_to(command).heading, command.name, command.summary});
    }
    return rows;
}

std::vector<HelpRow> flag_rows(const Command& command) {
    std::vector<HelpRow> rows;
    if (!command.operands_help.empty()) {
        rows.push_back({"Arguments", command.operands.name, command.operands_help});
    }
    for (const Flag& flag : command.flags) {
        rows.push_back({flag.heading,
                        fmt::format("{}{}{}{}", fmt::join(flag.names, ", "), before_value(flag),
                                    flag.value.name, after_value(flag)),
                        flag.help});
    }
    return rows;
}

}  // namespace

std::string help_text(const Command& command, std::span<const Command> commands,
                      render::Terminal terminal) {
    terminal.width = std::clamp<size_t>(terminal.width, 80, 100);
    const Guide& guide = guide_to(command);
    render::Page page(terminal);
    add_usages(page, command, guide);
    page.gap();
    page.paragraph({}, guide.about.front());
    add_examples(page, guide.examples);
    add_rows(page, command_rows(commands));
    add_rows(page, flag_rows(command));
    page.gap();
    page.paragraph(
        {}, fmt::format("{}`man {}` says more.",
                        commands.empty() ? "" : "`sonde help COMMAND` lists a command's options. ",
                        command.title('-')));
    return page.text();
}

}  // namespace sonde::cli
