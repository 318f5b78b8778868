// The answers about the heap.
#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/histograms.h"
#include "analysis/imported_heap.h"
#include "analysis/leaks.h"
#include "analysis/site_history.h"
#include "base/error.h"
#include "render/code_text.h"
#include "render/memory_notes.h"
#include "render/text.h"
#include "server/answers.h"
#include "server/parts.h"

namespace sonde::server {
namespace {

constexpr size_t most_charted_sites = 8;
constexpr size_t most_sites_of_size = 5;
constexpr analysis::Listing lifetime_listing{.most_sources = 50, .most_stacks = 0};
constexpr analysis::Listing leak_listing{.most_sources = 50, .most_stacks = 3, .depth = 60};

std::string_view live_metric(const Query& query) {
    return query.metric == "mapped" ? "mapped" : "peak";
}

void write_lifetime_keys(Reply& reply, const analysis::Lifetime& lifetime) {
    reply.field("allocations", lifetime.allocations);
    reply.field("allocated", lifetime.allocated);
    reply.key("freed").array(lifetime.freed);
    reply.field("alive", lifetime.alive.blocks);
}

// What the scans know of each line that has blocks of one kind.
class LeakDetails {
public:
    LeakDetails(const analysis::Selection& selection, const analysis::Origins& origins,
                profile::LeakKind kind)
        : code_(origins),
          leaks_(analysis::leaks(selection, origins, kind,
                                 {.most_sources = SIZE_MAX, .most_stacks = 0})) {}

    void write_keys(Reply& reply, const analysis::Source& source) const {
        const std::vector<analysis::Source>& all = leaks_.sources.top();
        const auto found = std::ranges::find(all, source.line, &analysis::Source::line);
        const analysis::Leak leak =
            found != all.end() ? leaks_.rows[found - all.begin()] : analysis::Leak();
        reply.field("blocks", leak.direct.blocks);
        reply.key("notes").array(code_.describe_holders(leak, leaks_.kind));
    }

private:
    render::CodeText code_;
    analysis::Leaks leaks_;
};

// Unlike the terminal's list, `definite` leaves out what its blocks hold, so that kinds add up.
void write_leak_kind(Reply& reply, const Selected& selected, std::string_view metric) {
    const analysis::Origins& origins = selected.shaped->origins();
    const analysis::Sources sources(origins, selected.selection().costs(metric), leak_listing);
    std::optional<LeakDetails> details;
    if (const auto kind = analysis::find_leak_metric(metric)) {
        details.emplace(selected.selection(), origins, *kind);
    }
    write_measure(reply.key("measure"), sources.measure());
    reply.key("sites").objects(sources.top(), [&](const analysis::Source& source) {
        write_place_cost(reply.key("place"), source, InUnit(sources.measure()));
        if (details) {
            details->write_keys(reply, source);
        } else {
            reply.key("blocks").null();
            reply.key("notes").array(std::span<const std::string>());
        }
        reply.key("stacks").objects(source.stacks, [&](analysis::Backtrace stack) {
            stack.lines.insert(stack.lines.begin(), source.place);
            reply.field("value", stack.value);
            write_places(reply.key("stack"), stack.lines);
        });
    });
    reply.key("others").object([&] {
        reply.field("count", sources.others().count);
        reply.field("value", sources.others().value);
    });
}

}  // namespace

void answer_heap_chart(Session& session, const Question& question, Reply& reply) {
    const Selected selected = select_stacks(session, question.query);
    auto line = analysis::timeline(selected.selection(), live_metric(question.query), {});
    if (!selected.profile().import.has_only_snapshots) line.snapshots = charted_points(line);
    const auto sites = analysis::site_histories(selected.selection(), selected.shaped->origins(),
                                                line, most_charted_sites);
    const std::vector<bool> is_detailed = analysis::find_detailed_steps(selected.profile());
    std::vector<analysis::Snapshot> rows;
    rows.reserve(line.snapshots.size());
    for (const size_t point : line.snapshots) rows.push_back(line.points[point]);
    reply.object([&] {
        write_measure(reply.key("measure"), line.measure);
        reply.field("process", base::index(line.process));
        reply.key("time").column<double>(rows, [](auto& row) { return row.time; });
        reply.key("total").column<double>(rows, [](auto& row) { return row.useful; });
        reply.key("moment").column<uint32_t>(rows, [](auto& row) { return row.steps; });
        reply.key("isDetailed").column<uint8_t>(rows, [&](auto& row) {
            return is_detailed[row.steps];
        });
        reply.field("peak", std::ranges::find(line.snapshots, line.peak) - line.snapshots.begin());
        reply.key("sites").objects(sites, [&](const analysis::SiteHistory& site) {
            write_place(reply.key("place"), site.place);
            reply.key("bytes").column<double>(site.bytes, std::identity());
        });
    });
}

void answer_heap_at(Session& session, const Question& question, Reply& reply) {
    const Selected selected = select_stacks(session, question.query);
    const analysis::Selection& selection = selected.selection();
    const std::string_view metric = live_metric(question.query);
    const profile::Pool pool = analysis::pool_of(selection, metric, "a timeline");
    const size_t last = selected.profile().heap_steps.size();
    if (!question.moment || *question.moment > last) {
        base::fail("'moment' must be one of the heap chart's, from 0 to {}", last);
    }
    analysis::Costs costs{
        selection.measure(metric),
        selection.live_charges(analysis::main_process(selection, pool), pool, *question.moment)};
    costs.measure.total = 0;
    for (const analysis::Charge& charge : costs.charges) {
        analysis::add(costs.measure.total, charge.value);
    }
    write_tree(reply, costs.measure, analysis::call_tree(selected.profile(), costs, {}));
}

void answer_sizes(Session& session, const Question& question, Reply& reply) {
    const Selected selected = select_stacks(session, question.query);
    const analysis::Sizes sizes =
        analysis::sizes(selected.selection(), selected.shaped->origins(), "", most_sites_of_size);
    reply.objects(sizes.buckets, [&](const analysis::SizeBucket& bucket) {
        reply.field("smallest", bucket.smallest);
        reply.field("largest", bucket.largest);
        reply.field("allocations", bucket.allocations);
        reply.field("allocated", bucket.allocated);
        reply.field("atPeak", bucket.at_peak);
        write_place_costs(reply.key("sites"), bucket.sites, InUnit(sizes.ranking));
    });
}

void answer_lifetimes(Session& session, const Question& question, Reply& reply) {
    const Selected selected = select_stacks(session, question.query);
    const std::string_view ranking = question.query.metric == "allocated" ? "allocated" : "";
    const analysis::Lifetimes lifetimes = analysis::lifetimes(
        selected.selection(), selected.shaped->origins(), ranking, lifetime_listing);
    reply.object([&] {
        reply.key("classes").array(base::IdRange<size_t>{profile::lifetime_classes},
                                   [&](size_t i) { reply.value(render::lifetime_label(i)); });
        reply.key("all").object([&] { write_lifetime_keys(reply, lifetimes.all); });
        auto row = lifetimes.rows.begin();
        reply.key("sites").objects(lifetimes.sources.top(), [&](const analysis::Source& source) {
            write_lifetime_keys(reply, *row++);
            write_place_cost(reply.key("place"), source, InUnit(lifetimes.sources.measure()));
        });
    });
}

void answer_leaks(Session& session, const Question& question, Reply& reply) {
    const Selected selected = select_stacks(session, question.query);
    const analysis::Selection& selection = selected.selection();
    analysis::require_heap(selected.profile(), "a list of leaks");
    std::vector<std::string_view> metrics;
    for (const std::string_view metric : analysis::leak_metrics) {
        if (selection.find(metric)) metrics.push_back(metric);
    }
    metrics.emplace_back(selection.measure("unfreed").name);
    render::Page page({});
    render::add_leak_totals(page, selection);
    reply.object([&] {
        reply.key("notes").array(page.notes(), [&](auto& note) { reply.value(note.text); });
        reply.key("kinds").objects(
            metrics, [&](std::string_view metric) { write_leak_kind(reply, selected, metric); });
    });
}

}  // namespace sonde::server
