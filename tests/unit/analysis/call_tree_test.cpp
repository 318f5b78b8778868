// The linear passes against their slow twins, which expand every stack.
#include "analysis/call_tree.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "analysis/functions.h"
#include "unit/analysis/profile_builder.h"

namespace sonde::analysis {
namespace {

using Path = std::vector<std::string>;
using SelfAndTotal = std::pair<int64_t, int64_t>;

// Few names, so that there is recursion, also through inlined calls.
profile::Profile random_profile(unsigned seed) {
    std::mt19937 random(seed);
    testing::ProfileBuilder builder;
    for (int i = 0; i < 200; ++i) {
        testing::Calls calls;
        for (size_t depth = 1 + random() % 7; calls.size() < depth;) {
            calls.emplace_back("f" + std::to_string(random() % 4), random() % 2);
            calls.back().is_inlined = random() % 3 == 0;
        }
        if (random() % 4 == 0) {
            builder.stack(calls);
        } else {
            builder.sample(calls, 1 + static_cast<int64_t>(random() % 100));
        }
    }
    return builder.profile;
}

std::map<Path, SelfAndTotal> slow_tree(const profile::Profile& profile,
                                       const TreeOptions& options) {
    std::map<Path, SelfAndTotal> tree;
    for (const profile::Sample& sample : profile.samples) {
        Path path = testing::names_of(profile, sample.stack);
        if (options.inverted) std::ranges::reverse(path);
        if (options.fold_self_calls) path.erase(std::unique(path.begin(), path.end()), path.end());
        tree[path].first += sample.value;
        for (; !path.empty(); path.pop_back()) tree[path].second += sample.value;
        tree[{}].second += sample.value;
    }
    const double least = options.threshold * static_cast<double>(tree[{}].second);
    std::erase_if(tree,
                  [&](auto& entry) { return static_cast<double>(entry.second.second) < least; });
    return tree;
}

TEST(CallTree, AgreesWithExpandedStacks) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        const profile::Profile profile = random_profile(seed);
        const TreeOptions options{seed % 2 == 0, seed % 3 == 0, seed % 5 * 0.01, seed >= 10};
        const auto nodes = call_tree(profile, Selection(profile).costs("cpu"), options);
        std::map<Path, SelfAndTotal> found;
        Path path;
        for (size_t i = 0; i < nodes.size(); ++i) {
            path.resize(nodes[i].depth);
            if (i > 0) path.back() = profile.functions[nodes[i].function].name;
            EXPECT_TRUE(found.try_emplace(path, nodes[i].self, nodes[i].total).second);
            int64_t sum = nodes[i].self + nodes[i].omitted;
            for (size_t c = i + 1; c < nodes[i].end; c = nodes[c].end) sum += nodes[c].total;
            EXPECT_EQ(sum, nodes[i].total);
        }
        EXPECT_EQ(found, slow_tree(profile, options)) << "seed " << seed;
    }
}

TEST(FunctionCosts, AgreeWithExpandedStacks) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        const profile::Profile profile = random_profile(seed);
        std::map<std::string, SelfAndTotal> wanted;
        for (const profile::Sample& sample : profile.samples) {
            const Path path = testing::names_of(profile, sample.stack);
            wanted[path.back()].first += sample.value;
            for (auto& name : std::set(path.begin(), path.end()))
                wanted[name].second += sample.value;
        }
        const auto rows = function_costs(profile, Selection(profile).costs("cpu"));
        std::map<std::string, SelfAndTotal> found;
        for (auto& row : rows) found[profile.functions[row.function].name] = {row.self, row.total};
        EXPECT_EQ(found, wanted) << "seed " << seed;
        EXPECT_TRUE(std::ranges::is_sorted(rows, std::greater(), &FunctionCost::self));
    }
}

TEST(CallTree, CostWithoutAStackStaysAtTheRoot) {
    testing::ProfileBuilder builder;
    builder.sample({"main"}, 5);
    builder.sample({}, 2);
    builder.profile.metrics.front().unattributed = 3;
    for (const bool inverted : {false, true}) {
        const auto nodes =
            call_tree(builder.profile, Selection(builder.profile).costs(""), {inverted});
        EXPECT_EQ(nodes[0].total, 10);
        EXPECT_EQ(nodes[0].self, 5);
    }
}

TEST(CallTree, TakesAHundredThousandFrames) {
    testing::ProfileBuilder builder;
    builder.sample(testing::Calls(100'000, "recurse"), 3);
    const Costs costs = Selection(builder.profile).costs("cpu");
    EXPECT_EQ(function_costs(builder.profile, costs).at(0).total, 3);
    EXPECT_EQ(call_tree(builder.profile, costs, {}).size(), 100'001U);
    EXPECT_EQ(call_tree(builder.profile, costs, {.inverted = true}).back().omitted, 3);
}

}  // namespace
}  // namespace sonde::analysis
