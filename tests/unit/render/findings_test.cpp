#include <gmock/gmock.h>

#include <csignal>
#include <map>

#include "render/check/live_text.h"
#include "render/check/live_xml.h"

namespace sonde::render {
namespace {

using namespace profile;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

const NamedFrame in_malloc{0x4841AB, "/lib/libc.so.6", "malloc", "malloc"};
const NamedFrame in_fill{0x1091FD, "/app", "fill<int>(int*)", "_Z4fillIiEvPi", "/src", "a.cpp", 7};

Finding overrun(uint32_t pid = 10, uint32_t thread = 1) {
    return {.speaker = {pid, pid, thread},
            .number = pid,
            .kind = "invalid-write",
            .xml_kind = "InvalidWrite",
            .suppression_kind = "Addr4",
            .text = "Invalid write of size 4",
            .stack = {in_fill, {0x30, "/app"}},
            .related = {{"Address 0x68 is 0 bytes after a block of size 40 alloc'd", {in_malloc}}}};
}

CheckEnd leaky_end(uint32_t pid = 10) {
    CheckEnd end{.pid = pid, .time = 61'500'000'000, .heap = HeapSummary{{3236, 3}, 6, 3, 3558}};
    end.leaks = {.records = {{99, 3, LeakKind::definite, 32, 3200, 1, {}, {in_malloc}}},
                 .record_count = 3,
                 .kinds = {{{32, 1}, {3200, 1}, {}, {4, 1}}}};
    end.errors = {4, 2, 5, 1, 0, {overrun(pid)}, {{"mine", "own.supp", 2, 5}}};
    end.errors.findings[0].count = 3;
    return end;
}

struct Findings : ::testing::Test {
    std::map<uint32_t, std::string> by_pid;
    std::string text;
    FindingOutput output = [this](uint32_t pid, std::string_view more) {
        by_pid[pid] += more;
        text += more;
    };
};

TEST_F(Findings, ValgrindsTextHasMemchecksLayout) {
    const auto sink = valgrind_text({.version = "1.0"}, false, output);
    sink->start({10, 9, {"./app", "x"}});
    sink->error(overrun(10, 2));
    CheckEnd end = leaky_end();
    end.signal = {{10}, SIGSEGV, SEGV_MAPERR, 0xab, "", {in_fill}};
    end.descriptors = {4, 3, {{3, "", "/dev/null", false, {in_fill}}}};
    sink->end(end);
    EXPECT_THAT(text, HasSubstr("==10== Command: ./app x\n==10== \n==10== Thread 2:\n"));
    std::string bare = text.substr(text.find("==10== Invalid"));
    for (size_t at = 0; at < bare.size(); at = bare.find('\n', at) + 1) {
        ASSERT_EQ(bare.substr(at, 7), "==10== ");
        bare.erase(at, 7);
    }
    EXPECT_EQ(bare, R"(Invalid write of size 4
   at 0x1091FD: fill<int>(int*) (a.cpp:7)
   by 0x30: ??? (in /app)
 Address 0x68 is 0 bytes after a block of size 40 alloc'd
   at 0x4841AB: malloc (in /lib/libc.so.6)


Process terminating with default action of signal 11 (SIGSEGV)
 Access not within mapped region at address 0xAB
   at 0x1091FD: fill<int>(int*) (a.cpp:7)

FILE DESCRIPTORS: 4 open (3 std) at exit.
Open file descriptor 3: /dev/null
   at 0x1091FD: fill<int>(int*) (a.cpp:7)


HEAP SUMMARY:
    in use at exit: 3,236 bytes in 3 blocks
  total heap usage: 6 allocs, 3 frees, 3,558 bytes allocated

3,232 (32 direct, 3,200 indirect) bytes in 1 blocks are definitely lost in loss record 3 of 3
   at 0x4841AB: malloc (in /lib/libc.so.6)

LEAK SUMMARY:
   definitely lost: 32 bytes in 1 blocks
   indirectly lost: 3,200 bytes in 1 blocks
     possibly lost: 0 bytes in 0 blocks
   still reachable: 4 bytes in 1 blocks
        suppressed: 0 bytes in 0 blocks
Reachable blocks (those to which a pointer was found) are not shown.
To see them, rerun with: --leak-check=full --show-leak-kinds=all

For lists of detected and suppressed errors, rerun with: -s
ERROR SUMMARY: 4 errors from 2 contexts (suppressed: 5 from 1)
)");
}

TEST_F(Findings, QuietTextKeepsErrorsListsAndSuppressionsToCopy) {
    const FindingOptions options{.is_quiet = true,
                                 .lists_errors = true,
                                 .generates_suppressions = true,
                                 .path_cuts = {"/s"}};
    const auto sink = valgrind_text(options, false, output);
    sink->start({10});
    sink->error(overrun());
    CheckEnd end = leaky_end();
    end.leaks->records[0].change = {-8, 0, 1};
    sink->end(end);
    EXPECT_THAT(text, StartsWith("==10== Invalid write"));
    EXPECT_THAT(text, Not(HasSubstr("HEAP SUMMARY")));
    for (const char* part :
         {"(rc/a.cpp:7)", "\n   Memcheck:Addr4\n   fun:_Z4fillIiEvPi\n   obj:/app\n}\n==10== ",
          "\n   match-leak-kinds: definite\n   fun:malloc\n}\n",
          "3,232 (-8) (32 (-8) direct, 3,200 (+0) indirect) bytes in 1 (+1) blocks",
          "==10== 3 errors in context 1 of 2:\n",
          "--10-- used_suppression:      5 mine own.supp:2\n"}) {
        EXPECT_THAT(text, HasSubstr(part));
    }
}

TEST_F(Findings, SondesTextHasPrefixesOnceAnotherProcessSpeaksAndOneSummary) {
    const auto read_line = [](const NamedFrame&) { return "\ttable[i] = 0; // \x1b[2J"; };
    const auto sink = sonde_text({}, false, read_line, output);
    for (const uint32_t pid : {10, 11, 12}) sink->start({pid, 0, {"./app"}});
    sink->end({.pid = 12});
    sink->error(overrun());
    EXPECT_THAT(text, StartsWith("Invalid write of size 4\n   at fill<int> (a.cpp:7)\n"
                                 "        7 | table[i] = 0; // \\x1b[2J\n   by 0x30 (in app)\n"));
    sink->error(overrun(11));
    sink->end(leaky_end(11));
    sink->end(leaky_end(10));
    sink->finish();
    EXPECT_THAT(by_pid[11], StartsWith("==11== Command: ./app\n==11== Invalid write"));
    EXPECT_THAT(by_pid[10], HasSubstr("==10== 3,232 (32 direct"));
    EXPECT_FALSE(by_pid.contains(12));
    EXPECT_THAT(text, HasSubstr("\n   definitely lost: 64 bytes in 2 blocks\n"));
    EXPECT_THAT(text, HasSubstr("\nThe heap was not seen in 1 of the processes"));
    EXPECT_THAT(text,
                EndsWith("\nERROR SUMMARY: 8 errors from 4 contexts (suppressed: 10 from 2)\n"));
}

TEST_F(Findings, SondesTextFoldsLibraryCodeAndRecursionAndHintsAtOrigins) {
    Finding finding = overrun();
    finding.kind = "uninitialised";
    finding.stack.clear();
    for (uint32_t line = 1; line <= 9; ++line) {
        finding.stack.push_back({1, "/app", "sort", "", "/usr/include/c++", "algo.h", line});
    }
    finding.stack.insert(finding.stack.end(), 3, in_fill);
    const auto sink = sonde_text({}, false, nullptr, output);
    sink->start({10});
    sink->error(finding);
    sink->end({.pid = 10, .errors = {.findings = {finding}}});
    sink->finish();
    EXPECT_THAT(text, HasSubstr("(algo.h:2)\n      ... 5 more calls\n   by sort (algo.h:8)\n"));
    EXPECT_THAT(text, HasSubstr("   by fill<int> (a.cpp:7), 3 times\n"));
    EXPECT_THAT(text, HasSubstr("Use --track-origins=yes"));
}

TEST_F(Findings, AFailedScanIsNotCalledAnUnseenHeap) {
    const auto sink = sonde_text({}, false, nullptr, output);
    sink->start({10});
    sink->end({.pid = 10, .why_not_scanned = "it was killed"});
    sink->finish();
    EXPECT_THAT(text, StartsWith("There was no search for leaks: it was killed.\n"));
    EXPECT_THAT(text, Not(HasSubstr("not seen")));
}

TEST_F(Findings, XmlIsOneDocumentWithEscapedTextAndFinalCounts) {
    const auto sink = valgrind_xml({.generates_suppressions = true}, {{"sonde"}}, output);
    sink->start({10, 9, {"./app", "<&>"}});
    sink->start({11, 10, {"./app"}, true});
    Finding finding = overrun();
    finding.stack[1].object = "/a]]>b";
    sink->error(finding);
    EXPECT_THAT(text, EndsWith("</error>\n\n"));
    sink->end(leaky_end());
    sink->end({.pid = 11});
    sink->finish();
    for (const char* part :
         {"<protocolversion>4</protocolversion>", "<arg>&lt;&amp;&gt;</arg>",
          "<fn>fill&lt;int&gt;(int*)</fn>\n      <dir>/src</dir>\n      <file>a.cpp</file>",
          "obj:/a]]]]><![CDATA[>b", "<time>00:00:01:01.500 </time>", "<leakedbytes>3232<",
          "<count>3</count>\n    <unique>0xa</unique>",
          "<count>5</count>\n    <name>mine</name>"}) {
        EXPECT_THAT(text, HasSubstr(part));
    }
    EXPECT_EQ(text.rfind("<?xml"), 0);
    EXPECT_EQ(text.find("</valgrindoutput>"), text.size() - sizeof("</valgrindoutput>\n"));
}

TEST_F(Findings, XmlForEachProcessGoesOnAfterAnExecAndIsClosedAtTheEnd) {
    const auto sink = valgrind_xml({}, {.is_per_process = true}, output);
    for (const uint32_t pid : {10, 11, 11}) sink->start({pid});
    sink->end({.pid = 10});
    sink->finish();
    for (const uint32_t pid : {10, 11}) {
        EXPECT_EQ(by_pid[pid].rfind("<?xml"), 0);
        EXPECT_THAT(by_pid[pid], HasSubstr("<state>FINISHED</state>"));
        EXPECT_THAT(by_pid[pid], EndsWith("</suppcounts>\n\n</valgrindoutput>\n\n"));
    }
}

}  // namespace
}  // namespace sonde::render
