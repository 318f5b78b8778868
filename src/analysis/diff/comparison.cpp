#include "analysis/diff/comparison.h"

#include <algorithm>
#include <tuple>

#include "analysis/diff/doubts.h"
#include "analysis/functions.h"

namespace sonde::analysis {
namespace {

struct CostVariance {
    double self = 0;
    double total = 0;
};

base::Table<profile::FunctionId, CostVariance> function_variances(
    const Trial& trial, const std::vector<FunctionCost>& costs) {
    base::Table<profile::FunctionId, CostVariance> variances(trial.profile.functions.size());
    if (trial.variance_unit == 0) return variances;
    // Arcs carry no counts, so there every cost is taken to be made of samples of one size.
    const bool has_arcs = trial.profile.import.callers == profile::Callers::arcs;
    const auto total = std::max(1.0, static_cast<double>(trial.costs.measure.total));
    const double unit = trial.variance_unit *
                        (has_arcs ? static_cast<double>(trial.variances.measure.total) / total : 1);
    for (const FunctionCost& row :
         has_arcs ? costs : function_costs(trial.profile, trial.variances)) {
        variances[row.function] = {unit * std::abs(static_cast<double>(row.self)),
                                   unit * std::abs(static_cast<double>(row.total))};
    }
    return variances;
}

struct ComparisonTallies {
    struct OfFunction {
        ChangeTally self;
        ChangeTally total;
    };
    ChangeTally total;
    base::Table<profile::FunctionId, OfFunction> functions;
    std::vector<ChangeTally> unpaired;
};

void tally_trial(const Comparison& comparison, const Trial& trial, ComparisonTallies& tallies) {
    const double scale = comparison.scale_of(trial);
    const auto count = [&](ChangeTally& tally, auto value, double variance) {
        tally.add(trial, static_cast<double>(value) * scale, variance * scale * scale);
    };
    count(tallies.total, trial.costs.measure.total,
          static_cast<double>(trial.variances.measure.total) * trial.variance_unit);
    const std::vector<FunctionCost> costs = function_costs(trial.profile, trial.costs);
    const auto variances = function_variances(trial, costs);
    std::vector<std::pair<double, double>> unpaired(tallies.unpaired.size());
    for (const FunctionCost& cost : costs) {
        const CostVariance& variance = variances[cost.function];
        count(tallies.functions[cost.function].self, cost.self, variance.self);
        count(tallies.functions[cost.function].total, cost.total, variance.total);
        const uint32_t set = comparison.pairing.functions[cost.function].unpaired;
        if (set == PairedFunction::is_paired) continue;
        unpaired[set].first += static_cast<double>(cost.self);
        unpaired[set].second += variance.self;
    }
    for (size_t i = 0; i < unpaired.size(); ++i) {
        count(tallies.unpaired[i], unpaired[i].first, unpaired[i].second);
    }
}

void sort_by_change(Comparison& comparison) {
    const auto rank = [&](const FunctionChange& row) {
        return std::tuple(-std::abs(row.self.growth()), -std::abs(row.total.growth()),
                          -row.self.after,
                          std::string_view(comparison.pairing.functions[row.function].name));
    };
    std::ranges::stable_sort(comparison.functions, {}, rank);
}

}  // namespace

double Comparison::scale_of(const Trial& trial) const {
    return std::pow(10, measure.decimals - trial.costs.measure.decimals);
}

Comparison compare(std::vector<Trial> trials, Group group) {
    require_like_units(trials);
    Comparison result{.trials = std::move(trials)};
    result.measure = result.trials.back().costs.measure;
    for (const Trial& trial : result.trials) {
        result.runs[trial.side] += trial.runs;
        result.measure.decimals = std::max(result.measure.decimals, trial.costs.measure.decimals);
        result.measure.is_estimate |= trial.costs.measure.is_estimate;
    }
    result.pairing = pair_functions(result.trials, group);

    ComparisonTallies tallies;
    tallies.functions.resize(result.pairing.functions.size());
    tallies.unpaired.resize(result.pairing.unpaired.size());
    for (const Trial& trial : result.trials) tally_trial(result, trial, tallies);

    result.total = tallies.total.result(result.counts());
    for (const ChangeTally& tally : tallies.unpaired) {
        result.unpaired.push_back(tally.result(result.counts()));
    }
    for (const profile::FunctionId id : tallies.functions.ids()) {
        const FunctionChange row{id, tallies.functions[id].self.result(result.counts()),
                                 tallies.functions[id].total.result(result.counts())};
        if (row.total.before != 0 || row.total.after != 0 || row.self.growth() != 0) {
            result.functions.push_back(row);
        }
    }
    sort_by_change(result);
    return result;
}

}  // namespace sonde::analysis
