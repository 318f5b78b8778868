#include "render/text.h"

#include <gtest/gtest.h>

namespace sonde::render {
namespace {

TEST(Text, PrintableKeepsUnicodeAndEscapesTheRest) {
    EXPECT_EQ(printable("ünï 漢"), "ünï 漢");
    EXPECT_EQ(printable("a\x1b[2J\n"), R"(a\x1b[2J\x0a)");
    EXPECT_EQ(printable("\xff\xc0\x80\xc2\x9b\xed\xa0\x80\xe6\xbc"),
              R"(\xff\xc0\x80\xc2\x9b\xed\xa0\x80\xe6\xbc)");
}

TEST(Text, NamesStayText) {
    EXPECT_EQ(json_string("a\"\\\n"), R"("a\"\\\\x0a")");
    EXPECT_EQ(xml_text("</g>&\""), "&lt;/g&gt;&amp;&quot;");
}

TEST(Text, ElidesAndWrapsByColumns) {
    EXPECT_EQ(elide("abcdefghijklmnop", 12), "abcd..klmnop");
    for (size_t width = 0; width < 12; ++width) {
        const std::string text = elide("漢字漢字ü漢字", width);
        EXPECT_LE(columns(text), width);
        EXPECT_EQ(printable(text), text);
    }
    EXPECT_EQ(wrap("one two abcdefghij", 7),
              (std::vector<std::string>{"one two", "abcdefg", "hij"}));
}

TEST(Text, Numbers) {
    EXPECT_EQ(format_exact(-5, 2), "-0.05");
    EXPECT_EQ(format_exact(1234, 2), "12.34");
    EXPECT_EQ(format_value(4100, {.unit = "bytes"}), "4.10 kB");
    EXPECT_EQ(format_share(1, 100'000), "<0.1%");
    EXPECT_EQ(format_share(0, 0), "0.0%");
}

TEST(Text, CommandsCanBePasted) {
    EXPECT_EQ(format_command({"sh", "-c", "echo it's", ""}), R"(sh -c 'echo it'\''s' '')");
}

}  // namespace
}  // namespace sonde::render
