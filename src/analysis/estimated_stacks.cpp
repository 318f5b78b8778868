// Arcs say how a function's cost divides among its callers, but not what those callers' own callers
// have to do with it. The estimate takes every call of a function to be like every other.
//
// Functions are visited callers first. Each gets a list of the stacks that lead to it, with the
// part of its work that each stands for, made from its callers' lists. A graph has exponentially
// many paths, so a call that is too cheap to be divided over all of its caller's stacks takes an
// even sample of them. A call that would close a cycle is left out, and the callee's cost goes to
// its other callers.
#include "analysis/estimated_stacks.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <queue>

#include "analysis/arc_costs.h"
#include "analysis/arithmetic.h"
#include "analysis/buckets.h"
#include "analysis/components.h"

namespace sonde::analysis {
namespace {

using profile::FunctionId;
using profile::StackId;

// For each metric, besides one stack for each arc and one for each sample.
constexpr double estimated_stack_budget = 50'000;
// Tools lose a little cost between a call and its callee. More than this began without a caller.
constexpr double least_spontaneous_part = 0.01;
constexpr double costly_cycle_part = 0.1;

// A stack of callers. In a list, `until` rises to 1: each stands for the step from the one before.
struct Approach {
    StackId callers;
    double until;
};

class StackEstimator {
public:
    explicit StackEstimator(profile::Profile& profile) : profile_(profile) {
        for (const StackId id : profile.stacks.ids()) {
            if (id == StackId::empty) continue;
            stacks_.try_emplace({profile.stacks[id].caller, profile.stacks[id].frame}, id);
        }
    }

    // Adds the samples of one metric to `out`, with whole stacks.
    void estimate(profile::MetricId metric, std::span<const uint32_t> samples,
                  std::vector<profile::Sample>& out) {
        own_.assign(profile_.functions.size(), 0);
        double whole = 0;
        for (const uint32_t i : samples) {
            const profile::Sample& sample = profile_.samples[i];
            whole += std::abs(static_cast<double>(sample.value));
            if (sample.stack != StackId::empty) own_[function_of(sample)] += sample.value;
        }
        if (whole == 0) {
            for (const uint32_t i : samples) out.push_back(profile_.samples[i]);
            return;
        }
        find_approaches(profile_.metrics[metric].name, whole);
        for (const uint32_t i : samples) divide(profile_.samples[i], whole, out);
    }

    // Whether so much of some metric's cost lies under a cycle that its loss would mislead.
    bool has_costly_cycle() const { return has_costly_cycle_; }

private:
    FunctionId function_of(const profile::Sample& sample) const {
        return profile_.lines_of(profile_.stacks[sample.stack].frame).back().function;
    }

    StackId stack(StackId caller, profile::FrameId frame) {
        const auto [entry, is_new] = stacks_.try_emplace({caller, frame});
        if (is_new) entry->second = profile_.stacks.add({caller, frame});
        return entry->second;
    }

    // Calls `take` with at most `wanted` of the approaches to a function, and at least one.
    template <class Take>
    void pick(FunctionId function, double wanted, Take take) {
        const std::vector<Approach>& all = approaches_[function];
        if (wanted >= static_cast<double>(all.size())) {
            for (const Approach& approach : all) take(approach);
            return;
        }
        // Steps of the golden ratio spread single picks evenly over the list.
        phase_ = std::fmod(phase_ + 0.6180339887498949, 1.0);
        const size_t count = std::max<size_t>(1, static_cast<size_t>(wanted));
        const auto find = [&](size_t i) {
            return std::ranges::upper_bound(all.begin(), all.end() - 1, (i + phase_) / count, {},
                                            &Approach::until);
        };
        auto last = find(0);
        for (size_t i = 1; i < count; ++i) {
            const auto next = find(i);
            if (next != last) take(Approach{last->callers, static_cast<double>(i) / count});
            last = next;
        }
        take(Approach{last->callers, 1});
    }

    // Gives each arc a weight among the calls into its callee: its cost if they have any, or else
    // its count.
    void weigh_arcs(bool is_shared) {
        base::Table<FunctionId, bool> has_cost(own_.size());
        for (const ArcCost& arc : arcs_) {
            if (!is_shared && arc.value > 0 && arc.caller != arc.callee)
                has_cost[arc.callee] = true;
        }
        weights_.clear();
        for (const ArcCost& arc : arcs_) {
            const int64_t weight = has_cost[arc.callee] ? std::max<int64_t>(arc.value, 0)
                                                        : std::max<int64_t>(arc.calls, 1);
            weights_.push_back(arc.caller == arc.callee ? 0 : static_cast<double>(weight));
        }
    }

    // Callers first. Inside a cycle, the next is the one that loses least by coming now.
    std::vector<FunctionId> order_functions(const Components& components) const {
        const Buckets calls(own_.size(), arcs_.size(),
                            [&](uint32_t i) { return base::index(arcs_[i].caller); });
        base::Table<FunctionId, double> entering(own_.size());
        base::Table<FunctionId, double> placed(own_.size());
        for (size_t i = 0; i < arcs_.size(); ++i) entering[arcs_[i].callee] += weights_[i];
        std::priority_queue<std::tuple<uint32_t, double, FunctionId>> queue;
        for (const FunctionId id : own_.ids()) {
            queue.emplace(components.of[id], entering[id] == 0 ? 1 : 0, id);
        }
        std::vector<FunctionId> order;
        base::Table<FunctionId, bool> is_placed(own_.size());
        while (!queue.empty()) {
            const FunctionId function = std::get<FunctionId>(queue.top());
            queue.pop();
            if (is_placed[function]) continue;
            is_placed[function] = true;
            order.push_back(function);
            for (const uint32_t i : calls[base::index(function)]) {
                const FunctionId callee = arcs_[i].callee;
                if (weights_[i] == 0 || !components.is_in_cycle(callee)) continue;
                placed[callee] += weights_[i];
                queue.emplace(components.of[callee], placed[callee] / entering[callee], callee);
            }
        }
        return order;
    }

    // Leaves each arc's weight as its part of the callee's work, with 0 for arcs against `order`.
    // The parts of a function that is also a root add up to less than 1.
    void turn_weights_to_parts(std::span<const FunctionId> order, const Components& components,
                               bool is_shared) {
        base::Table<FunctionId, uint32_t> places(own_.size());
        for (uint32_t i = 0; i < order.size(); ++i) places[order[i]] = i;
        base::Table<FunctionId, double> sums(own_.size());
        base::Table<FunctionId, double> spent = own_;
        for (size_t i = 0; i < arcs_.size(); ++i) {
            const ArcCost& arc = arcs_[i];
            if (places[arc.caller] >= places[arc.callee]) weights_[i] = 0;
            sums[arc.callee] += weights_[i];
            if (arc.caller != arc.callee) spent[arc.caller] += static_cast<double>(arc.value);
        }
        for (size_t i = 0; i < arcs_.size(); ++i) {
            if (weights_[i] == 0) continue;
            const FunctionId callee = arcs_[i].callee;
            const bool is_also_root = !is_shared && arcs_[i].value > 0 &&
                                      !components.is_in_cycle(callee) &&
                                      sums[callee] < spent[callee] * (1 - least_spontaneous_part);
            weights_[i] /= is_also_root ? spent[callee] : sums[callee];
        }
    }

    void find_approaches(std::string_view metric, double whole) {
        const std::vector<SiteCost> sites = site_costs(profile_, metric);
        arcs_.clear();
        for (const SiteCost& site : sites) arcs_.push_back(site.arc);
        const bool is_shared = is_shared_by_calls(profile_, metric);
        const Components components = find_components(own_.size(), arcs_);
        weigh_arcs(is_shared);
        const std::vector<FunctionId> order = order_functions(components);
        turn_weights_to_parts(order, components, is_shared);

        const Buckets entries(own_.size(), arcs_.size(),
                              [&](uint32_t i) { return base::index(arcs_[i].callee); });
        base::Table<FunctionId, double> totals;
        for (const double cost : own_) totals.add(std::abs(cost));
        double all_calls = 0;
        for (auto function = order.rbegin(); function != order.rend(); ++function) {
            for (const uint32_t i : entries[base::index(*function)]) {
                totals[arcs_[i].caller] += weights_[i] * totals[*function];
                all_calls += weights_[i] * totals[*function];
            }
        }

        approaches_.assign(own_.size(), {});
        for (const FunctionId function : order) {
            if (totals[function] == 0) continue;
            has_costly_cycle_ |=
                components.is_in_cycle(function) && totals[function] >= whole * costly_cycle_part;
            std::vector<Approach>& list = approaches_[function];
            double done = 0;
            for (const uint32_t i : entries[base::index(function)]) {
                const double part = weights_[i];
                if (part * totals[function] == 0) continue;
                const double wanted = part * totals[function] / all_calls * estimated_stack_budget;
                pick(arcs_[i].caller, wanted, [&](const Approach& approach) {
                    list.push_back({stack(approach.callers, sites[i].caller_frame),
                                    done + part * approach.until});
                });
                done += part;
            }
            if (done < 1 - least_spontaneous_part / 2) list.push_back({StackId::empty, 1});
            list.back().until = 1;
        }
    }

    // The pieces are rounded so that they add up to the sample exactly.
    void divide(const profile::Sample& sample, double whole, std::vector<profile::Sample>& out) {
        if (sample.stack == StackId::empty || approaches_[function_of(sample)].empty()) {
            out.push_back(sample);
            return;
        }
        const profile::FrameId frame = profile_.stacks[sample.stack].frame;
        const double size = std::abs(static_cast<double>(sample.value));
        int64_t value = 0;
        uint32_t count = 0;
        const double wanted = std::min(size, size / whole * estimated_stack_budget);
        pick(function_of(sample), wanted, [&](const Approach& approach) {
            const long double until = std::min(approach.until, 1.0);
            profile::Sample piece = sample;
            piece.value = difference(std::llround(until * sample.value), value);
            piece.count = static_cast<uint32_t>(std::llround(until * sample.count)) - count;
            if (piece.value == 0 && piece.count == 0) return;
            add(value, piece.value);
            count += piece.count;
            piece.stack = stack(approach.callers, frame);
            out.push_back(piece);
        });
    }

    profile::Profile& profile_;
    absl::flat_hash_map<std::pair<StackId, profile::FrameId>, StackId> stacks_;
    double phase_ = 0;
    bool has_costly_cycle_ = false;
    // These are of the metric in hand.
    base::Table<FunctionId, double> own_;
    std::vector<ArcCost> arcs_;
    std::vector<double> weights_;
    base::Table<FunctionId, std::vector<Approach>> approaches_;
};

}  // namespace

void estimate_stacks(profile::Profile& profile) {
    if (profile.import.callers != profile::Callers::arcs) return;
    if (profile.arcs.empty()) {
        profile.warnings.push_back(
            {"no-stacks", "the file does not say who called whom, so each function stands alone.",
             "For callers, use Callgrind, gprof's call graph or `sonde record`."});
        return;
    }
    const Buckets samples(profile.metrics.size(), profile.samples.size(),
                          [&](uint32_t i) { return base::index(profile.samples[i].metric); });
    StackEstimator estimator(profile);
    std::vector<profile::Sample> estimated;
    for (const profile::MetricId metric : profile.metrics.ids()) {
        estimator.estimate(metric, samples[base::index(metric)], estimated);
    }
    profile.samples = std::move(estimated);
    profile.import.callers = profile::Callers::estimated;
    profile.warnings.push_back(
        {"estimated-stacks",
         fmt::format("these stacks are an estimate: the file knows only each function's direct "
                     "callers, so its cost is shared among the paths to it{}.{}",
                     profile.import.shares_by_calls ? " by call count" : "",
                     estimator.has_costly_cycle()
                         ? " Calls that close a cycle are left out, so recursive functions can "
                           "look far cheaper here than in --view flat."
                         : ""),
         "Self costs are exact. For real stacks, use `sonde record`."});
}

}  // namespace sonde::analysis
