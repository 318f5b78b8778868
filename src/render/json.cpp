// The text is written directly: a document tree for 50,000 functions takes longer to build than
// the rest of the report.
#include "render/json.h"

#include <fmt/format.h>

#include <iterator>

#include "analysis/functions.h"
#include "analysis/processes.h"
#include "analysis/warnings.h"
#include "base/text.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using profile::Profile;

// One value on each line. `item` gives a row's JSON.
template <class Rows, class Item>
void add_array(std::string& out, std::string_view key, const Rows& rows, Item item) {
    out += fmt::format(",\n  \"{}\": [", key);
    std::string_view separator = "\n    ";
    for (const auto& row : rows) {
        out += std::exchange(separator, ",\n    ");
        out += item(row);
    }
    out += rows.empty() ? "]" : "\n  ]";
}

template <class Rows, class Item>
std::string joined(const Rows& rows, Item item) {
    std::string text;
    for (const auto& row : rows) text += (text.empty() ? "" : ", ") + item(row);
    return text;
}

std::string error_json(const Profile& profile, const profile::Error& error) {
    std::vector<profile::SourceLine> lines;
    for (auto id = error.stack; id != profile::StackId::empty; id = profile.stacks[id].caller) {
        std::ranges::copy(profile.lines_of(profile.stacks[id].frame), std::back_inserter(lines));
    }
    const std::string stack = joined(lines, [&](const profile::SourceLine& line) {
        return fmt::format(R"({{"function": {}, "file": {}, "line": {}}})",
                           json_string(profile.functions[line.function].name),
                           json_string(profile.files[line.file]), line.line);
    });
    return fmt::format(R"({{"kind": {}, "size": {}, "count": {}, "stack": [{}]}})",
                       json_string(error.kind), error.size, error.count, stack);
}

std::string head(const analysis::Selection& selection, const analysis::Measure& measure) {
    const profile::Run& run = selection.profile().run;
    const bool has_metric = !selection.measures().empty();
    const std::string totals = joined(selection.measures(), [](const analysis::Measure& each) {
        return json_string(each.name) + ": " + format_exact(each.total, each.decimals);
    });
    return fmt::format(
        "{{\n  \"complete\": {},\n  \"command\": [{}],\n  \"duration\": {},\n  \"status\": {},\n"
        "  \"metric\": {},\n  \"unit\": {},\n  \"total\": {},\n  \"totals\": {{{}}}",
        selection.profile().complete, joined(run.command, json_string), run.duration,
        run.status ? std::to_string(run.status->shell_code()) : "null",
        has_metric ? json_string(measure.name) : "null",
        has_metric ? json_string(measure.unit) : "null",
        format_exact(measure.total, measure.decimals), totals);
}

}  // namespace

std::string json_report(const analysis::Selection& selection, const analysis::Costs& costs,
                        std::span<const analysis::TreeNode> tree) {
    const Profile& profile = selection.profile();
    const auto exact = [&](int64_t value) { return format_exact(value, costs.measure.decimals); };
    std::string out = head(selection, costs.measure);

    add_array(out, "warnings", analysis::warnings(selection), [](const profile::Warning& warning) {
        return fmt::format(R"({{"id": {}, "text": {}, "remedy": {}}})", json_string(warning.id),
                           json_string(warning.text), json_string(warning.remedy));
    });
    add_array(out, "errors", profile.errors,
              [&](const profile::Error& error) { return error_json(profile, error); });
    add_array(out, "processes", analysis::process_costs(selection, costs), [&](const auto& row) {
        const profile::Process& process = profile.processes[row.process];
        return fmt::format(R"({{"pid": {}, "name": {}, "command": [{}], "total": {}}})",
                           process.pid, json_string(process.name),
                           joined(process.command, json_string), exact(row.value));
    });

    const std::vector<analysis::FunctionCost> functions = analysis::function_costs(profile, costs);
    add_array(out, "functions", functions, [&](const analysis::FunctionCost& row) {
        const profile::Function& function = profile.functions[row.function];
        return fmt::format(
            R"({{"name": {}, "module": {}, "file": {}, "line": {}, "self": {}, "total": {}}})",
            json_string(function.name),
            json_string(base::file_name(profile.modules[function.module].path)),
            json_string(profile.files[function.file]), function.line, exact(row.self),
            exact(row.total));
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
    return out += "\n}\n";
}

}  // namespace sonde::render
