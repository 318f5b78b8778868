// The listings' single pass over the tree of costs, against a walk up every stack.
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>

#include "analysis/code_listing.h"
#include "analysis/line_listing.h"
#include "analysis/stack_lines.h"
#include "unit/analysis/profile_builder.h"

namespace sonde::analysis {
namespace {

using profile::FunctionId;
using SelfTotalOwn = std::array<int64_t, 3>;

SelfTotalOwn as_array(const CodeCost& cost) { return {cost.self, cost.total, cost.own}; }

// The functions f0 and f1 are the user's, and f2 and f3 are from a system header.
profile::Profile recursive_profile(unsigned seed) {
    std::mt19937 random(seed);
    testing::ProfileBuilder builder;
    for (int i = 0; i < 200; ++i) {
        testing::Calls calls;
        for (size_t depth = 1 + random() % 7; calls.size() < depth;) {
            const unsigned number = random() % 4;
            calls.emplace_back("f" + std::to_string(number), 1 + random() % 3,
                               number < 2 ? "/src/app.c" : "/usr/include/lib.h");
            calls.back().is_inlined = random() % 3 == 0;
        }
        builder.sample(calls, 1 + static_cast<int64_t>(random() % 100));
    }
    return builder.profile;
}

// `key_of` gives the place that a step of a walk up a stack is charged to.
template <class Key>
std::map<Key, SelfTotalOwn> sum_by_walking(const profile::Profile& profile, auto key_of) {
    std::map<Key, SelfTotalOwn> sums;
    for (const profile::Sample& sample : profile.samples) {
        std::set<Key> seen;
        bool seeks_own = true;
        for (StackLines walk(profile, sample.stack); !walk.is_done(); walk.step()) {
            auto& [self, total, own] = sums[key_of(walk)];
            if (seen.empty()) self += sample.value;
            if (seen.insert(key_of(walk)).second) total += sample.value;
            if (walk.function().name < "f2" && std::exchange(seeks_own, false)) own += sample.value;
        }
    }
    return sums;
}

TEST(Listings, LinesAgreeWithWalkedStacks) {
    using Place = std::pair<FunctionId, uint32_t>;
    for (unsigned seed = 0; seed < 10; ++seed) {
        const profile::Profile profile = recursive_profile(seed);
        std::map<Place, SelfTotalOwn> found;
        for (const FunctionId id : profile.functions.ids()) {
            const auto listing = list_lines(profile, Selection(profile).costs("cpu"), {.id = id});
            for (const auto& [line, cost] : listing.functions.front().lines) {
                if (cost.total != 0) found[{line.function, line.line}] = as_array(cost);
            }
        }
        EXPECT_EQ(found, sum_by_walking<Place>(profile, [](const StackLines& walk) {
                      return Place(walk.line().function, walk.line().line);
                  }));
    }
}

TEST(Listings, HostsOfCodeAgreeWithWalkedStacks) {
    for (unsigned seed = 0; seed < 10; ++seed) {
        const profile::Profile profile = recursive_profile(seed);
        std::map<FunctionId, SelfTotalOwn> found;
        for (const auto& host : list_code(profile, Selection(profile).costs("cpu"), {}).functions) {
            found[host.function] = as_array(host.cost);
        }
        EXPECT_EQ(found, sum_by_walking<FunctionId>(profile, [&](const StackLines& walk) {
                      return profile.lines[walk.index() + walk.remaining()].function;
                  }));
    }
}

}  // namespace
}  // namespace sonde::analysis
