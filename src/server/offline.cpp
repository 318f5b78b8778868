#include "server/offline.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "render/file_list.h"
#include "render/text.h"
#include "server/offline_costs.h"
#include "server/offline_counts.h"
#include "server/offline_listings.h"
#include "server/offline_parts.h"
#include "server/page.h"

namespace sonde::server {
namespace {

// A comparison is kept for every metric. Thinner nodes count as their callers' own cost.
constexpr size_t most_page_change_nodes = 10'000;

// A question that has no answer keeps its error, for the page to show.
void keep_answer(PageData& data, Session& session, std::string_view topic, std::string_view suffix,
                 const Query& query) {
    const std::string name = fmt::format("{}{}", topic, suffix);
    try {
        data.add(name,
                 session.answer(topic, {.query = query, .most_nodes = most_page_change_nodes}));
    } catch (const base::Error& error) {
        data.add(name, [&](Reply& reply) { reply.field("error", error.what()); });
    }
}

// Whether a counted recording's graph has figures that the page cannot add up from the stacks.
bool exceeds_stacks(const Selected& selected, const std::string& metric) {
    return metric == "elapsed" || !selected.profile().leftover_arcs.empty() ||
           selected.selection().filter().shape.group != analysis::Group::function;
}

// What needs judgement, or the source's own arcs. Names end in the filter and the metric's index.
void keep_answers(PageData& data, Session& session, std::string_view filter, Query query,
                  const std::vector<analysis::Measure>& measures) {
    keep_answer(data, session, "leaks", fmt::format("-{}", filter), query);
    const Selected exact = select_most_exact(session, query);
    for (size_t i = 0; i < measures.size(); ++i) {
        query.metric = measures[i].name;
        const std::string suffix = fmt::format("-{}-{}", filter, i);
        keep_answer(data, session, "overview", suffix, query);
        if (session.opened().baseline) keep_answer(data, session, "comparison", suffix, query);
        if (exact.profile().run.is_counted && exceeds_stacks(exact, query.metric)) {
            keep_answer(data, session, "graph", suffix, query);
        }
        if (exact.profile().import.callers != profile::Callers::arcs) continue;
        keep_answer(data, session, "graph", suffix, query);
        data.add("lines" + suffix, [&](Reply& reply) {
            write_lines_from_arcs(reply, exact.selection(), query.metric);
        });
    }
}

// Returns the page's frames.
std::vector<profile::FrameId> keep_costs(PageData& data, const std::string& prefix,
                                         const Selected& whole) {
    const PageStacks stacks(whole.selection(), whole.shaped->origins());
    const PageHeap heap(whole.selection(), stacks);
    data.add(prefix + "stacks", [&](Reply& reply) { stacks.write(reply); });
    data.add(prefix + "samples",
             [&](Reply& reply) { write_page_samples(reply, whole.profile(), stacks); });
    data.add(prefix + "heap", [&](Reply& reply) { heap.write(reply); });
    data.add(prefix + "lifetimes", [&](Reply& reply) { heap.write_lifetimes(reply); });
    return stacks.frames();
}

PageCode keep_listings(PageData& data, const Selected& whole,
                       std::span<const profile::FrameId> frames,
                       const formats::ListingPlaces& places) {
    PageCode held;
    held.has_source.resize(whole.profile().functions.size());
    const analysis::Group group = whole.selection().filter().shape.group;
    if (group != analysis::Group::function && group != analysis::Group::line) return held;
    Shaped::Listed& listed = whole.shaped->listed(places);
    const std::vector<profile::FunctionId> hottest = hottest_functions(whole);
    if (group == analysis::Group::function) {
        data.add("instructions", [&](Reply& reply) {
            write_page_instructions(reply, listed, frames, hottest, held);
        });
    }
    data.add("source", [&](Reply& reply) {
        write_page_source(reply, listed, places.folders, hottest, held);
    });
    return held;
}

}  // namespace

bool selects_part(const analysis::Filter& filter) {
    return !(filter.process + filter.thread + filter.from + filter.to).empty();
}

std::string offline_page(Session& session, bool has_source) {
    const Query& start = session.opened().start;
    Query query{.filter = {.shape = start.filter.shape}};
    const Selected whole = select_stacks(session, query);
    const std::vector<analysis::Measure> measures = possible_measures(whole.selection());

    PageData data;
    for (const char* topic : {"about", "activity", "functions"}) {
        data.add(topic, session.answer(topic, {query}));
    }
    if (whole.profile().run.is_checked) {
        data.add("errors", session.answer("errors", {.query = query, .has_source = has_source}));
    }
    keep_answers(data, session, "whole", query, measures);
    if (selects_part(start.filter)) keep_answers(data, session, "start", start, measures);
    data.add("run", [&](Reply& reply) { write_page_run(reply, whole.selection()); });
    std::vector<profile::FrameId> frames = keep_costs(data, "", whole);

    // Listings count recursion once as it is, so they need the stacks as they were.
    const bool is_folded = std::exchange(query.filter.shape.fold_recursion, false);
    const Selected unfolded = select_stacks(session, query);
    if (is_folded) frames = keep_costs(data, "unfolded-", unfolded);
    PageCode code;
    code.has_source.assign(unfolded.profile().functions.size(), true);
    if (has_source) code = keep_listings(data, unfolded, frames, session.opened().places);
    if (unfolded.profile().run.is_counted) {
        keep_counts(data, "whole", unfolded.selection(), code);
        Query part = start;
        part.filter.shape = query.filter.shape;
        if (selects_part(part.filter)) {
            keep_counts(data, "start", select_stacks(session, part).selection(), code);
        }
    }
    return exported_page(render::describe_files(session.opened().shown.files), data.html()).html;
}

}  // namespace sonde::server
