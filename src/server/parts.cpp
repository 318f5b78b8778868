#include "server/parts.h"

#include <cmath>

#include "analysis/c_library.h"
#include "analysis/errors.h"
#include "render/metric_text.h"

namespace sonde::server {

using analysis::TreeNode;
using base::index;

Selected select_stacks(Session& session, const Query& query) {
    return {session.shaped(query.filter.shape), query};
}

Selected select_most_exact(Session& session, const Query& query) {
    return {session.shapes().most_exact(query.filter), query};
}

InUnit::InUnit(const analysis::Measure& measure) : divisor_(std::pow(10, measure.decimals)) {}

void write_measure(Reply& reply, const analysis::Measure& measure) {
    reply.object([&] {
        reply.field("name", measure.name);
        reply.field("unit", measure.unit);
        reply.field("label", render::label_of(measure.name));
        reply.field("total", InUnit(measure)(measure.total));
        reply.field("isEstimate", measure.is_estimate);
    });
}

void write_measures(Reply& reply, std::span<const analysis::Measure> measures) {
    reply.array(measures, [&](const analysis::Measure& row) { write_measure(reply, row); });
}

void write_warnings(Reply& reply, std::span<const profile::Warning> warnings) {
    reply.objects(warnings, [&](const profile::Warning& warning) {
        reply.field("id", warning.id);
        reply.field("text", warning.text);
        reply.field("remedy", warning.remedy);
    });
}

void write_place_keys(Reply& reply, const profile::SourceLine& line) {
    reply.field("function", index(line.function));
    reply.field("file", index(line.file));
    reply.field("line", line.line);
}

void write_place(Reply& reply, const profile::SourceLine& line) {
    reply.object([&] { write_place_keys(reply, line); });
}

void write_places(Reply& reply, std::span<const profile::SourceLine> lines) {
    reply.array(lines, [&](const profile::SourceLine& line) { write_place(reply, line); });
}

void write_place_cost(Reply& reply, const analysis::OriginCost& cost, const InUnit& in_unit) {
    reply.object([&] {
        write_place_keys(reply, cost.place);
        reply.field("value", in_unit(cost.value));
        cost.callee ? reply.field("via", index(*cost.callee)) : reply.key("via").null();
        reply.field("viaValue", in_unit(cost.callee ? cost.callee_value : 0));
    });
}

void write_place_costs(Reply& reply, std::span<const analysis::OriginCost> costs,
                       const InUnit& in_unit) {
    reply.array(costs, [&](const auto& cost) { write_place_cost(reply, cost, in_unit); });
}

void write_tree(Reply& reply, const analysis::Measure& measure,
                const std::vector<TreeNode>& nodes) {
    const InUnit in_unit(measure);
    reply.object([&] {
        write_measure(reply.key("measure"), measure);
        reply.key("function").column<uint32_t>(nodes, [](auto& node) { return node.function; });
        reply.key("parent").column(parents_of(nodes));
        reply.key("self").column<double>(nodes, [&](auto& node) { return in_unit(node.self); });
        reply.key("total").column<double>(nodes, [&](auto& node) { return in_unit(node.total); });
    });
}

Provenance provenance_of(std::string_view name, bool is_own) {
    if (analysis::is_startup_name(name) || (name == "clone" && !is_own)) return Provenance::startup;
    if (name == "[kernel]") return Provenance::kernel;
    return is_own ? Provenance::own : Provenance::library;
}

std::vector<profile::Error> overview_faults(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::vector<profile::Error> faults;
    for (const profile::Error& error : profile.errors) {
        if (selection.has(error) && (analysis::is_crash(error) || !profile.run.is_checked))
            faults.push_back(error);
    }
    return faults;
}

}  // namespace sonde::server
