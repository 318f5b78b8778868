#include "capture/checking/suppressions.h"

#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "capture/checking/suppression_match.h"
#include "symbols/demangle.h"

namespace sonde::capture {
namespace {

using SuppressedFrame = Suppression::Frame;

std::string parsing_failure(std::string_view text) {
    try {
        parse_suppressions(text, "own.supp");
    } catch (const base::Error& error) {
        return error.what();
    }
    return "";
}

// A word for each address, with its inlined functions first: "inner/outer main".
std::vector<NamedSpot> spots_of(const std::string& words) {
    std::vector<NamedSpot> spots;
    std::istringstream stream(words);
    for (std::string word; stream >> word;) {
        std::istringstream parts(word);
        auto& functions = spots.emplace_back().functions;
        for (std::string symbol; std::getline(parts, symbol, '/');) {
            if (symbol == "?") symbol.clear();
            functions.push_back({.object = "/usr/lib/libx.so.1",
                                 .function = symbols::demangle(symbol),
                                 .symbol = symbol,
                                 .directory = "/src",
                                 .file = "x.c",
                                 .line = static_cast<uint32_t>(spots.size()),
                                 .is_inlined = true});
        }
        functions.back().is_inlined = false;
    }
    return spots;
}

bool fits_spots(std::span<const SuppressedFrame> frames, const std::vector<NamedSpot>& spots) {
    return matches_stack(frames, spots.size(),
                         [&](size_t i) -> const NamedSpot& { return spots.at(i); });
}

bool suppresses(const std::string& lines, const std::string& stack) {
    const auto parsed = parse_suppressions("{\nname\nMemcheck:Cond\n" + lines + "\n}", "");
    return fits_spots(parsed.at(0).frames, spots_of(stack));
}

TEST(Suppressions, ReadsEveryPart) {
    const auto all = parse_suppressions(
        "# A comment\r\n{\r\n  a name {with} spaces \r\n  Helgrind,Memcheck:Param\r\n"
        "  write(buf)\r\n\r\n  fun:write@@GLIBC_2.2.5\r\n  ...\r\n  src:a.c:12\r\n}\r\n"
        "{\nother\ndrd:Anything\nwhatever\n}\n"
        "{\nleak\nMemcheck:Leak\nmatch-leak-kinds:possible, definite\nobj:*\n}",
        "own.supp");
    ASSERT_EQ(all.size(), 2);
    EXPECT_EQ(all[0].name, "a name {with} spaces");
    EXPECT_EQ(all[0].line, 3);
    EXPECT_EQ(all[0].extra, "write(buf)");
    ASSERT_EQ(all[0].frames.size(), 3);
    EXPECT_EQ(all[0].frames[0].pattern, "write");
    EXPECT_EQ(all[0].frames[2].line, 12);
    EXPECT_EQ(all[1].leak_kinds,
              bit_of(profile::LeakKind::definite) | bit_of(profile::LeakKind::possible));
}

TEST(Suppressions, AFaultHasItsFileAndLine) {
    const std::vector<std::pair<std::string_view, std::string_view>> cases = {
        {"\nleak:main", "own.supp:2: expected \"{\""},
        {"{\n}", "own.supp:2: expected the suppression's name"},
        {"{\nMemcheck:Leak\nfun:main\n}", "own.supp:3: expected a tool and a kind"},
        {"{\nx\nMemcheck:Adr4\nfun:main\n}", "own.supp:3: expected a kind"},
        {"{\nx\nMemcheck:Param\nfun:write\n}", "own.supp:4: expected a function and its argument"},
        {"{\nx\nMemcheck:Leak\nmatch-leak-kinds: lost\nfun:f\n}", "own.supp:4: expected all"},
        {"{\nx\nMemcheck:Cond\nfun:f\nmain\x1b\n}", "own.supp:5: expected fun:"},
        {"{\nx\nMemcheck:Cond\nsrc:a.c:x\n}", "own.supp:4: expected src:FILE"},
        {"{\nx\nMemcheck:Cond\n...\n}", "own.supp:5: expected at least one frame"},
        {"\n{\nx\nMemcheck:Cond\nfun:f\n", "own.supp:2: this suppression has no closing"}};
    for (const auto& [text, start] : cases) {
        EXPECT_THAT(parsing_failure(text), testing::StartsWith(std::string(start)));
        EXPECT_THAT(parsing_failure(text), testing::Not(testing::HasSubstr("\x1b")));
    }
}

TEST(Suppressions, MatchFromTheInnermostFrame) {
    EXPECT_TRUE(suppresses("fun:a\nfun:b", "a b main"));
    EXPECT_FALSE(suppresses("fun:b", "a b main"));
    EXPECT_FALSE(suppresses("fun:a\nfun:b\nfun:*", "a b"));
    EXPECT_TRUE(suppresses("...\nfun:a\n...\nfun:m??n\n...", "a main"));
    EXPECT_TRUE(suppresses("fun:*\nobj:/lib/libx.so*\nsrc:x.c:3\nsrc:/src/*.c", "? ? ? ?"));
    EXPECT_FALSE(suppresses("src:x.c:2", "a b"));
    EXPECT_TRUE(suppresses("fun:parse.isra.0\nfun:(below main)", "parse __libc_start_call_main"));
}

TEST(Suppressions, MatchWithOrWithoutInlining) {
    const std::string stack = "_ZNSt6vectorIiSaIiEE9push_backEOi/_Z4fillv main";
    EXPECT_TRUE(suppresses("fun:_Z4fillv\nfun:main", stack));
    EXPECT_TRUE(suppresses("fun:_ZNSt6vector*\nfun:_Z4fillv", stack));
    EXPECT_TRUE(suppresses("fun:push_back\nfun:_Z4fillv", stack));
    EXPECT_TRUE(suppresses("fun:push_back<int>", stack));
    EXPECT_TRUE(suppresses("fun:operator[]", "_ZNKSt6vectorIiSaIiEEixEm/main"));
    EXPECT_FALSE(suppresses("fun:push_back\nfun:main", stack));
    EXPECT_FALSE(suppresses("fun:fill", stack));
    EXPECT_TRUE(suppresses("fun:UnknownInlinedFun\nfun:_Z4fillv", stack));
    EXPECT_TRUE(suppresses("fun:__libc_write\nfun:write\nfun:main", "write main"));
}

bool fits_slowly(std::span<const SuppressedFrame> frames,
                 std::span<const profile::NamedFrame> stack) {
    if (frames.empty()) return true;
    const bool is_gap = frames[0].kind == SuppressedFrame::Kind::any_number;
    if (is_gap && fits_slowly(frames.subspan(1), stack)) return true;
    if (stack.empty()) return false;
    if ((is_gap || stack[0].is_inlined) && fits_slowly(frames, stack.subspan(1))) return true;
    for (size_t used = 0; used < frames.size() && frames[used].pattern == stack[0].symbol;) {
        if (fits_slowly(frames.subspan(++used), stack.subspan(1))) return true;
    }
    return false;
}

TEST(Suppressions, MatchAsASearchOfEveryWayDoes) {
    std::mt19937 random(1);
    const auto letter = [&] { return std::string(1, static_cast<char>('a' + random() % 3)); };
    int matches = 0;
    for (int round = 0; round < 3000; ++round) {
        std::string words;
        for (uint32_t left = random() % 7; left > 0; --left) {
            words += letter() + (left > 1 && random() % 3 == 0 ? "/" : " ");
        }
        std::vector<SuppressedFrame> frames(1 + random() % 5, {SuppressedFrame::Kind::any_number});
        for (SuppressedFrame& frame : frames) {
            if (random() % 3 != 0) frame = {SuppressedFrame::Kind::function, letter()};
        }
        const std::vector<NamedSpot> spots = spots_of(words);
        profile::NamedStack flat;
        for (const NamedSpot& spot : spots) {
            flat.insert(flat.end(), spot.functions.begin(), spot.functions.end());
        }
        ASSERT_EQ(fits_spots(frames, spots), fits_slowly(frames, flat)) << round;
        matches += fits_slowly(frames, flat) ? 1 : 0;
    }
    EXPECT_GT(matches, 300);
}

}  // namespace
}  // namespace sonde::capture
