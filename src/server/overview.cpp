// The answers that a first page needs: the overview, and the activity for the timeline above it.
#include "analysis/activity.h"
#include "analysis/advice/advice.h"
#include "analysis/errors.h"
#include "analysis/heaviest_stack.h"
#include "server/answers.h"
#include "server/parts.h"

namespace sonde::server {
namespace {

constexpr size_t most_hot_functions = 15;
constexpr size_t most_own_lines = 15;

void write_advice(Reply& reply, const analysis::advice::Advice& advice) {
    reply.objects(advice.findings, [&](const analysis::advice::Finding& finding) {
        const InUnit in_unit(finding.measure);
        reply.field("id", finding.id);
        reply.field("title", finding.title);
        reply.field("evidence", finding.evidence);
        reply.field("remedy", finding.remedy);
        write_measure(reply.key("measure"), finding.measure);
        reply.field("cost", in_unit(finding.cost));
        reply.field("isEstimate", finding.is_estimate);
        write_place_costs(reply.key("places"), finding.places, in_unit);
    });
}

void write_stack(Reply& reply, const profile::Profile& profile, profile::StackId stack) {
    write_places(reply, analysis::whole_stack(profile, stack));
}

void write_faults(Reply& reply, const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    reply.objects(overview_faults(selection), [&](const profile::Error& error) {
        reply.field("kind", error.kind);
        reply.field("text", error.text);
        reply.field("count", error.count);
        write_stack(reply.key("stack"), profile, error.stack);
        reply.key("related").objects(error.related, [&](const profile::Error::Related& related) {
            reply.field("text", related.text);
            write_stack(reply.key("stack"), profile, related.stack);
        });
    });
}

void write_hottest(Reply& reply, const analysis::Origins& origins, const analysis::Costs& costs) {
    const InUnit in_unit(costs.measure);
    reply.objects(analysis::hot_functions(origins, costs, most_hot_functions),
                  [&](const analysis::HotFunction& hot) {
                      reply.field("self", in_unit(hot.cost.self));
                      reply.field("total", in_unit(hot.cost.total));
                      write_place(reply.key("line"), hot.hottest_line);
                      reply.key("origin");
                      hot.origin ? write_place_cost(reply, *hot.origin, in_unit) : reply.null();
                  });
}

}  // namespace

void answer_overview(Session& session, const Question& question, Reply& reply) {
    const Selected selected = select_most_exact(session, question.query);
    const analysis::Selection& selection = selected.selection();
    const analysis::Costs costs = selection.costs(question.query.metric);
    const analysis::Origins& origins = selected.shaped->origins();
    const auto judgement = selected.shaped->judge(question.query.filter);
    const InUnit in_unit(costs.measure);
    reply.object([&] {
        write_measure(reply.key("measure"), costs.measure);
        write_measures(reply.key("measures"), selection.measures());
        write_warnings(reply.key("warnings"), judgement->warnings);
        write_advice(reply.key("advice"), judgement->advice);
        reply.field("isAdviceUnfiltered", false);
        write_faults(reply.key("faults"), selection);
        write_hottest(reply.key("hottest"), origins, costs);
        write_place_costs(reply.key("ownLines"),
                          analysis::top_lines(origins, costs, most_own_lines), in_unit);
        reply.field("linesHaveCalls",
                    selected.profile().import.callers != profile::Callers::arcs ||
                        analysis::has_measured_arcs(selected.profile(), costs.measure));
        reply.key("heaviestStack")
            .objects(analysis::heaviest_stack(selected.profile(), costs),
                     [&](const analysis::HeavyCall& call) {
                         write_place_keys(reply, call.line);
                         reply.field("total", in_unit(call.total));
                     });
    });
}

void answer_activity(Session& session, const Question&, Reply& reply) {
    using analysis::RunActivity;
    const RunActivity activity = run_activity(select_most_exact(session, {}).selection());
    const InUnit in_unit(activity.measure.value_or(analysis::Measure()));
    reply.object([&] {
        reply.field("slices", activity.slices);
        reply.key("measure");
        activity.measure ? write_measure(reply, *activity.measure) : reply.null();
        reply.key("threads").objects(activity.threads, [&](const RunActivity::OfThread& row) {
            reply.field("thread", base::index(row.thread));
            reply.key("slices").column(row.slices);
            reply.key("values").column<double>(row.values, in_unit);
        });
        reply.key("memory").objects(activity.memory, [&](const RunActivity::OfProcess& row) {
            reply.field("process", base::index(row.process));
            reply.key("heap").column(row.heap);
            reply.key("resident").column(row.resident);
        });
    });
}

}  // namespace sonde::server
