#include "capture/counting/contexts.h"

#include <algorithm>

#include "capture/counting/tally.h"

namespace sonde::capture {
namespace {

using profile::FrameId;
using profile::StackId;

uint64_t pair_of(auto first, auto last) {
    return uint64_t{base::index(first)} << 32 | base::index(last);
}

}  // namespace

RoutineId Contexts::routine_at(Place place, bool is_entry) {
    const auto& functions = place.module->functions;
    const symbols::FunctionRange* range = functions ? functions->find(place.offset) : nullptr;
    if (!is_entry && (range == nullptr || range->is_stub)) return RoutineId::none;
    const auto next = static_cast<RoutineId>(routine_count());
    return routines_
        .try_emplace({place.module, range != nullptr ? range->original : place.offset}, next)
        .first->second;
}

CallId Contexts::add(const Call& call) {
    const auto [entry, is_new] = call_ids_.try_emplace(pair_of(call.site, call.callee));
    if (is_new) entry->second = calls_.add(call);
    return entry->second;
}

CallId Contexts::add_call(std::optional<Place> site, Place callee) {
    return add({.site = journal_.frame(site.value_or(callee)),
                .callee = journal_.frame(callee),
                .site_routine = site ? routine_at(*site, false) : RoutineId::none,
                .routine = routine_at(callee, true)});
}

CallId Contexts::site_as_callee(CallId id) {
    const Call call = calls_[id];
    return add({.site = call.site, .callee = call.site, .routine = call.site_routine});
}

// A site in no known function would be named as a function of its own, so the entry stands for it.
StackId Contexts::stack_of_site(const Context& context, FrameId site, RoutineId routine) {
    if (routine == RoutineId::none) return context.stack;
    return journal_.stack(routine == context.routine ? context.caller : context.stack, site);
}

Contexts::Context Contexts::callee_of(const Context& parent, const Call& call) {
    const StackId caller = stack_of_site(parent, call.site, call.site_routine);
    return {caller, journal_.stack(caller, call.callee), call.routine};
}

ContextId Contexts::find(ContextId parent, CallId call) const {
    const auto found = children_.find(pair_of(parent, call));
    return found != children_.end() ? found->second : ContextId::none;
}

ContextId Contexts::keep(ContextId parent, CallId call) {
    const auto [entry, is_new] = children_.try_emplace(pair_of(parent, call));
    if (is_new) entry->second = contexts_.add(callee_of(contexts_[parent], calls_[call]));
    return entry->second;
}

StackId Contexts::stack_of_others(ContextId id) {
    Context& context = contexts_[id];
    if (context.others == StackId::empty) {
        Module& label = catalog_.label(std::string(profile::other_contexts));
        context.others = journal_.stack(context.stack, journal_.frame({&label}));
    }
    return context.others;
}

StackId Contexts::stack_at(std::span<const CallId> path, Place instruction) {
    Context context;
    for (const CallId call : path) context = callee_of(context, calls_[call]);
    const RoutineId routine = routine_at(instruction, false);
    // A function's first instruction has a line, which the frame of its entry is shown without.
    return stack_of_site(context, journal_.unshared_frame(instruction),
                         routine != RoutineId::none ? routine : routine_at(instruction, true));
}

void Contexts::add_weight(int64_t weight) { weight_ = wrapping_sum(weight_, weight); }

int64_t Contexts::least_weight() const {
    if (kept_count() < budget_ / 2) return 1;
    if (kept_count() >= budget_) return INT64_MAX;
    return std::max<int64_t>(weight_ / static_cast<int64_t>(budget_ - kept_count()), 1);
}

Contexts::Choice Contexts::choose(std::vector<int64_t>& weights) const {
    constexpr size_t parts_of_the_rest = 4;
    const size_t left = budget_ - std::min<size_t>(kept_count(), budget_);
    const size_t free = left - std::min<size_t>(left, budget_ - budget_ / 2);
    const size_t most = free + (left - free + parts_of_the_rest - 1) / parts_of_the_rest;
    if (weights.size() <= most) return {least_weight(), weights.size()};
    if (most == 0) return {INT64_MAX, 0};
    const auto last = weights.begin() + static_cast<ptrdiff_t>(most - 1);
    std::ranges::nth_element(weights, last, std::greater());
    return {*last, static_cast<size_t>(std::count(weights.begin(), last + 1, *last))};
}

}  // namespace sonde::capture
