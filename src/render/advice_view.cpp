#include "render/advice_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/advice/advice.h"
#include "analysis/arithmetic.h"
#include "render/code_text.h"
#include "render/heading.h"
#include "render/json_parts.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::advice::Advice;
using analysis::advice::Finding;
using analysis::advice::Gap;
using analysis::advice::Lack;

struct LackText {
    std::string_view key;
    std::string_view what;
    std::string_view flag;  // Of `sonde record`, if one supplies it.
};

LackText text_of_lack(Lack lack) {
    switch (lack) {
        case Lack::stacks:
            return {"stacks", "whole stacks"};
        case Lack::frames:
            return {"frames", "every frame: leave out --hide, --own-code and --group"};
        case Lack::cpu:
            return {"cpu", "CPU samples", "with --cpu"};
        case Lack::samples:
            return {"samples", "more CPU samples, from a longer run"};
        case Lack::heap:
            return {"heap", "the heap's allocations", "with --heap"};
        case Lack::exact_heap:
            return {"exact-heap", "every allocation", "without --heap-sample"};
        case Lack::leak_scan:
            return {"leak-scan", "a leak scan"};
        case Lack::times:
            return {"times", "the heap over real time"};
        case Lack::waits:
            return {"waits", "the time that threads are blocked", "with --wall"};
        case Lack::counts:
            return {"counts", "the kernel's counts, which only a recording of whole processes has"};
        case Lack::cache_model:
            return {"cache-model", "simulated caches: count with --cache"};
        case Lack::branch_model:
            return {"branch-model", "a simulated branch predictor: count with --branches"};
        case Lack::build_facts:
            break;
    }
    return {"build", "the program's code or debug information"};
}

std::string describe_lack(const profile::Profile& profile, Lack lack) {
    const LackText text = text_of_lack(lack);
    if (profile.run.is_counted) {
        if (lack == Lack::samples) return "more instructions, from a longer run";
        if (lack == Lack::counts) return "the kernel's time and counts: use `sonde record`";
        if (!text.flag.empty())
            return fmt::format("{}: use `sonde record` {}", text.what, text.flag);
    }
    if (profile.run.is_checked && !text.flag.empty()) {
        return fmt::format("{}: use `sonde record` {}", text.what, text.flag);
    }
    if (lack == Lack::heap && profile.run.tracks_heap && profile.import.format.empty()) {
        return std::string(text.what) + ", which could not be seen";
    }
    if (text.flag.empty()) return std::string(text.what);
    if (profile.import.format.empty()) return fmt::format("{}: record {}", text.what, text.flag);
    return fmt::format("{}, which this file lacks", text.what);
}

std::string describe_whole(const analysis::Measure& measure) {
    if (measure.name == "cpu") return "CPU time";
    if (measure.name == "wall") return "all threads' time";
    if (measure.name == "peak") return "the heap's peak";
    return measure.name == "unfreed" ? "what is not freed" : measure.name;
}

std::string describe_stake(const Finding& finding, int64_t cost) {
    const bool needs_mark = finding.is_estimate && !finding.measure.is_estimate;
    return (needs_mark ? "~" : "") + format_value(cost, finding.measure);
}

// A share of all threads' time says little, since idle threads have most of it.
std::string briefly(const Finding& finding) {
    const analysis::Measure& measure = finding.measure;
    if (measure.name == "wall") return describe_stake(finding, finding.cost) + " blocked";
    if (measure.unit == "bytes") return describe_stake(finding, finding.cost);
    if (measure.name == "faults") return describe_stake(finding, finding.cost) + " faults";
    return fmt::format("{}{:.0f}% of {}", finding.is_estimate ? "~" : "",
                       100 * analysis::share(finding.cost, measure.total),
                       measure.name == "cpu" ? "CPU" : measure.name);
}

void add_finding(Page& page, const analysis::Origins& origins, const Finding& finding,
                 size_t number) {
    const CodeText code(origins);
    const auto label = [](std::string_view text) {
        return Cell{fmt::format("   {:<10}", text), Style::faint};
    };
    page.gap();
    page.line({{fmt::format("{}. {}", number, finding.title), Style::heading},
               {fmt::format("  [{}]", finding.id), Style::faint}});
    page.line({label("At stake"),
               {fmt::format("{}, or {} of {}", describe_stake(finding, finding.cost),
                            format_share(finding.cost, finding.measure.total),
                            describe_whole(finding.measure))}});
    std::vector<Row> rows;
    for (const analysis::OriginCost& place : finding.places) {
        rows.push_back({{rows.empty() ? " Where   " : "", Style::faint},
                        code.name(place.place.function),
                        code.place(place.place),
                        {describe_stake(finding, place.value)},
                        code.via(place)});
    }
    const std::vector<Column> layout = {
        {"", Column::number}, {}, {"", Column::precious}, {"", Column::number}, {}};
    page.table(layout, std::move(rows));
    page.paragraph(label("Evidence"), finding.evidence);
    page.paragraph(label("Try"), finding.remedy);
}

void add_coverage(Page& page, const profile::Profile& profile, const Advice& advice) {
    page.gap();
    const auto label = [](std::string_view text) {
        return Cell{fmt::format("{:<15}", text), Style::faint};
    };
    page.paragraph(label("Not found"),
                   joined(advice.passed, [](std::string_view id) { return std::string(id); }));
    for (const bool is_partial : {true, false}) {
        std::map<Lack, std::vector<std::string>> rules;
        for (const Gap& gap : advice.gaps) {
            if (gap.is_partial == is_partial) rules[gap.lack].emplace_back(gap.rule);
        }
        std::string_view title = is_partial ? "Partly judged" : "Not judged";
        for (const auto& [lack, ids] : rules) {
            const bool is_all = ids.size() == advice.gaps.size() && advice.passed.empty() &&
                                advice.findings.empty();
            page.paragraph(
                label(std::exchange(title, "")),
                fmt::format("{} need{} {}.", is_all ? "Every rule" : joined(ids, std::identity()),
                            is_all || ids.size() == 1 ? "s" : "", describe_lack(profile, lack)));
        }
    }
}

std::string finding_json(const analysis::Origins& origins, const Finding& finding) {
    const profile::Profile& profile = origins.profile();
    const analysis::Measure& measure = finding.measure;
    const auto place_json = [&](const analysis::OriginCost& place) {
        return fmt::format(
            R"({{{}, "own": {}, "cost": {}, "via": {}}})", place_keys(profile, place.place),
            origins.is_own(place.place.function), format_exact(place.value, measure.decimals),
            place.callee ? json_string(profile.functions[*place.callee].name) : "null");
    };
    return fmt::format(
        R"({{"id": {}, "title": {}, "metric": {}, "unit": {}, "cost": {}, "total": {}, )"
        R"("estimated": {}, "weight": {:.4f}, "evidence": {}, "remedy": {}, "places": [{}]}})",
        json_string(finding.id), json_string(finding.title), json_string(measure.name),
        json_string(measure.unit), format_exact(finding.cost, measure.decimals),
        format_exact(measure.total, measure.decimals), finding.is_estimate || measure.is_estimate,
        finding.weight, json_string(finding.evidence), json_string(finding.remedy),
        joined(finding.places, place_json));
}

}  // namespace

std::string advice_view(const analysis::Selection& selection, const ViewOptions& options) {
    if (!options.metric.empty()) selection.measure(options.metric);
    const analysis::Origins origins(selection.profile());
    const Advice advice = analysis::advice::advise(selection, origins);
    Page page = open_page(selection, options, Notes::none);
    if (advice.findings.empty()) page.line({{"No findings.", Style::heading}});
    const size_t shown = std::min(advice.findings.size(), options.limit.value_or(SIZE_MAX));
    for (size_t i = 0; i < shown; ++i) add_finding(page, origins, advice.findings[i], i + 1);
    if (shown < advice.findings.size()) {
        page.gap();
        page.line({{fmt::format("{} more, past --limit.", advice.findings.size() - shown),
                    Style::faint}});
    }
    add_coverage(page, selection.profile(), advice);
    return page.text();
}

std::string advice_json(const analysis::Selection& selection, const ViewOptions&) {
    const analysis::Origins origins(selection.profile());
    const Advice advice = analysis::advice::advise(selection, origins);
    const auto gap_json = [&](const Gap& gap) {
        return fmt::format(
            R"({{"id": {}, "needs": {}, "partly": {}, "text": {}}})", json_string(gap.rule),
            json_string(text_of_lack(gap.lack).key), gap.is_partial,
            json_string("It needs " + describe_lack(selection.profile(), gap.lack) + '.'));
    };
    const auto item = [&](const Finding& finding) { return finding_json(origins, finding); };
    return json_key("advice", json_array(advice.findings, item)) +
           json_key("not_found", '[' + joined(advice.passed, json_string) + ']') +
           json_key("not_judged", json_array(advice.gaps, gap_json));
}

void add_top_advice(Page& page, const analysis::Selection& selection,
                    const analysis::Origins& origins) {
    constexpr size_t most_findings = 3;
    const std::vector<Finding> findings = analysis::advice::advise(selection, origins).findings;
    if (findings.empty()) return;
    const CodeText code(origins);
    std::vector<Row> rows;
    for (const Finding& finding : findings) {
        if (rows.size() == most_findings) break;
        Cell where;
        if (!finding.places.empty()) {
            const profile::SourceLine& line = finding.places.front().place;
            where = {code.name_and_place(line), code.place(line).style,
                     line.line == 0 ? "" : code.place(line).text};
        }
        rows.push_back({{briefly(finding)}, {finding.title}, where, {finding.hint, Style::faint}});
    }
    const size_t more = findings.size() - rows.size();
    page.gap();
    page.line(
        {{"Advice", Style::heading},
         {": --view advice has the evidence" + (more > 0 ? fmt::format(", and {} more", more) : ""),
          Style::faint}});
    const std::vector<Column> layout = {{"", Column::number}, {}, {"", Column::precious}, {}};
    page.table(layout, std::move(rows));
}

}  // namespace sonde::render
