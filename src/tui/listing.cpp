#include "tui/listing.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/code_listing.h"
#include "analysis/line_listing.h"
#include "analysis/source_index.h"
#include "base/function_name.h"
#include "base/text.h"
#include "render/count_text.h"
#include "render/listing_text.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::tui {
namespace {

using analysis::ListedInstruction;
using profile::FunctionId;
using profile::SourceLine;
using render::Style;

constexpr size_t most_inlined_copies = 20;
constexpr size_t widest_source = 2000;

class ListingWriter {
public:
    ListingWriter(Session& session, FunctionId function, size_t width)
        : session_(session),
          profile_(session.stack_profile()),
          function_(function),
          terminal_{std::max<size_t>(width, 20), true},
          sources_(profile_),
          notes_(profile_, sources_),
          branches_(session.selection()),
          cost_width_(render::code_cost_width(profile_, session.measure()) + 1) {}

    Listing source(const analysis::LineListing& lines) && {
        start("line");
        for (const analysis::AnnotatedFunction& each : lines.functions) {
            if (each.function == function_) add_file(each);
        }
        if (listing_.rows.empty()) {
            add_note(
                "This code has no source lines. Build it with -g, or install its debug symbols, "
                "and record again. Key a shows its assembly, which needs neither.");
        }
        return std::move(listing_);
    }

    Listing assembly(const analysis::CodeListing& code) && {
        start("address");
        for (const analysis::ListedFunction& host : code.functions) add_host(host);
        if (listing_.rows.empty()) {
            add_note("It has none of this cost, and its code is not in the recording.");
        } else if (code.left_out != 0) {
            add_gap();
            add_note(fmt::format("{} more functions, with less cost, have a copy of it.",
                                 code.left_out));
        }
        return std::move(listing_);
    }

private:
    void start(std::string_view title) {
        listing_.column_titles.add(
            fmt::format("{0:>{3}}{1:>{3}}  {2}", "self", "total", title, cost_width_),
            Style::faint);
        if (session_.stack_costs().placement != analysis::Placement::scaled) return;
        listing_.warning = "under this filter, a function's own cost by line is an estimate.";
    }

    static void add_jumps(ListingRow& row, const analysis::JumpCount& jumps) {
        if (jumps.executed != 0)
            row.text.add("  jumped " + render::format_jumps(jumps), Style::faint);
    }

    ListingRow& add_row(const analysis::CodeCost& cost = {}) {
        ListingRow& row = listing_.rows.emplace_back();
        row.cost = cost.total;
        for (const int64_t value : {cost.self, cost.total}) {
            row.margin.add(fmt::format(
                "{:>{}}", render::code_cost_cell(profile_, value, session_.measure()).text,
                cost_width_));
        }
        return row;
    }

    void add_gap() {
        if (!listing_.rows.empty()) listing_.rows.emplace_back();
    }

    void add_page(const render::Page& page) {
        for (Line& line : lines_of_page(page.text())) listing_.rows.push_back({std::move(line)});
    }

    void add_note(std::string_view text) {
        render::Page page(terminal_);
        page.paragraph({"  "}, text);
        add_page(page);
    }

    void add_source_note(const SourceLine& line) {
        render::Page page(terminal_);
        notes_.add(page, line);
        add_page(page);
        // The note can be far from the hottest line.
        if (page.line_count() == 0 || !listing_.warning.empty()) return;
        const std::string_view file = base::file_name(profile_.files[line.file]);
        if (sources_.text(line)) {
            listing_.warning = fmt::format("the lines of {} may not be those that ran.", file);
        } else if (line.function == function_) {
            listing_.warning = fmt::format("{} cannot be shown. The top (Home) says why.", file);
        }
    }

    void add_file(const analysis::AnnotatedFunction& function) {
        add_gap();
        listing_.rows.emplace_back().text.add("  " + profile_.files[function.file], Style::place);
        add_source_note(function.lines.front().line);
        uint32_t previous = 0;
        for (const auto& [line, cost] : function.lines) {
            const auto text = sources_.text(line);
            if (!text && cost.total == 0) continue;
            if (text && previous != 0 && line.line != previous + 1) {
                add_row().margin.add("    ..", Style::faint);
            }
            previous = line.line;
            ListingRow& row = add_row(cost);
            row.line = line;
            row.margin.add(fmt::format("{:>6}  ", line.line), Style::faint);
            row.text.add(render::source_text(text.value_or(""), widest_source),
                         cost.total != 0 ? Style::own : Style::plain);
            add_jumps(row, branches_.on_line(line));
        }
    }

    // The name that the analysis was given can mean other functions too.
    const SourceLine* own_line(std::span<const SourceLine> lines) const {
        const auto found = std::ranges::find(lines, function_, &SourceLine::function);
        return found == lines.end() ? nullptr : &*found;
    }

    void add_host(const analysis::ListedFunction& host) {
        std::vector<const ListedInstruction*> code;
        for (const ListedInstruction& each : host.instructions) {
            if (own_line(each.lines) != nullptr) code.push_back(&each);
        }
        const auto is_its = [&](profile::FrameId id) {
            return own_line(profile_.all_lines_of(id));
        };
        if (code.empty() && std::ranges::none_of(host.frames, is_its)) return;

        const profile::Module& module = profile_.modules[profile_.functions[host.function].module];
        add_gap();
        Line& heading = listing_.rows.emplace_back().text;
        heading.add(host.function == function_ ? "  " : "  inlined into ");
        heading.add(session_.short_name(host.function), Style::heading).add("  ");
        heading.add(base::file_name(module.path), Style::place);
        if (module.kind != profile::ModuleKind::file || module.path.empty()) {
            add_note("Only the code of executables and libraries can be shown.");
        } else if (code.empty() && module.build_id.empty()) {
            add_note(
                fmt::format("Its code is not in the file, and there is no build id to tell "
                            "whether {} is what ran.",
                            module.path));
        } else if (code.empty()) {
            add_note(fmt::format("Its code is not in the recording, and cannot be read from {}.",
                                 module.path));
        } else if (host.unlisted != 0) {
            add_note(fmt::format("Another {} is in code that cannot be read from {}.",
                                 render::format_share(host.unlisted, session_.measure().total),
                                 module.path));
        }
        for (const ListedInstruction* each : code) {
            const SourceLine& line = each->lines.front();
            if (each->lines.size() == 1 || sources_.text(line)) add_source_note(line);
        }
        const ListedInstruction* previous = nullptr;
        for (const ListedInstruction* each : code) {
            const bool follows_gap =
                previous != nullptr && previous->address() + previous->row->size != each->address();
            if (follows_gap) add_row().text.add("  ..", Style::faint);
            if (previous == nullptr || follows_gap || previous->lines != each->lines) {
                add_origin(*each);
            }
            add_instruction(*each);
            previous = each;
        }
    }

    // "hash.h:7  x *= prime;  [mix, inlined at main.c:16]"
    void add_origin(const ListedInstruction& instruction) {
        const SourceLine& line = instruction.lines.front();
        if (line.file == profile::FileId::unknown) return;
        ListingRow& row = add_row();
        row.line = *own_line(instruction.lines);
        row.text.add("  " + render::place_of(profile_, line) + "  ", Style::place);
        row.text.add(render::source_text(render::without_indent(sources_.text(line).value_or("")),
                                         widest_source),
                     Style::place);
        if (line.function == function_) return;
        row.text.add(fmt::format("  [{}, inlined at {}]",
                                 base::FunctionName(profile_.functions[line.function].name).plain(),
                                 render::place_of(profile_, row.line)),
                     Style::faint);
    }

    void add_instruction(const ListedInstruction& instruction) {
        ListingRow& row = add_row(instruction.cost);
        row.line = *own_line(instruction.lines);
        row.address = instruction.address();
        row.target = instruction.row->target;
        row.callee = instruction.row->callee;
        row.text.add(fmt::format("{:>9x}{} ", row.address, instruction.is_target ? '>' : ' '),
                     Style::faint);
        row.text.add(instruction.row->text, row.cost != 0 ? Style::own : Style::plain);
        const std::string target = render::target_name(profile_, instruction, /*is_short=*/true);
        if (!target.empty()) row.text.add(" <" + target + '>', Style::faint);
        add_jumps(row, branches_.at(instruction.block->module, instruction.offset()));
    }

    Session& session_;
    const profile::Profile& profile_;
    FunctionId function_;
    render::Terminal terminal_;
    analysis::SourceIndex sources_;
    render::SourceNotes notes_;
    analysis::Branches branches_;
    size_t cost_width_;
    Listing listing_;
};

}  // namespace

Listing list_source(Session& session, FunctionId function, size_t width) {
    const analysis::ListingOptions options{session.profile().functions[function].symbol};
    session.fetch("lines", options);
    return ListingWriter(session, function, width)
        .source(analysis::list_lines(session.stack_profile(), session.stack_costs(), options));
}

Listing list_assembly(Session& session, FunctionId function, size_t width) {
    const analysis::ListingOptions options{
        .function = session.profile().functions[function].symbol,
        .limit = session.subject().options.limit.value_or(most_inlined_copies)};
    session.fetch("asm", options);
    return ListingWriter(session, function, width)
        .assembly(analysis::list_code(session.stack_profile(), session.stack_costs(), options));
}

}  // namespace sonde::tui
