#include "render/views.h"

#include <gtest/gtest.h>

#include <sstream>

#include "render/export/csv.h"
#include "render/export/flame.h"
#include "render/export/folded.h"
#include "render/export/massif.h"
#include "render/json.h"
#include "render/listing_views.h"
#include "render/view_json.h"
#include "unit/analysis/profile_builder.h"

namespace sonde::render {
namespace {

using analysis::Selection;
using testing::in_library;
using testing::ProfileBuilder;

const ViewOptions plain{.files = {"app.sonde"}};

std::string exported(decltype(write_folded) write, const profile::Profile& profile) {
    std::string text;
    const Selection selection(profile);
    write(selection, plain, [&](std::string_view piece) { text += piece; });
    return text;
}

std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

std::string from(const std::string& text, std::string_view start) {
    return text.substr(std::min(text.find(start), text.size()));
}

profile::Profile crowded_profile() {
    ProfileBuilder builder;
    const std::string awkward = "\x1b[2J\xff\n漢" + std::string(500, 'x');
    builder.profile.run.command = {awkward, awkward};
    for (uint32_t i = 0; i < 40; ++i) {
        const std::string name = awkward + std::to_string(i);
        const testing::Calls calls = {{name, i + 1, "/src/" + name}, in_library(name)};
        if (i >= 30) builder.start_process(200 + i, name);
        builder.sample(calls, 1000);
        builder.release(builder.allocate(calls, 1000), 10, 1);
        builder.profile.warnings.push_back({"id", name, name});
        builder.map_pages(calls, 4096);
        builder.mark(name);
        builder.profile.memory_splits.push_back({1, builder.process, 9, 9, 9, 9, 9, 9, 99});
        builder.profile.processes[builder.process].unknown_frees = 1;
        builder.profile.processes[builder.process].why_not_scanned = name;
        if (i < 30 || i % 2 == 0) continue;
        const profile::RootId root = builder.profile.roots.add({.name = name, .module = name});
        std::vector<profile::LeakRow> rows;
        for (uint8_t kind = 0; kind < 4; ++kind) {
            const profile::SiteId site = builder.allocate(calls, 1000);
            rows.push_back({site, profile::LeakKind{kind}, 1, 1000, root, profile::SiteId{}});
        }
        builder.scan(rows);
    }
    builder.profile.run.is_attached = true;
    return builder.profile;
}

TEST(Summary, FitsAScreenWhateverItHolds) {
    const profile::Profile profile = crowded_profile();
    for (const size_t width : {60, 80, 120}) {
        for (const char* metric : {"", "allocated"}) {
            const auto lines =
                lines_of(summary_view(Selection(profile), {.terminal = {width},
                                                           .files = {"a.sonde"},
                                                           .metric = metric,
                                                           .suggest_commands = true}));
            EXPECT_LE(lines.size(), summary_height);
            for (const std::string& line : lines) {
                EXPECT_LE(columns(line), width) << line;
                EXPECT_EQ(printable(line), line);
            }
        }
    }
}

TEST(MemoryViews, FitTheWidthAndStayText) {
    const profile::Profile profile = crowded_profile();
    for (const size_t width : {60, 80, 120}) {
        for (const auto view :
             {heap_view, timeline_view, sizes_view, lifetimes_view, growth_view, leaks_view}) {
            for (const std::string& line : lines_of(view(Selection(profile), {{width}, {"a"}}))) {
                EXPECT_LE(columns(line), width) << line;
                EXPECT_EQ(printable(line), line);
            }
        }
    }
}

TEST(MemoryViews, ShowAHeapThatWasNeverUsed) {
    ProfileBuilder builder;
    builder.profile.processes[builder.process].heap_seen = true;
    for (const auto view :
         {heap_view, timeline_view, sizes_view, lifetimes_view, growth_view, leaks_view}) {
        EXPECT_NE(from(view(Selection(builder.profile), plain), ": 0"), "");
    }
}

TEST(Summary, DropsANameRatherThanCutAPlace) {
    ProfileBuilder builder;
    builder.sample({{"parse_the_whole_request", 41, "/src/access_log.cpp"},
                    in_library("a_long_function_of_the_library")},
                   1);
    const std::string text = summary_view(Selection(builder.profile), {{70}, {"a"}});
    EXPECT_TRUE(lines_of(from(text, "reached from")).at(1).ends_with("  access_log.cpp:41"))
        << text;
}

TEST(Massif, CountsChildrenAndMergesSmallOnes) {
    ProfileBuilder builder;
    builder.allocate({{"main", 5}, {"{lambda#1}", 2}}, 990);
    builder.allocate({{"main", 6}, {"{lambda#1}", 2}}, 6);
    builder.allocate({{"main", 7}}, 4);
    std::string text;
    write_massif(Selection(builder.profile), {}, [&](std::string_view piece) { text += piece; });
    EXPECT_EQ(from(text, "heap_tree=peak"), R"(heap_tree=peak
n2: 1000 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 n2: 996 0x1: {lambda_1} (app.c:2)
  n0: 990 0x0: main (app.c:5)
  n0: 6 in 1 place, below massif's threshold (1.00%)
 n0: 4 in 1 place, below massif's threshold (1.00%)
)");
}

TEST(Json, ListsKeepAMetricsFractions) {
    ProfileBuilder builder;
    builder.profile.metrics.add({"weight", "count", 2});
    builder.sample({"main"}, 125);
    const Selection selection(builder.profile);
    const ViewOptions options{.metric = "weight"};

    for (const auto view : {lines_json, asm_json, heap_json}) {
        const std::string json = view(selection, options);
        EXPECT_NE(json.find(R"("total": 1.25)"), json.npos) << json;
        EXPECT_EQ(json.find("125"), json.npos) << json;
    }
}

TEST(Csv, HoldsNoFormulas) {
    EXPECT_EQ(csv_text("f<a, \"b\">"), "\"f<a, \"\"b\"\">\"");
    for (const std::string text : {"=1+1", "+1", "-1", "@f", " =1"}) {
        EXPECT_EQ(csv_text(text), "\"'" + text + '"');
    }
    EXPECT_EQ(csv_text("\t=1\n"), "\"\\x09=1\\x0a\"");
}

TEST(Summary, NamesTheUsersLineUnderALibrary) {
    ProfileBuilder builder;
    builder.sample({"main", {"copy(int)", 12}, in_library("memcpy")}, 3'000'000);
    builder.sample({{"main", 30}}, 1'000'000);
    builder.allocate({"main", {"load()", 7}, in_library("strdup")}, 2000);
    EXPECT_EQ(from(summary_view(Selection(builder.profile), plain), "CPU time"),
              R"(CPU time: 4.00 ms in 2 samples
   self   total  function  hottest line  reached from
  75.0%   75.0%  memcpy    libc.so.6     copy app.c:12
  25.0%  100.0%  main      app.c:30

Your lines, with the library calls that they make
  75.0%  3.00 ms  copy  app.c:12  via memcpy
  25.0%  1.00 ms  main  app.c:30

Heap at its peak: 2.00 kB after 1 ns
  100.0%  2.00 kB  load  app.c:7  via strdup

Allocations: 1
  100.0%  1  load  app.c:7  via strdup

Not freed by the end: 2.00 kB
  100.0%  2.00 kB  load  app.c:7  via strdup

Heaviest stack by cpu, from the outermost call
  100.0%  main    app.c:1
   75.0%  copy    app.c:12
   75.0%  memcpy  libc.so.6
)");
}

TEST(Views, ShowWarningsWithoutAnyMetric) {
    ProfileBuilder builder;
    builder.profile.warnings.push_back({"heap-not-visible", "app is static.", "Link it again."});
    const Selection selection(builder.profile);
    for (const auto view : {summary_view, flat_view, tree_view, inverted_view}) {
        EXPECT_NE(
            from(view(selection, plain), "warning: app is static.\n         Link it again.\n"), "");
    }
    EXPECT_NE(from(json_report(selection, selection.costs("")), R"("metric": null)"), "");
}

TEST(TreeView, IndentsAtForksAndFoldsRecursion) {
    ProfileBuilder builder;
    builder.sample({"main", "run", "walk", "walk", "walk", "visit"}, 60);
    builder.sample({"main", "run", "print"}, 40);
    EXPECT_EQ(from(tree_view(Selection(builder.profile), plain), "  100.0%"),
              R"(  100.0%  100 ns         + main                        app.c:1
  100.0%  100 ns           run                         app.c:1
   60.0%   60 ns           + walk (recursive)          app.c:1
   60.0%   60 ns  60.0%    | visit                     app.c:1
   40.0%   40 ns  40.0%    + print                     app.c:1
)");
}

TEST(TreeView, FoldsCycles) {
    ProfileBuilder builder;
    builder.sample({"main", "a", "b", "a", "b", "a", "b", "a", "b", "leaf"}, 1);
    const auto lines = lines_of(from(tree_view(Selection(builder.profile), plain), "+ main"));
    ASSERT_EQ(lines.size(), 5U);
    EXPECT_TRUE(lines[3].ends_with("(those 2 calls, 3 more times)"));
}

TEST(Views, FoldAHundredThousandFrames) {
    ProfileBuilder builder;
    testing::Calls calls;
    for (int i = 0; i < 100'000; ++i) calls.emplace_back("f" + std::to_string(i % 50));
    builder.sample(calls, 3);
    const Selection selection(builder.profile);
    EXPECT_NE(from(tree_view(selection, plain), "(99,920 more frames)"), "");
    EXPECT_NE(from(inverted_view(selection, plain), "and further callers"), "");
    EXPECT_TRUE(exported(write_folded, builder.profile).ends_with(";f48;f49 3\n"));
    EXPECT_LT(lines_of(exported(write_flame, builder.profile)).size(), 1000U);
}

TEST(TreeView, KeepsNamesInSightUnderManyForks) {
    ProfileBuilder builder;
    testing::Calls calls;
    for (int i = 0; i < 80; ++i) {
        calls.emplace_back("level" + std::to_string(i));
        calls.emplace_back("leaf");
        builder.sample(calls, 1);
        calls.pop_back();
    }
    EXPECT_NE(from(tree_view(Selection(builder.profile), plain), "+ level79 "), "");
}

TEST(Folded, KeepsOneStackOnOneLine) {
    ProfileBuilder builder;
    builder.sample({"main", "sum<[u8; 4]>\n"}, 5);
    builder.sample({{"main", 2}}, 1);
    builder.sample({{"main", 3}}, 1);
    EXPECT_EQ(exported(write_folded, builder.profile), "main 2\nmain;sum<[u8: 4]>\\x0a 5\n");
}

}  // namespace
}  // namespace sonde::render
