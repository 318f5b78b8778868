// The layout is that of `gprof -b`, with wider numbers where two decimals would lose too much.
//
// gprof's readers need a count on every arc, and share a function's cost among its callers by those
// counts. So where the source has none, each arc's count is its cost, in samples or whole units.
#include "render/export/gprof.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/call_graph.h"
#include "base/error.h"

namespace sonde::render {
namespace {

using analysis::CallArc;
using analysis::CallGraph;
using analysis::GraphCycle;
using analysis::GraphNode;

// How a metric's values are written.
struct GprofScale {
    std::string dimension;
    double divisor = 1;
    int decimals = 2;
    double sample = 1;  // The value of one count.
};

GprofScale gprof_scale(const analysis::Selection& selection, const CallGraph& graph) {
    constexpr int significant_digits = 6;
    const analysis::Measure& measure = graph.measure;
    const bool is_time = measure.unit == "ns";
    const int places = static_cast<int>(measure.decimals) + (is_time ? 9 : 0);
    GprofScale scale{is_time                   ? "seconds"
                     : measure.unit == "count" ? printable(measure.name)
                                               : printable(measure.unit),
                     std::pow(10.0, places)};
    std::ranges::replace(scale.dimension, ' ', '_');
    const auto total = static_cast<double>(std::max<int64_t>(measure.total, 1));
    // The digits that can go: zeros in every self cost and, of a time, those that say nothing.
    int spare = 0;
    for (int64_t unit = 10; spare < std::min(places - 2, 17); unit *= 10, ++spare) {
        const bool is_noise =
            is_time && total / static_cast<double>(unit) >= std::pow(10.0, significant_digits - 1);
        const auto is_whole = [&](const GraphNode& node) { return node.self % unit == 0; };
        if (!is_noise && !std::ranges::all_of(graph.nodes, is_whole)) break;
    }
    scale.decimals = std::max(places - spare, 2);
    const int64_t samples = measure.name == "cpu" ? selection.total("samples") : 0;
    scale.sample = samples > 0 ? total / static_cast<double>(samples) : std::pow(10.0, spare);
    return scale;
}

class GprofWriter {
public:
    GprofWriter(const profile::Profile& profile, CallGraph graph, GprofScale scale,
                const Sink& sink)
        : profile_(profile),
          graph_(std::move(graph)),
          scale_(std::move(scale)),
          sink_(sink),
          width_(std::max<size_t>(7, number(graph_.measure.total).size())),
          indexes_(profile.functions.size()),
          cycle_indexes_(graph_.cycles.size() + 1) {
        if (!graph_.has_calls) weigh_arcs();
        // A cycle's entry comes before its first member's.
        size_t count = 0;
        for (const GraphNode& node : graph_.nodes) {
            if (node.cycle != 0 && cycle_indexes_[node.cycle] == 0) {
                cycle_indexes_[node.cycle] = ++count;
            }
            indexes_[node.function] = ++count;
        }
    }

    void write_flat_profile() const {
        std::vector<const GraphNode*> rows;
        for (const GraphNode& node : graph_.nodes) {
            if (node.self != 0 || graph_.has_calls) rows.push_back(&node);
        }
        std::ranges::stable_sort(rows, std::greater(), [](const GraphNode* node) {
            return std::pair(node->self, node->calls);
        });
        const bool is_time = graph_.measure.unit == "ns";
        const double per_call = is_time ? 1000 : 1;
        sink_(fmt::format("Flat profile:\n\nEach sample counts as {:g} {}.\n",
                          scale_.sample / scale_.divisor, scale_.dimension));
        sink_(fmt::format(
            "  %   cumulative {0:>{1}}              self     total           \n"
            " time {2:>{3}} {2:>{1}}    calls {4:>8} {4:>8}  name    \n",
            "self", width_ + 1, scale_.dimension, width_ + 2, is_time ? "ms/call" : "/call"));
        int64_t sum = 0;
        const auto write_row = [&](int64_t self, const std::string& calls,
                                   const std::string& text) {
            analysis::add(sum, self);
            sink_(fmt::format("{:6.2f} {:>{}} {:>{}} {:26}  {}\n", percent(self), number(sum),
                              width_ + 2, number(self), width_ + 1, calls, text));
        };
        for (const GraphNode* node : rows) {
            const auto each = [&](int64_t value) {
                return per_call * analysis::share(value, node->calls) / scale_.divisor;
            };
            write_row(node->self,
                      graph_.has_calls && node->calls != 0
                          ? fmt::format("{:8} {:8.2f} {:8.2f}", node->calls, each(node->self),
                                        each(node->self + children(*node)))
                          : "",
                      name(node->function));
        }
        if (sum != graph_.measure.total)
            write_row(graph_.measure.total - sum, "", "<unattributed>");
    }

    void write_call_graph() const {
        sink_("\f\n\t\t\tCall graph\n\n");
        if (!graph_.has_calls) {
            sink_("The source has no call counts: the called column holds costs, in samples.\n");
        }
        const int64_t total = graph_.measure.total;
        const std::string part =
            total == 0 ? "no time propagated"
                       : fmt::format("for {:.2f}% of {} {}", 100 * scale_.sample / total,
                                     number(total), scale_.dimension);
        sink_(
            fmt::format("\ngranularity: each sample hit covers 1 byte(s) {}\n\n"
                        "index % time {:>{}} {:>{}}    called     name\n",
                        part, "self", width_, "children", width_ + 2));
        for (const GraphNode& node : graph_.nodes) {
            if (node.cycle != 0 && cycle_indexes_[node.cycle] + 1 == indexes_[node.function]) {
                write_cycle(node.cycle);
            }
            write_function(node);
        }
    }

    void write_index() const {
        constexpr size_t column_width = 28;
        constexpr size_t column_count = 3;
        std::vector<std::pair<std::string, size_t>> items;
        items.reserve(graph_.nodes.size() + graph_.cycles.size());
        for (const GraphNode& node : graph_.nodes) {
            items.emplace_back(name(node.function), indexes_[node.function]);
        }
        std::ranges::sort(items);
        for (size_t cycle = 1; cycle < cycle_indexes_.size(); ++cycle) {
            items.emplace_back(fmt::format("<cycle {}>", cycle), cycle_indexes_[cycle]);
        }
        sink_("\f\nIndex by function name\n\n");
        const size_t rows = (items.size() + column_count - 1) / column_count;
        for (size_t row = 0; row < rows; ++row) {
            std::string line;
            for (size_t i = row; i < items.size(); i += rows) {
                line.resize(std::max(line.size() + (i != row), i / rows * column_width), ' ');
                line +=
                    fmt::format("{:>6} {}", fmt::format("[{}]", items[i].second), items[i].first);
            }
            sink_(line + '\n');
        }
    }

private:
    static constexpr std::string_view rule = "-----------------------------------------------\n";

    void weigh_arcs() {
        for (CallArc& arc : graph_.arcs) {
            arc.calls = std::max<int64_t>(std::llround(arc.value / scale_.sample), 1);
            GraphNode& callee = graph_.node(arc.callee);
            analysis::add(arc.caller == arc.callee ? callee.self_calls : callee.calls, arc.calls);
            if (callee.cycle == 0) continue;
            GraphCycle& cycle = graph_.cycles[callee.cycle - 1];
            analysis::add(graph_.is_recursive(arc) ? cycle.inner_calls : cycle.calls, arc.calls);
        }
    }

    std::string number(int64_t value) const {
        if (scale_.divisor == 1) return fmt::format("{}.00", value);
        return fmt::format("{:.{}f}", static_cast<double>(value) / scale_.divisor, scale_.decimals);
    }

    double percent(int64_t value) const {
        return 100 * analysis::share(value, graph_.measure.total);
    }

    // One that starts with a number would be read as a count.
    std::string name(profile::FunctionId function) const {
        const std::string text = printable(profile_.functions[function].name);
        const size_t end = text.find_first_not_of("0123456789.+/");
        return end == std::string::npos || text[end] == ' ' ? '\'' + text + '\'' : text;
    }

    std::string reference(const GraphNode& node) const {
        const std::string cycle = node.cycle == 0 ? "" : fmt::format(" <cycle {}>", node.cycle);
        return fmt::format("{}{} [{}]", name(node.function), cycle, indexes_[node.function]);
    }

    // That of a cycle's member leaves out the other members.
    int64_t children(const GraphNode& node) const {
        if (node.cycle == 0) return std::max<int64_t>(node.total - node.self, 0);
        int64_t sum = 0;
        for (const uint32_t index : node.callees) {
            const CallArc& arc = graph_.arcs[index];
            if (!graph_.is_recursive(arc)) analysis::add(sum, arc.value);
        }
        return sum;
    }

    std::string costs(int64_t self, int64_t in_children) const {
        return fmt::format("{:>{}} {:>{}}", number(self), width_, number(in_children), width_);
    }

    static std::string called(int64_t calls, int64_t recursive_calls) {
        if (recursive_calls != 0) return fmt::format("{:7}+{:<7}", calls, recursive_calls);
        return calls != 0 ? fmt::format("{:7}{:8}", calls, "") : std::string(15, ' ');
    }

    void write_primary(size_t index, int64_t self, int64_t in_children, const std::string& calls,
                       const std::string& text) const {
        sink_(fmt::format("{:<6} {:5.1f} {} {} {}\n", fmt::format("[{}]", index),
                          percent(self + in_children), costs(self, in_children), calls, text));
    }

    // A call into a cycle is charged for the cycle as a whole, and one within it only counted.
    void write_arc(const CallArc& arc, const GraphNode& other) const {
        if (graph_.is_recursive(arc)) {
            return sink_(fmt::format("{:{}} {:7}{:8}     {}\n", "", 14 + 2 * width_, arc.calls, "",
                                     reference(other)));
        }
        const GraphNode& callee = graph_.node(arc.callee);
        const GraphCycle* cycle = callee.cycle == 0 ? nullptr : &graph_.cycles[callee.cycle - 1];
        const double own_part = cycle ? analysis::share(cycle->self, cycle->total)
                                      : analysis::share(callee.self, callee.total);
        const int64_t self = graph_.has_stacks && !cycle
                                 ? arc.self
                                 : std::min<int64_t>(std::llround(own_part * arc.value), arc.value);
        sink_(fmt::format("{:12} {} {:7}/{:<7}     {}\n", "", costs(self, arc.value - self),
                          arc.calls, cycle ? cycle->calls : callee.calls, reference(other)));
    }

    void write_function(const GraphNode& node) const {
        if (node.callers.empty()) sink_(fmt::format("{:{}}<spontaneous>\n", "", 35 + 2 * width_));
        for (size_t i = node.callers.size(); i-- > 0;) {
            const CallArc& arc = graph_.arcs[node.callers[i]];
            write_arc(arc, graph_.node(arc.caller));
        }
        write_primary(indexes_[node.function], node.self, children(node),
                      called(node.calls, node.self_calls), reference(node));
        for (const uint32_t index : node.callees) {
            write_arc(graph_.arcs[index], graph_.node(graph_.arcs[index].callee));
        }
        sink_(rule);
    }

    void write_cycle(uint32_t cycle_number) const {
        const GraphCycle& cycle = graph_.cycles[cycle_number - 1];
        const size_t index = cycle_indexes_[cycle_number];
        write_primary(index, cycle.self, cycle.total - cycle.self,
                      called(cycle.calls, cycle.inner_calls),
                      fmt::format("<cycle {} as a whole> [{}]", cycle_number, index));
        for (const profile::FunctionId member : cycle.members) {
            const GraphNode& node = graph_.node(member);
            sink_(fmt::format("{:12} {} {}     {}\n", "", costs(node.self, children(node)),
                              called(node.calls, node.self_calls), reference(node)));
        }
        sink_(rule);
    }

    const profile::Profile& profile_;
    CallGraph graph_;
    GprofScale scale_;
    const Sink& sink_;
    size_t width_;  // Of a cost.
    base::Table<profile::FunctionId, size_t> indexes_;
    std::vector<size_t> cycle_indexes_;
};

}  // namespace

void write_gprof(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink) {
    CallGraph graph = analysis::call_graph(selection, options.metric);
    if (std::ranges::any_of(graph.nodes, [](const GraphNode& node) { return node.self < 0; }) ||
        std::ranges::any_of(graph.arcs, [](const CallArc& arc) { return arc.value < 0; })) {
        base::fail(
            "the metric {} has negative costs, which gprof's text cannot hold. Use "
            "--format folded or pprof.",
            graph.measure.name);
    }
    GprofScale scale = gprof_scale(selection, graph);
    const GprofWriter writer(selection.profile(), std::move(graph), std::move(scale), sink);
    writer.write_flat_profile();
    writer.write_call_graph();
    writer.write_index();
}

}  // namespace sonde::render
