#include <array>

#include "analysis/counts/jumps.h"
#include "analysis/line_listing.h"
#include "analysis/source_index.h"
#include "base/text.h"
#include "render/json_parts.h"
#include "render/listing_text.h"
#include "render/listing_views.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::LineCost;
using analysis::SourceIndex;
using profile::Profile;

std::string cost_keys(const analysis::CodeCost& cost, const analysis::Measure& measure) {
    const auto exact = [&](int64_t value) { return format_exact(value, measure.decimals); };
    return fmt::format(R"("self": {}, "total": {}, "own": {})", exact(cost.self), exact(cost.total),
                       exact(cost.own));
}

// A key that follows another, for conditional jumps that ran.
std::string jumps_key(const analysis::JumpCount& jumps) {
    if (jumps.executed == 0) return "";
    return fmt::format(R"(, "jumps": {{"executed": {}, "taken": {}}})", jumps.executed,
                       jumps.taken);
}

// The keys "text" and "check".
std::string source_keys(const SourceIndex& sources, const profile::SourceLine& line) {
    constexpr std::array<std::string_view, 6> checks = {"missing", "same-checksum", "older",
                                                        "differs", "newer",         "unknown"};
    const auto text = sources.text(line);
    return fmt::format(R"("text": {}, "check": "{}")",
                       text ? json_string(source_text(*text, SIZE_MAX)) : "null",
                       checks.at(static_cast<size_t>(sources.check(line))));
}

}  // namespace

std::string lines_json(const analysis::Selection& selection, const ViewOptions& options) {
    const Profile& profile = selection.profile();
    const analysis::Costs costs = selection.costs(options.metric);
    const auto listing = analysis::list_lines(profile, costs, lines_options(options, Medium::json));
    const SourceIndex sources(profile);
    const analysis::Branches branches(selection);
    const auto ranked = [&](const LineCost& row) {
        return fmt::format("{{{}, {}, {}}}", place_keys(profile, row.line),
                           cost_keys(row.cost, costs.measure), source_keys(sources, row.line));
    };
    const auto numbered = [&](const LineCost& row) {
        return fmt::format(R"({{"line": {}, {}{}, {}}})", row.line.line,
                           cost_keys(row.cost, costs.measure),
                           jumps_key(branches.on_line(row.line)), source_keys(sources, row.line));
    };
    const auto function = [&](const analysis::AnnotatedFunction& row) {
        return fmt::format(R"({{{}, "lines": {}}})", place_keys(profile, row.lines.front().line),
                           json_array(row.lines, numbered, 3));
    };
    return json_key(
        "lines",
        fmt::format("{{\n    \"hottest\": {}{}{}\n  }}", json_array(listing.hottest, ranked, 2),
                    json_key("own", json_array(listing.own, ranked, 2), 2),
                    json_key("functions", json_array(listing.functions, function, 2), 2)));
}

std::string asm_json(const analysis::Selection& selection, const ViewOptions& options) {
    const Profile& profile = selection.profile();
    const analysis::Costs costs = selection.costs(options.metric);
    const auto listing = analysis::list_code(profile, costs, asm_options(options, Medium::json));
    const SourceIndex sources(profile);
    const analysis::Branches branches(selection);
    const auto instruction = [&](const analysis::ListedInstruction& each) {
        const std::string target = target_name(profile, each, /*is_short=*/false);
        return fmt::format(
            R"({{"address": {}, "bytes": "{}", "instruction": {}, "target": {}, {}{}, {}, "stack": {}}})",
            each.address(), base::to_hex(each.block->bytes.substr(each.row->start, each.row->size)),
            json_string(each.row->text), target.empty() ? "null" : json_string(target),
            cost_keys(each.cost, costs.measure),
            jumps_key(branches.at(each.block->module, each.offset())),
            source_keys(sources, each.lines.front()), stack_json(profile, each.lines));
    };
    const auto function = [&](const analysis::ListedFunction& row) {
        const profile::Function& defined = profile.functions[row.function];
        return fmt::format(R"({{{}, {}, "unlisted": {}, "instructions": {}}})",
                           place_keys(profile, {row.function, defined.file, defined.line}),
                           cost_keys(row.cost, costs.measure),
                           format_exact(row.unlisted, costs.measure.decimals),
                           json_array(row.instructions, instruction, 2));
    };
    return json_key("asm", json_array(listing.functions, function));
}

}  // namespace sonde::render
