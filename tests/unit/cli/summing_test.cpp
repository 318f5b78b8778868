// A pooled sum must give every metric the costs that the whole sum gives it.
#include <gmock/gmock.h>

#include <map>
#include <random>
#include <stdexcept>

#include "analysis/selection.h"
#include "cli/in_order.h"
#include "formats/merge.h"
#include "formats/pool.h"
#include "profile/validate.h"
#include "unit/analysis/profile_builder.h"

namespace sonde::cli {
namespace {

using profile::Profile;

Profile random_run(std::mt19937& random) {
    const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
    const auto calls = [&] {
        return testing::Calls{"main", {std::string(1, "fgh"[below(3)]), 1 + below(2)}};
    };
    testing::ProfileBuilder builder;
    // The builder numbers frames as they come, and all runs are to be of one program.
    for (const char* name : {"f", "g", "h"}) {
        for (const uint32_t line : {1U, 2U}) builder.stack({"main", {name, line}});
    }
    for (uint32_t count = below(4); count > 0; --count) {
        builder.start_process(200 + count, below(2) == 0 ? "app" : "helper");
        std::vector<std::pair<profile::SiteId, uint64_t>> live;
        for (uint32_t events = below(30); events > 0; --events) {
            builder.sample(calls(), 1 + below(1000));
            if (live.empty() || below(3) != 0) {
                const uint64_t bytes = 1 + below(5000);
                live.emplace_back(builder.allocate(calls(), bytes), bytes);
            } else {
                builder.release(live.back().first, live.back().second, below(2));
                live.pop_back();
            }
            // As after a gap in a rotated run.
            builder.profile.heap_steps.back().is_opening = below(6) == 0;
        }
        if (!live.empty() && below(2) == 0) {
            builder.scan({{live[0].first, profile::LeakKind::definite, 1, live[0].second}});
        }
        if (below(4) == 0) builder.profile.processes.back().ending = profile::Ending::exec;
    }
    return builder.profile;
}

// By metric and stack. The stacks have the same ids in both sums.
std::map<std::pair<std::string, profile::StackId>, int64_t> all_costs(const Profile& profile) {
    std::map<std::pair<std::string, profile::StackId>, int64_t> costs;
    const analysis::Selection selection(profile);
    for (const analysis::Measure& measure : selection.measures()) {
        costs[{measure.name + " in all", {}}] = measure.total;
        for (const analysis::Charge& charge : selection.costs(measure.name).charges) {
            costs[{measure.name, charge.stack}] += charge.value;
        }
    }
    return costs;
}

TEST(Pool, ChangesNoCost) {
    for (uint32_t seed = 1; seed <= 30; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const Profile first = random_run(random);
        formats::Sum whole(first);
        formats::Sum pooled(first);
        for (int count = 0; count < 20; ++count) {
            Profile run = random_run(random);
            whole.add(run);
            if (random() % 2 == 0) formats::pool(run);
            pooled.add(std::move(run));
            if (random() % 4 == 0) formats::pool(pooled.profile());
        }
        formats::pool(pooled.profile());
        ASSERT_EQ(profile::find_fault(pooled.profile()), std::nullopt);
        EXPECT_EQ(all_costs(pooled.profile()), all_costs(whole.profile()));
        EXPECT_LE(pooled.profile().stacks.size(), 8U);
        EXPECT_LE(pooled.profile().processes.size(), 16U);
        EXPECT_LE(pooled.profile().samples.size(), 6 * pooled.profile().threads.size());
    }
}

TEST(Pool, CountsBeyond32Bits) {
    constexpr uint32_t many = 3'000'000'000;
    testing::ProfileBuilder builder;
    builder.allocate({"main"}, 8UL * many, many);
    builder.sample({"main"}, 1, many);
    formats::Sum sum(builder.profile);
    for (int count = 1; count < 5; ++count) sum.add(builder.profile);
    formats::pool(sum.profile());
    const analysis::Selection selection(sum.profile());
    EXPECT_EQ(selection.total("allocations"), 5L * many);
    EXPECT_EQ(selection.total("samples"), 5L * many);
    EXPECT_EQ(selection.total("peak"), 8L * many);
}

TEST(InOrder, TakesResultsAndTheFirstErrorInTurn) {
    for (const size_t threads : {1, 2, 7}) {
        std::vector<size_t> squares;
        const auto make = [](size_t i) { return i < 5 ? i * i : throw std::range_error("large"); };
        const auto take = [&](size_t, size_t square) { squares.push_back(square); };
        EXPECT_THROW(in_order(100, make, take, threads), std::range_error);
        EXPECT_THAT(squares, ::testing::ElementsAre(0, 1, 4, 9, 16));
    }
}

}  // namespace
}  // namespace sonde::cli
