#include "base/table.h"

#include <gtest/gtest.h>

#include <string>

namespace sonde::base {
namespace {

enum class WordId : uint32_t {};

TEST(Table, GivesOutIdsInOrder) {
    Table<WordId, std::string> words = {"zero"};
    const WordId one = words.add("one");
    EXPECT_EQ(index(one), 1U);
    EXPECT_TRUE(words.has(one));
    EXPECT_FALSE(words.has(WordId{2}));
    std::string all;
    for (const WordId id : words.ids()) all += words[id];
    EXPECT_EQ(all, "zeroone");
}

}  // namespace
}  // namespace sonde::base
