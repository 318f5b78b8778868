#include "symbols/range_map.h"

#include <gtest/gtest.h>

#include <random>

namespace sonde::symbols {
namespace {

TEST(RangeMap, AgreesWithALinearSearch) {
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        std::vector<RangeMap::Entry> entries(random() % 12);
        for (auto& entry : entries)
            entry = {{random() % 50, random() % 50}, static_cast<uint32_t>(random() % 8)};
        const RangeMap map(entries);
        for (uint64_t address = 0; address < 52; ++address) {
            int64_t highest = -1;
            for (const auto& [range, value] : entries) {
                if (range.start <= address && address < range.end)
                    highest = std::max<int64_t>(highest, value);
            }
            const auto found = map.find(address);
            ASSERT_EQ(found ? int64_t{*found} : -1, highest);
        }
    }
}

}  // namespace
}  // namespace sonde::symbols
