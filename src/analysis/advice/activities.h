// Every stack's traits, and the user's line at which it took on each. One pass over the stacks
// sorts them into a few activities, so that a rule looks at those and not at the stacks.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "analysis/advice/traits.h"

namespace sonde::analysis::advice {

enum class ActivityId : uint32_t { none = 0 };

struct Activity {
    Traits traits = 0;
    ActivityId outer = ActivityId::none;  // It has only some of those traits.
    // Indices into `Profile::lines`: who began it, if that is known, and what that line called.
    uint32_t line = Origins::none;
    uint32_t callee = Origins::none;
};

// The stacks with any of some traits, all of others, and none of a third set.
struct Query {
    Traits any = 0;
    Traits all = 0;
    Traits none = 0;

    bool matches(Traits traits) const {
        return (traits & any) != 0 && (traits & all) == all && (traits & none) == 0;
    }
};

struct Tally {
    int64_t value = 0;
    std::vector<OriginCost> places;  // Costliest first. They can add up to less than `value`.

    void add_place(const OriginCost& place);
    void sort_places();
    int64_t at(const profile::SourceLine& line) const;
};

// One metric by activity.
struct Spread {
    Measure measure;
    std::vector<std::pair<ActivityId, int64_t>> values;
};

class Activities {
public:
    explicit Activities(const Origins& origins);

    Traits traits_of(profile::FunctionId function) const { return functions_[function]; }
    Traits traits_of(profile::StackId stack) const { return rows_[stacks_[stack]].traits; }
    // Where a stack first had any of these traits.
    const Activity& start_of(profile::StackId stack, Traits traits) const {
        return start_of(stacks_[stack], traits);
    }

    Spread spread(const Costs& costs) const;
    // Each cost's place is where its stack first had any of `query.any`.
    Tally tally(const Spread& spread, const Query& query) const;
    int64_t sum(const Spread& spread, const Query& query) const;

private:
    const Activity& start_of(ActivityId id, Traits traits) const;
    ActivityId enter(ActivityId id, const profile::Stack& stack);

    const Origins& origins_;
    base::Table<profile::FunctionId, Traits> functions_;
    base::Table<ActivityId, Activity> rows_ = {Activity()};
    absl::flat_hash_map<std::tuple<ActivityId, Traits, uint32_t, uint32_t>, ActivityId> known_;
    base::Table<profile::StackId, ActivityId> stacks_;
};

}  // namespace sonde::analysis::advice
