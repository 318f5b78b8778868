#include "analysis/advice/advice.h"

#include <algorithm>
#include <array>

#include "analysis/advice/rules.h"

namespace sonde::analysis::advice {
namespace {

struct Rule {
    std::string_view id;
    Verdict (*judge)(const Facts&, Earlier);
    bool needs_counts = false;  // It says nothing of other sources, not even that they lack them.

    bool suits(const Selection& selection) const {
        return !needs_counts || selection.profile().run.is_counted;
    }
};

// A general rule follows the particular ones, and keeps quiet about what they explain.
constexpr auto rules = std::to_array<Rule>({
    {unoptimised_id, judge_build},
    {"exceptions", judge_exceptions},
    {"dynamic-cast", judge_casts},
    {"string-streams", judge_streams},
    {"hashing", judge_hashing},
    {"comparison", judge_comparison},
    {"dynamic-loader", judge_loader},
    {container_growth_id, judge_container_growth},
    {temporaries_id, judge_temporaries},
    {"allocator", judge_allocator},
    {heap_growth_id, judge_heap_growth},
    {"leak", judge_leaks},
    {locks_id, judge_locks},
    {small_io_id, judge_small_io},
    {"io-wait", judge_io_waits},
    {paging_id, judge_paging},
    {"major-faults", judge_major_faults},
    {"kernel-time", judge_kernel_time},
    {"cache-misses", judge_cache_misses, true},
    {"mispredictions", judge_mispredictions, true},
    {"small-calls", judge_small_calls, true},
});

constexpr size_t most_places = 3;
constexpr double least_part_of_first_place = 0.1;

// Every rule knows the library's functions by their frames.
std::optional<Lack> lack_for_all(const Selection& selection) {
    const Shape& shape = selection.filter().shape;
    if (selection.profile().import.callers != profile::Callers::stacks) return Lack::stacks;
    if (!shape.hide.empty() || shape.own_code || shape.group != Group::function) {
        return Lack::frames;
    }
    return std::nullopt;
}

void keep_main_places(std::vector<OriginCost>& places) {
    places.resize(std::min(places.size(), most_places));
    while (places.size() > 1 &&
           share(places.back().value, places.front().value) < least_part_of_first_place) {
        places.pop_back();
    }
}

}  // namespace

Advice advise(const Selection& selection, const Origins& origins) {
    Advice advice;
    if (const auto lack = lack_for_all(selection)) {
        for (const Rule& rule : rules) {
            if (rule.suits(selection)) advice.gaps.push_back({rule.id, *lack});
        }
        return advice;
    }
    const Facts facts(selection, origins);
    for (const Rule& rule : rules) {
        if (!rule.suits(selection)) continue;
        Verdict verdict = rule.judge(facts, advice.findings);
        if (verdict.finding) {
            verdict.finding->id = rule.id;
            advice.findings.push_back(std::move(*verdict.finding));
        } else if (verdict.lack) {
            advice.gaps.push_back({rule.id, *verdict.lack, verdict.is_partial});
        } else if (!verdict.is_explained) {
            advice.passed.push_back(rule.id);
        }
    }
    for (Finding& finding : advice.findings) keep_main_places(finding.places);
    std::ranges::stable_sort(advice.findings, std::greater(), &Finding::weight);
    return advice;
}

}  // namespace sonde::analysis::advice
