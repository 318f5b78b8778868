#include "render/code_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/arithmetic.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

// The share and the value that start a line of a list of sources.
constexpr size_t figures_width = 23;

Cell figures(std::string_view share, std::string_view value, Style style = Style::plain) {
    return {fmt::format("  {:>6}  {:>11}  ", share, value), style};
}

std::string describe_root(const profile::Root& root, bool is_attached) {
    using Kind = profile::Root::Kind;
    switch (root.kind) {
        case Kind::global:
            return root.name.starts_with(root.module + "+0x")
                       ? "a global at " + root.name
                       : fmt::format("the global {} in {}", shorten(root.name), root.module);
        case Kind::stack:
            return "the stack of thread " + root.name;
        case Kind::tls:
            return "a thread-local variable of " + root.name;
        case Kind::mapping:
            return root.name.empty() ? "memory that the program mapped"
                                     : "a mapping of " + root.name;
        case Kind::older_heap:
            break;
    }
    return is_attached ? "a block older than the attach"
                       : "heap memory that Sonde did not see allocated";
}

}  // namespace

std::string unless_all(int64_t part, int64_t whole) {
    const double fraction = analysis::share(part, whole);
    if (fraction >= 0.95) return "";
    return fraction < 0.005 ? " (<1%)" : fmt::format(" ({:.0f}%)", 100 * fraction);
}

std::string describe_amount(const analysis::Amount& amount) {
    return format_size(amount.bytes) + " in " + format_plural(amount.blocks, "block");
}

analysis::Listing listing_for(const ViewOptions& options, size_t most_sources) {
    constexpr size_t usual_stacks = 3;
    constexpr size_t usual_depth = 6;
    // A longer list has room for more stacks too.
    return {.most_sources = options.limit.value_or(options.threshold ? SIZE_MAX : most_sources),
            .threshold = options.threshold.value_or(0),
            .most_stacks = options.limit > most_sources ? *options.limit : usual_stacks,
            .depth = options.depth.value_or(usual_depth)};
}

Cell CodeText::name(profile::FunctionId function) const {
    return {short_name(profile_.functions[function]),
            origins_.is_own(function) ? Style::own : Style::plain};
}

Cell CodeText::place(const profile::SourceLine& line) const {
    return {place_of(profile_, line), origins_.is_own(line.function) ? Style::place : Style::faint};
}

Cell CodeText::via(const analysis::OriginCost& origin) const {
    if (!origin.callee) return {};
    return {"via " + name(*origin.callee).text + unless_all(origin.callee_value, origin.value),
            Style::faint};
}

std::string CodeText::name_and_place(const profile::SourceLine& line) const {
    return name(line.function).text + (line.line == 0 ? "" : ' ' + place(line).text);
}

std::string CodeText::describe(const analysis::Keeper& keeper) const {
    const std::string block = keeper.block ? "a block from " + name_and_place(*keeper.block) : "";
    if (!keeper.root) return block.empty() ? "other holders" : block;
    return describe_root(profile_.roots[*keeper.root], profile_.run.is_attached) +
           (block.empty() ? "" : ", through " + block);
}

std::vector<std::string> CodeText::describe_holders(const analysis::Leak& leak,
                                                    profile::LeakKind kind) const {
    using profile::LeakKind;
    constexpr size_t most_holders = 3;
    std::vector<std::string> lines;
    for (size_t i = 0; i < std::min(leak.dependents.size(), most_holders); ++i) {
        lines.push_back(fmt::format("holds {} from {}", describe_amount(leak.dependents[i].amount),
                                    name_and_place(leak.dependents[i].place)));
    }
    const std::string_view verb = kind == LeakKind::possible   ? "held by"
                                  : kind == LeakKind::indirect ? "lost with"
                                                               : "kept by";
    for (size_t i = 0; i < std::min(leak.keepers.size(), most_holders); ++i) {
        const analysis::Keeper& keeper = leak.keepers[i];
        const bool is_minor = analysis::share(keeper.amount.bytes, leak.direct.bytes) < 0.05;
        if ((i > 0 && is_minor) || (!keeper.root && !keeper.block)) continue;
        lines.push_back(fmt::format("{} {}{}", verb, describe(keeper),
                                    unless_all(keeper.amount.bytes, leak.direct.bytes)));
    }
    return lines;
}

// The place is worth more than the name, and the name more than the note.
void CodeText::add_call(Page& page, Row start, const profile::SourceLine& line,
                        const Cell& note) const {
    constexpr size_t shortest_note = 16;
    size_t room = page.width();
    const auto take = [&](Cell& cell, size_t most) {
        cell.text = elide(printable(cell.text), std::min(most, room));
        room -= std::min(room, columns(cell.text) + 2);
    };
    for (const Cell& cell : start) room -= std::min(room, columns(cell.text));
    Cell where = place(line);
    Cell what = name(line.function);
    if (!where.text.empty()) take(where, room * 2 / 3);
    take(what, room);
    start.push_back(what);
    if (!where.text.empty()) start.insert(start.end(), {{"  "}, where});
    if (!note.text.empty() && room >= shortest_note) start.insert(start.end(), {{"  "}, note});
    page.line(start);
}

void CodeText::add_stacks(Page& page, const analysis::Source& source,
                          const analysis::Measure& measure) const {
    const bool has_several = source.stacks.size() + source.other_stacks.count > 1;
    const auto figures_of = [&](int64_t value) {
        return figures("", has_several ? format_value(value, measure) : "", Style::faint);
    };
    for (const analysis::Backtrace& stack : source.stacks) {
        if (stack.lines.empty() && has_several) {
            page.line({figures_of(stack.value), {"with no caller", Style::faint}});
        }
        for (size_t i = 0; i < stack.lines.size(); ++i) {
            const Row start = i == 0 ? Row{figures_of(stack.value), {"from ", Style::faint}}
                                     : Row{{std::string(figures_width + 5, ' ')}};
            const bool is_cut = stack.goes_on && i + 1 == stack.lines.size();
            add_call(page, start, stack.lines[i], {is_cut ? "..." : "", Style::faint});
        }
    }
    if (source.other_stacks.count == 0) return;
    page.line({figures_of(source.other_stacks.value),
               {"from " + format_plural(source.other_stacks.count, "other stack"), Style::faint}});
}

void CodeText::add_sources(Page& page, const analysis::Sources& sources,
                           const Details& details) const {
    const analysis::Measure& measure = sources.measure();
    const auto figures_of = [&](int64_t value, Style style) {
        return figures(format_share(value, measure.total), format_value(value, measure), style);
    };
    for (size_t i = 0; i < sources.top().size(); ++i) {
        const analysis::Source& source = sources.top()[i];
        if (i > 0) page.gap();
        add_call(page, {figures_of(source.value, Style::heading)}, source.place, via(source));
        for (const std::string& text : details(i)) {
            page.paragraph({std::string(figures_width, ' ')}, text, 3);
        }
        add_stacks(page, source, measure);
    }
    if (sources.others().count == 0) return;
    page.gap();
    page.line({figures_of(sources.others().value, Style::faint),
               {"in " + format_plural(sources.others().count, "more line") +
                    ": --limit shows more, and --depth more callers",
                Style::faint}});
}

}  // namespace sonde::render
