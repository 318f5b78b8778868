#include "render/json.h"

#include <fmt/format.h>

#include "analysis/counts/call_figures.h"
#include "analysis/counts/inlined_code.h"
#include "analysis/counts/marked_parts.h"
#include "analysis/functions.h"
#include "analysis/heaviest_stack.h"
#include "analysis/processes.h"
#include "analysis/warnings.h"
#include "render/check/errors_json.h"
#include "render/json_parts.h"
#include "render/memory_notes.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using profile::Profile;

template <class Rows, class Item>
void add_array(std::string& out, std::string_view key, const Rows& rows, Item item) {
    out += json_key(key, json_array(rows, item));
}

std::string head(const analysis::Selection& selection, const analysis::Measure& measure) {
    const profile::Run& run = selection.profile().run;
    const bool has_metric = !selection.measures().empty();
    const std::string totals = joined(selection.measures(), [](const analysis::Measure& each) {
        return json_string(each.name) + ": " + format_exact(each.total, each.decimals);
    });
    const profile::Import& import = selection.profile().import;
    const bool has_duration =
        import.format.empty() || (import.clock == profile::Clock::nanoseconds && run.duration > 0);
    return fmt::format(
        "{{\n  \"complete\": {},\n  \"format\": {},\n  \"has_stacks\": {},\n"
        "  \"command\": [{}],\n  \"duration\": {},\n  \"status\": {},\n"
        "  \"metric\": {},\n  \"unit\": {},\n  \"total\": {},\n  \"totals\": {{{}}}",
        selection.profile().complete, json_string(import.format.empty() ? "sonde" : import.format),
        import.callers == profile::Callers::stacks, joined(run.command, json_string),
        has_duration ? std::to_string(run.duration) : "null",
        run.status ? std::to_string(run.status->shell_code()) : "null",
        has_metric ? json_string(measure.name) : "null",
        has_metric ? json_string(measure.unit) : "null",
        format_exact(measure.total, measure.decimals), totals);
}

// What qualifies the heap's figures.
std::string memory_keys(const analysis::Selection& selection, const analysis::Measure& measure) {
    const profile::Run& run = selection.profile().run;
    const analysis::Window& window = selection.window();
    std::vector<std::string> estimates;
    for (const analysis::Measure& each : selection.measures()) {
        if (each.is_estimate) estimates.push_back(each.name);
    }
    std::vector<std::string> suppressed;
    for (const std::string& pattern : selection.filter().suppressions.patterns()) {
        const analysis::Amount& amount = selection.scans().suppressed[suppressed.size()];
        suppressed.push_back(fmt::format(R"({{"pattern": {}, "blocks": {}, "bytes": {}}})",
                                         json_string(pattern), amount.blocks, amount.bytes));
    }
    return json_key("estimated", measure.is_estimate ? "true" : "false") +
           json_key("estimates", '[' + joined(estimates, json_string) + ']') +
           json_key("heap_sample", std::to_string(run.heap_sample)) +
           json_key("attached", run.is_attached ? "true" : "false") +
           json_key("from", window.has_start() ? std::to_string(window.from) : "null") +
           json_key("to", window.has_end() ? std::to_string(window.to) : "null") +
           json_key("resident", residency_json(selection, analysis::main_residency(selection))) +
           json_key("suppressed", json_array(suppressed, std::identity()));
}

// The keys that a counted recording adds to a function.
class CallKeys {
public:
    explicit CallKeys(const analysis::Selection& selection)
        : durations_(analysis::call_durations(selection)) {
        if (selection.profile().run.is_counted) calls_ = analysis::calls_by_function(selection);
    }

    std::string operator()(profile::FunctionId function) const {
        std::string keys = calls_.empty() ? "" : fmt::format(R"(, "calls": {})", calls_[function]);
        if (durations_.empty() || durations_[function].returns == 0) return keys;
        const analysis::CallDuration& each = durations_[function];
        return keys +
               fmt::format(
                   R"(, "call_time": {{"returns": {}, "min": {:.3f}, "mean": {:.3f}, "max": {:.3f}}})",
                   each.returns, each.shortest, each.mean, each.longest);
    }

private:
    base::Table<profile::FunctionId, int64_t> calls_;
    base::Table<profile::FunctionId, analysis::CallDuration> durations_;
};

std::string count_keys(const analysis::Selection& selection, const analysis::Costs& costs) {
    const Profile& profile = selection.profile();
    if (!profile.run.is_counted) return "";
    std::vector<analysis::FunctionCost> inlined;
    if (selection.filter().shape.group == analysis::Group::function) {
        inlined = analysis::inlined_costs(profile, costs);
    }
    std::string out =
        json_key("only", '[' + joined(profile.run.only, json_string) + ']') +
        json_key("caches", profile.run.caches.empty() ? "null" : json_string(profile.run.caches)) +
        json_key("lines_estimated",
                 costs.placement == analysis::Placement::scaled ? "true" : "false");
    add_array(out, "inlined", inlined, [&](const analysis::FunctionCost& row) {
        return '{' + function_keys(profile, row, costs.measure) + '}';
    });
    add_array(out, "parts", analysis::marked_parts(selection), [](const auto& part) {
        return fmt::format(R"({{"from": {}, "to": {}, "instructions": {}}})",
                           json_string(part.from), json_string(part.to), part.value);
    });
    return out;
}

}  // namespace

std::string residency_json(const analysis::Selection& selection,
                           const std::optional<analysis::Residency>& residency) {
    if (!residency) return "null";
    std::string parts;
    for (size_t i = 0; i < residency->parts.size(); ++i) {
        parts += fmt::format(R"({}"{}": {})", i == 0 ? "" : ", ", analysis::Residency::part_keys[i],
                             residency->parts[i]);
    }
    return fmt::format(
        R"({{"pid": {}, "time": {}, "highest": {}, "parts": {{{}}}, "requested": {}, "untouched": {}, "at_heap_peak": {}}})",
        selection.profile().processes[residency->process].pid, residency->time, residency->highest,
        parts, residency->requested, residency->untouched, !residency->misses_heap_peak);
}

std::string json_report(const analysis::Selection& selection, const analysis::Costs& costs,
                        std::span<const analysis::TreeNode> tree, std::string_view view_keys) {
    const Profile& profile = selection.profile();
    const auto exact = [&](int64_t value) { return format_exact(value, costs.measure.decimals); };
    std::string out = head(selection, costs.measure) + memory_keys(selection, costs.measure);

    add_array(out, "warnings", analysis::warnings(selection), warning_json);
    out += error_keys(selection);
    add_array(out, "processes", analysis::process_costs(selection, costs), [&](const auto& row) {
        const profile::Process& process = profile.processes[row.process];
        const bool lacks_scan = std::ranges::binary_search(selection.scans().missing, row.process);
        return fmt::format(
            R"({{"pid": {}, "name": {}, "command": [{}], "total": {}, "unknown_frees": {}, "why_not_scanned": {}}})",
            process.pid, json_string(process.name), joined(process.command, json_string),
            exact(row.value), process.unknown_frees,
            lacks_scan ? json_string(why_not_scanned(selection, row.process)) : "null");
    });

    const std::vector<analysis::FunctionCost> functions = analysis::function_costs(profile, costs);
    const CallKeys call_keys(selection);
    add_array(out, "functions", functions, [&](const analysis::FunctionCost& row) {
        return '{' + function_keys(profile, row, costs.measure) + call_keys(row.function) + '}';
    });
    out += count_keys(selection, costs);

    add_array(out, "heaviest_stack", analysis::heaviest_stack(profile, costs),
              [&](const analysis::HeavyCall& call) {
                  return fmt::format(R"({{{}, "total": {}}})", place_keys(profile, call.line),
                                     exact(call.total));
              });

    if (!tree.empty()) {
        base::Table<profile::FunctionId, size_t> positions(profile.functions.size());
        for (size_t i = 0; i < functions.size(); ++i) positions[functions[i].function] = i;
        add_array(out, "tree", tree.subspan(1), [&](const analysis::TreeNode& node) {
            return fmt::format(R"({{"function": {}, "depth": {}, "self": {}, "total": {}}})",
                               positions[node.function], node.depth - 1, exact(node.self),
                               exact(node.total));
        });
    }
    return out.append(view_keys).append("\n}\n");
}

}  // namespace sonde::render
