#include "analysis/advice/activities.h"

#include <algorithm>

#include "analysis/arithmetic.h"

namespace sonde::analysis::advice {

using profile::StackId;

void Tally::add_place(const OriginCost& place) {
    add(value, place.value);
    places.push_back(place);
}

void Tally::sort_places() {
    std::ranges::sort(places, [](const OriginCost& a, const OriginCost& b) {
        return a.value != b.value ? a.value > b.value : a.place < b.place;
    });
}

int64_t Tally::at(const profile::SourceLine& line) const {
    const auto found = std::ranges::find(places, line, &OriginCost::place);
    return found == places.end() ? 0 : found->value;
}

Activities::Activities(const Origins& origins)
    : origins_(origins),
      functions_(function_traits(origins)),
      stacks_(origins.profile().stacks.size()) {
    const profile::Profile& profile = origins.profile();
    base::Table<profile::FrameId, Traits> frames(profile.frames.size());
    for (const profile::FrameId id : profile.frames.ids()) {
        for (const profile::SourceLine& line : profile.lines_of(id)) {
            frames[id] |= functions_[line.function] & ~trait::trivial;
        }
    }
    for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
        const profile::Stack& stack = profile.stacks[StackId{i}];
        const ActivityId outer = stacks_[stack.caller];
        const bool may_change = frames[stack.frame] != 0 || outer != ActivityId::none;
        stacks_[StackId{i}] = may_change ? enter(outer, stack) : outer;
    }
}

ActivityId Activities::enter(ActivityId id, const profile::Stack& stack) {
    const profile::Profile& profile = origins_.profile();
    const profile::Frame& frame = profile.frames[stack.frame];
    const uint32_t outermost = frame.first_line + frame.line_count - 1;
    Origins::Origin origin = origins_[stack.caller];
    for (uint32_t line = outermost + 1; line-- > frame.first_line;) {
        const profile::FunctionId function = profile.lines[line].function;
        const Traits before = rows_[id].traits;
        Traits traits = functions_[function] & ~trait::trivial;
        // The kernel has a memcmp of its own, and can interrupt a comparison.
        if (((before | traits) & trait::in_kernel) != 0) {
            traits &= trait::in_kernel | trait::faults;
        } else if (line == outermost && profile.import.format.empty() &&
                   (before & trait::compares) != 0) {
            traits |= trait::compares_slowly;  // Only a recording tells calls from inlined code.
        }
        if (origin.callee == Origins::none) origin.callee = line;
        if ((traits & ~before) != 0) {
            const auto [entry, is_new] =
                known_.try_emplace({id, traits, origin.line, origin.callee});
            if (is_new)
                entry->second = rows_.add({before | traits, id, origin.line, origin.callee});
            id = entry->second;
        }
        if (origins_.is_own(function)) origin = {line};
    }
    return id;
}

const Activity& Activities::start_of(ActivityId id, Traits traits) const {
    while ((rows_[rows_[id].outer].traits & traits) != 0) id = rows_[id].outer;
    return rows_[id];
}

Spread Activities::spread(const Costs& costs) const {
    base::Table<ActivityId, int64_t> values(rows_.size());
    for (const Charge& charge : costs.charges) add(values[stacks_[charge.stack]], charge.value);
    Spread result{costs.measure};
    for (const ActivityId id : values.ids()) {
        if (values[id] > 0) result.values.emplace_back(id, values[id]);
    }
    return result;
}

int64_t Activities::sum(const Spread& spread, const Query& query) const {
    int64_t result = 0;
    for (const auto& [id, value] : spread.values) {
        if (query.matches(rows_[id].traits)) add(result, value);
    }
    return result;
}

Tally Activities::tally(const Spread& spread, const Query& query) const {
    const std::vector<profile::SourceLine>& lines = origins_.profile().lines;
    Tally result;
    absl::flat_hash_map<profile::SourceLine, OriginCost> places;
    absl::flat_hash_map<std::pair<profile::SourceLine, profile::FunctionId>, int64_t> callees;
    for (const auto& [id, value] : spread.values) {
        if (!query.matches(rows_[id].traits)) continue;
        add(result.value, value);
        const Activity& start = start_of(id, query.any);
        if (start.line == Origins::none) continue;
        const profile::SourceLine& key = lines[start.line];
        OriginCost& place = places[key];
        place.place = key;
        add(place.value, value);
        const profile::FunctionId callee = lines[start.callee].function;
        int64_t& through = callees[{key, callee}];
        add(through, value);
        if (through <= place.callee_value) continue;
        place.callee = callee;
        place.callee_value = through;
    }
    for (const auto& [key, place] : places) result.places.push_back(place);
    result.sort_places();
    return result;
}

}  // namespace sonde::analysis::advice
