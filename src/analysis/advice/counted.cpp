// Rules about what only a counted recording has: simulated misses, and calls.
#include <fmt/core.h>

#include "analysis/advice/rules.h"
#include "analysis/counts/call_figures.h"
#include "base/text.h"

namespace sonde::analysis::advice {
namespace {

// The cycles that these take beside an instruction's one, as KCachegrind estimates them.
constexpr double first_level_cycles = 10;
constexpr double last_level_cycles = 100;
constexpr double misprediction_cycles = 10;
constexpr double least_stall_share = 0.15;
// A walk in order misses once for each cache line: every fourth time, with 16-byte vectors.
constexpr double least_miss_rate = 0.3;
constexpr double least_misprediction_rate = 0.1;
constexpr size_t most_lines_judged = 10;

// A call, its return and a move or two for the arguments.
constexpr int64_t call_instructions = 4;
constexpr int64_t most_instructions_of_small = 12;
constexpr double least_call_share = 0.1;

double estimated_cycles(const Selection& selection) {
    const auto sum = [&](std::initializer_list<std::string_view> metrics) {
        double total = 0;
        for (const std::string_view name : metrics) {
            total += static_cast<double>(selection.total(name));
        }
        return total;
    };
    return sum({"instructions"}) + first_level_cycles * sum({"I1mr", "D1mr", "D1mw"}) +
           last_level_cycles * sum({"ILmr", "DLmr", "DLmw"}) +
           misprediction_cycles * sum({"Bcm", "Bim"});
}

// The user's lines at which many of some events go wrong.
class PoorLines {
public:
    PoorLines(const Facts& facts, std::string_view events, std::string_view faults,
              double least_rate)
        : facts_(facts), measure_(facts.selection.measure(faults)) {
        const Tally tried = by_line(events, SIZE_MAX);
        for (const OriginCost& line : by_line(faults, most_lines_judged).places) {
            const double rate = share(line.value, tried.at(line.place));
            if (line.callee || !facts.origins.is_own(line.place) || rate < least_rate) continue;
            if (lines_.places.empty()) first_rate_ = rate;
            lines_.add_place(line);
        }
    }

    double first_rate() const { return first_rate_; }

    // What these lines have of another metric.
    int64_t sum_of(std::string_view metric) const {
        if (lines_.places.empty()) return 0;
        const Tally all = by_line(metric, SIZE_MAX);
        int64_t sum = 0;
        for (const OriginCost& line : lines_.places) add(sum, all.at(line.place));
        return sum;
    }

    Finding finding(double cycles_of_each, double more_cycles = 0) const {
        const double cycles = cycles_of_each * static_cast<double>(lines_.value) + more_cycles;
        return {.measure = measure_,
                .cost = lines_.value,
                .weight = cycles / estimated_cycles(facts_.selection),
                .places = lines_.places};
    }

private:
    Tally by_line(std::string_view metric, size_t limit) const {
        return {.places = top_origins(facts_.origins, facts_.selection.costs(metric), limit)};
    }

    const Facts& facts_;
    Measure measure_;
    Tally lines_;
    double first_rate_ = 0;
};

// Whether all of them together could be worth a finding. That saves looking at the lines.
bool may_stall(const Facts& facts, double cycles) {
    return cycles >= least_stall_share * estimated_cycles(facts.selection);
}

}  // namespace

Verdict judge_cache_misses(const Facts& facts, Earlier) {
    const Selection& selection = facts.selection;
    const bool reads = selection.total("D1mr") >= selection.total("D1mw");
    const auto [accesses, first, last] =
        reads ? std::tuple("Dr", "D1mr", "DLmr") : std::tuple("Dw", "D1mw", "DLmw");
    if (!selection.find(accesses) || !selection.find(first) || !selection.find(last)) {
        return unjudged(Lack::cache_model);
    }
    if (facts.lack_of_time) return unjudged(*facts.lack_of_time);
    if (!may_stall(facts, first_level_cycles * static_cast<double>(selection.total(first)) +
                              last_level_cycles * static_cast<double>(selection.total(last)))) {
        return {};
    }
    const PoorLines lines(facts, accesses, first, least_miss_rate);
    const int64_t from_memory = lines.sum_of(last);
    Finding finding =
        lines.finding(first_level_cycles, last_level_cycles * static_cast<double>(from_memory));
    if (finding.weight < least_stall_share) return {};
    finding.title = "Accesses that miss the cache";
    finding.evidence = fmt::format(
        "{} misses the simulated first-level cache with {} of its {}, and {} of these misses go "
        "on to memory. That is roughly {} of the run's cycles, unless the CPU fetches ahead.",
        first_place(finding), percent(lines.first_rate()), reads ? "reads" : "writes",
        percent(share(from_memory, finding.cost)), percent(finding.weight));
    finding.remedy =
        "Go through memory in order: swap the loops, or work on one block at a time. Keep the "
        "fields that a loop needs together, in an array and not behind pointers.";
    finding.hint = "walk memory in order";
    return {std::move(finding)};
}

Verdict judge_mispredictions(const Facts& facts, Earlier) {
    const Selection& selection = facts.selection;
    if (!selection.find("Bc") || !selection.find("Bcm")) return unjudged(Lack::branch_model);
    if (facts.lack_of_time) return unjudged(*facts.lack_of_time);
    if (!may_stall(facts, misprediction_cycles * static_cast<double>(selection.total("Bcm")))) {
        return {};
    }
    const PoorLines lines(facts, "Bc", "Bcm", least_misprediction_rate);
    Finding finding = lines.finding(misprediction_cycles);
    if (finding.weight < least_stall_share) return {};
    finding.title = "Branches that are hard to predict";
    finding.evidence = fmt::format(
        "{} has {} of its branches mispredicted, which is roughly {} of the run's cycles. A real "
        "CPU learns more patterns than the model: `sonde stat` counts its misses.",
        first_place(finding), percent(lines.first_rate()), percent(finding.weight));
    finding.remedy =
        "Sort or partition the data so that like cases follow each other, or work out both "
        "results and choose with arithmetic, a table or a conditional move.";
    finding.hint = "sort, or avoid the branch";
    return {std::move(finding)};
}

Verdict judge_small_calls(const Facts& facts, Earlier earlier) {
    if (facts.lack_of_time) return unjudged(*facts.lack_of_time);
    const auto calls = calls_by_function(facts.selection);
    if (calls.empty() ||
        !facts.matters(call_instructions * facts.selection.total("calls"), least_call_share)) {
        return {};
    }
    Tally small;
    for (const FunctionCost& cost : function_costs(facts.profile, facts.time_costs)) {
        const int64_t count = calls[cost.function];
        if (count <= 0 || !facts.origins.is_own(cost.function)) continue;
        if (cost.total / count > most_instructions_of_small) continue;
        const profile::Function& function = facts.profile.functions[cost.function];
        small.add_place({{cost.function, function.file, function.line}, count});
    }
    const double weight = call_instructions * share(small.value, facts.time.measure.total);
    if (weight < least_call_share) return {};
    if (find_earlier(earlier, unoptimised_id)) return {.is_explained = true};
    small.sort_places();
    return {Finding{
        .title = "Small functions are called very often",
        .evidence = fmt::format("There were {} calls of functions that take at most {} "
                                "instructions. Calling and returning is about {} of all.",
                                base::format_count(small.value), most_instructions_of_small,
                                percent(std::min(weight, 1.0))),
        .remedy = "Let the compiler inline them: define them in a header, or build with -flto. "
                  "Behind a pointer or a virtual call, pass many items to each call.",
        .hint = "let them be inlined",
        .measure = facts.selection.measure("calls"),
        .cost = small.value,
        .weight = std::min(weight, 1.0),
        .places = std::move(small.places)}};
}

}  // namespace sonde::analysis::advice
