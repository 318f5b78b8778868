#include <fmt/core.h>

#include <algorithm>

#include "analysis/source_index.h"
#include "base/function_name.h"
#include "base/text.h"
#include "render/count_text.h"
#include "render/heading.h"
#include "render/listing_text.h"
#include "render/listing_views.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::ListedFunction;
using analysis::ListedInstruction;
using profile::SourceLine;

class AsmPage {
public:
    AsmPage(Page& page, const analysis::Selection& selection, const analysis::Measure& measure)
        : page_(page),
          profile_(selection.profile()),
          measure_(measure),
          sources_(profile_),
          notes_(profile_, sources_),
          branches_(selection),
          cost_width_(code_cost_width(profile_, measure) + 2),
          margin_(2 * cost_width_ + 2, ' ') {}

    void add_function(const ListedFunction& listed) {
        const profile::Function& function = profile_.functions[listed.function];
        const profile::Module& module = profile_.modules[function.module];
        page_.gap();
        page_.line(
            {{short_name(function), Style::heading},
             {fmt::format("  {}", base::file_name(module.path)), Style::place},
             {fmt::format("  self {}, total {}", format_share(listed.cost.self, measure_.total),
                          format_share(listed.cost.total, measure_.total))}});
        const std::string missing = describe_missing_code(profile_, listed, measure_);
        if (!missing.empty()) page_.paragraph({"  "}, missing);
        for (const ListedInstruction& each : listed.instructions) {
            // Of library code that has no source here, the places say enough.
            const SourceLine& line = each.lines.front();
            if (each.is_near_cost && (sources_.text(line) || each.lines.size() == 1)) {
                notes_.add(page_, line);
            }
        }
        if (!listed.instructions.empty()) add_instructions(listed.instructions);
    }

private:
    void add_instructions(const std::vector<ListedInstruction>& code) {
        page_.line({{fmt::format("{0:>{2}}{1:>{2}}", "self", "total", cost_width_), Style::faint}});
        const size_t digits = fmt::formatted_size("{:x}", code.back().address());
        const ListedInstruction* previous = nullptr;
        for (const ListedInstruction& each : code) {
            if (!each.is_near_cost) continue;
            const uint64_t expected = previous != nullptr
                                          ? previous->address() + previous->row->size
                                          : each.block->stretch_address;
            const bool follows_gap = each.address() != expected;
            if (follows_gap) add_gap();
            if (previous == nullptr || follows_gap || previous->lines != each.lines) {
                add_source(each.lines);
            }
            const std::string target = target_name(profile_, each, /*is_short=*/true);
            const std::string jumps = format_jumps(branches_.at(each.block->module, each.offset()));
            page_.line({{cost_text(each.cost.self)},
                        {fmt::format("{}    {:>{}x}{} ", cost_text(each.cost.total), each.address(),
                                     digits, each.is_target ? '>' : ' '),
                         Style::faint},
                        {each.row->text, each.cost.total != 0 ? Style::own : Style::plain},
                        {target.empty() ? "" : " <" + target + '>', Style::place},
                        {jumps.empty() ? "" : "  jumped " + jumps, Style::faint}});
            previous = &each;
        }
        if (previous != nullptr &&
            previous->address() + previous->row->size !=
                previous->block->stretch_address + previous->block->stretch_size) {
            add_gap();
        }
    }

    std::string cost_text(int64_t cost) const {
        return fmt::format("{:>{}}", code_cost_cell(profile_, cost, measure_).text, cost_width_);
    }

    void add_gap() { page_.line({{margin_ + "..", Style::faint}}); }

    // "hash.h:7  x *= prime;  [mix, inlined at main.c:16]"
    void add_source(const std::vector<SourceLine>& lines) {
        const SourceLine& line = lines.front();
        if (line.file == profile::FileId::unknown) return;
        const std::string place = margin_ + place_of(profile_, line) + "  ";
        const size_t room = page_.width() - std::min(place.size(), page_.width());
        const std::string text =
            source_text(without_indent(sources_.text(line).value_or("")), room);
        std::string inlined;
        if (lines.size() > 1) {
            const std::string call = place_of(profile_, lines.back());
            const base::FunctionName name(profile_.functions[line.function].name);
            // The longer that fits beside the source.
            for (const std::string& note :
                 {fmt::format("[at {}]", call),
                  fmt::format("[{}, inlined at {}]", name.plain(), call)}) {
                if (columns(text) + 2 + columns(printable(note)) <= room) inlined = note;
            }
        }
        page_.line({{place, Style::place},
                    {text},
                    {text.empty() || inlined.empty() ? inlined : "  " + inlined, Style::faint}});
    }

    Page& page_;
    const profile::Profile& profile_;
    const analysis::Measure& measure_;
    analysis::SourceIndex sources_;
    SourceNotes notes_;
    analysis::Branches branches_;
    size_t cost_width_;
    std::string margin_;  // As wide as the costs.
};

}  // namespace

analysis::ListingOptions asm_options(const ViewOptions& options, Medium medium) {
    constexpr size_t usual_functions = 3;
    constexpr size_t many_functions = 20;
    const bool is_brief = medium == Medium::terminal && options.function.empty();
    return {options.function, options.threshold.value_or(is_brief ? 0.005 : 0),
            options.limit.value_or(is_brief ? usual_functions : many_functions)};
}

std::string asm_view(const analysis::Selection& selection, const ViewOptions& options) {
    const analysis::Costs costs = selection.costs(options.metric);
    const auto listing =
        analysis::list_code(selection.profile(), costs, asm_options(options, Medium::terminal));
    Page page = open_view(selection, costs.measure, options);
    page.paragraph({}, describe_placement(selection, costs.placement));
    AsmPage code(page, selection, costs.measure);
    for (const ListedFunction& function : listing.functions) code.add_function(function);
    page.gap();
    if (listing.functions.empty()) {
        page.paragraph({},
                       options.function.empty()
                           ? "No function in an executable or library has enough of the cost."
                           : options.function +
                                 " has none of the cost, and its code is not in the recording.");
    } else if (options.function.empty() || listing.left_out != 0) {
        const std::string more =
            listing.left_out == 0 ? ""
                                  : fmt::format("{} more: --limit shows them. ", listing.left_out);
        page.line({{more + (options.function.empty() ? "--function NAME shows all of one." : ""),
                    Style::faint}});
    }
    return page.text();
}

}  // namespace sonde::render
