// The answers about who calls whom: the tree, the samples in order, and the graph.
#include "analysis/call_graph.h"
#include "analysis/counts/call_figures.h"
#include "analysis/metric_samples.h"
#include "analysis/time_order.h"
#include "base/error.h"
#include "server/answers.h"
#include "server/parts.h"

namespace sonde::server {
namespace {

using analysis::CallArc;
using analysis::GraphNode;
using analysis::PathId;
using analysis::TimedPath;

void join_equal_neighbours(std::vector<TimedPath>& samples) {
    size_t kept = 0;
    for (const TimedPath& sample : samples) {
        TimedPath* last = kept > 0 ? &samples[kept - 1] : nullptr;
        if (last && last->thread == sample.thread && last->path == sample.path) {
            last->value += sample.value;
        } else {
            samples[kept++] = sample;
        }
    }
    samples.resize(kept);
}

base::Table<PathId, uint32_t> nodes_of_paths(analysis::FunctionPaths& paths,
                                             const std::vector<analysis::TreeNode>& nodes) {
    std::vector<PathId> open = {PathId::empty};
    base::Table<PathId, uint32_t> positions(std::max(paths.all().size(), nodes.size()));
    for (uint32_t i = 1; i < nodes.size(); ++i) {
        open.resize(nodes[i].depth);
        open.push_back(paths.extend(open.back(), nodes[i].function));
        positions.at(base::index(open.back())) = i;
    }
    return positions;
}

template <class Row>
void write_calls(Reply& reply, const analysis::CallGraph& graph, const std::vector<Row>& rows,
                 auto calls) {
    reply.key("calls").column<double>(std::span(rows).first(graph.has_calls ? rows.size() : 0),
                                      calls);
}

void write_call_times(Reply& reply, const analysis::Selection& selection,
                      std::span<const GraphNode> rows) {
    const auto durations = analysis::call_durations(selection);
    if (durations.empty()) return;
    const auto write = [&](std::string_view key, double analysis::CallDuration::*field) {
        reply.key(key).column<double>(rows, [&](const GraphNode& row) {
            const analysis::CallDuration& each = durations[row.function];
            return each.returns == 0 ? -1 : each.*field;
        });
    };
    reply.key("callTimes").object([&] {
        write("shortest", &analysis::CallDuration::shortest);
        write("mean", &analysis::CallDuration::mean);
        write("longest", &analysis::CallDuration::longest);
    });
}

}  // namespace

void answer_tree(Session& session, const Question& question, Reply& reply) {
    const Selected selected = select_stacks(session, question.query);
    const analysis::Costs costs = selected.selection().costs(question.query.metric);
    write_tree(reply, costs.measure, analysis::call_tree(selected.profile(), costs, {}));
}

void answer_order(Session& session, const Question& question, Reply& reply) {
    const Selected selected = select_stacks(session, question.query);
    const analysis::Costs costs = selected.selection().costs(question.query.metric);
    if (!analysis::is_of_samples(selected.profile(), costs.measure.name)) {
        base::fail("'{}' is not made of samples, so it has no order in time", costs.measure.name);
    }
    if (!analysis::has_time_order(selected.profile())) {
        base::fail("this file does not say when each sample was taken");
    }
    analysis::FunctionPaths paths;
    std::vector<TimedPath> samples = analysis::timed_paths(selected.selection(), costs, paths);
    join_equal_neighbours(samples);
    const auto nodes = analysis::call_tree(selected.profile(), costs, {});
    const auto positions = nodes_of_paths(paths, nodes);
    const InUnit in_unit(costs.measure);
    reply.object([&] {
        write_tree(reply.key("tree"), costs.measure, nodes);
        reply.key("node").column<uint32_t>(samples, [&](auto& row) { return positions[row.path]; });
        reply.key("thread").column<uint32_t>(samples, [](auto& row) { return row.thread; });
        reply.key("time").column<double>(samples, [](auto& row) { return row.time; });
        reply.key("value").column<double>(samples, [&](auto& row) { return in_unit(row.value); });
    });
}

void answer_graph(Session& session, const Question& question, Reply& reply) {
    const Selected selected = select_most_exact(session, question.query);
    const auto graph = analysis::call_graph(selected.selection(), question.query.metric);
    const InUnit in_unit(graph.measure);
    reply.object([&] {
        write_measure(reply.key("measure"), graph.measure);
        reply.field("sharesByCalls", graph.shares_by_calls);
        reply.key("nodes").object([&] {
            const std::vector<GraphNode>& rows = graph.nodes;
            reply.key("function").column<uint32_t>(rows, [](auto& row) { return row.function; });
            reply.key("self").column<double>(rows, [&](auto& row) { return in_unit(row.self); });
            reply.key("total").column<double>(rows, [&](auto& row) { return in_unit(row.total); });
            write_calls(reply, graph, rows, [](auto& row) { return row.calls + row.self_calls; });
            if (graph.measure.name == "elapsed")
                write_call_times(reply, selected.selection(), rows);
        });
        reply.key("arcs").object([&] {
            const std::vector<CallArc>& rows = graph.arcs;
            reply.key("caller").column<uint32_t>(rows, [](auto& row) { return row.caller; });
            reply.key("callee").column<uint32_t>(rows, [](auto& row) { return row.callee; });
            reply.key("value").column<double>(rows, [&](auto& row) { return in_unit(row.value); });
            write_calls(reply, graph, rows, [](auto& row) { return row.calls; });
        });
    });
}

}  // namespace sonde::server
