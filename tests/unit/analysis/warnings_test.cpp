#include "analysis/warnings.h"

#include <gtest/gtest.h>

#include "analysis/own_code.h"
#include "unit/analysis/profile_builder.h"

namespace sonde::analysis {
namespace {

using profile::SymbolLevel;
using testing::in_library;

class Warnings : public ::testing::Test, protected testing::ProfileBuilder {
protected:
    std::string found() const {
        std::string text;
        for (const auto& warning : warnings(Selection(profile))) {
            EXPECT_FALSE(warning.remedy.empty());
            text += warning.id + ": " + warning.text;
        }
        return text;
    }
};

TEST_F(Warnings, CutStacksOverOnePercent) {
    module("[truncated]").kind = profile::ModuleKind::truncated;
    const testing::Calls cut = {in_library("[truncated]", "[truncated]"), "deep", "deeper"};
    sample({"main"}, 995);
    sample(cut, 5);
    EXPECT_EQ(found(), "");
    allocate(cut, 8);
    EXPECT_TRUE(found().starts_with("truncated-stacks: the stacks of 100% of the allocations"));
}

TEST_F(Warnings, FewSamplesOnlyWhereTheCpuWasSampled) {
    EXPECT_EQ(found(), "");
    profile.run.sampler = "perf";
    sample({"main"}, 1, 99);
    EXPECT_TRUE(found().starts_with("few-samples: with only 99 CPU samples"));
    sample({"main"}, 1);
    EXPECT_EQ(found(), "");
}

TEST_F(Warnings, OwnCodeWithoutLinesAnswersForItsLibraryCalls) {
    sample({"main", in_library("memcpy")}, 10);
    EXPECT_EQ(found(), "");
    module("/src/app").symbols = SymbolLevel::functions;
    module("/src/app").problem = "its debug file is damaged";
    EXPECT_EQ(found(),
              "missing-symbols: app lacks line information (its debug file is damaged), "
              "which affects 100% of the CPU time.");
}

TEST_F(Warnings, AStrippedLibraryMustHoldARealShare) {
    module("/usr/lib/libc.so.6").symbols = SymbolLevel::exported;
    sample({"main", in_library("qsort")}, 90, 90);
    sample({"main", in_library("libc.so.6+0x10")}, 10, 10);
    EXPECT_EQ(found(), "");
    sample({"main", in_library("libc.so.6+0x10")}, 100, 100);
    EXPECT_EQ(
        found(),
        "missing-symbols: libc.so.6 lacks function names, which affects 55% of the CPU time.");
}

TEST_F(Warnings, ResidentMemoryFarAboveTheHeap) {
    allocate({"main"}, 250'000);
    profile.usage.push_back({0, process, 10'000'000});
    EXPECT_EQ(found(), "");
    profile.usage.push_back({1, process, 72'000'000});
    EXPECT_EQ(
        found(),
        "unexplained-memory: the heap (250 kB) explains little of the resident memory (72.0 MB).");
}

TEST_F(Warnings, ResidentMemoryFitsTheKindOfRecording) {
    allocate({"main"}, 250'000);
    profile.usage = {{0, process, 100'000'000}, {1, process, 110'000'000}};
    EXPECT_TRUE(warnings(Selection(profile)).at(0).remedy.ends_with("record again with --pages."));
    profile.run.is_attached = true;
    EXPECT_EQ(found(), "");
    profile.usage.push_back({1, process, 200'000'000});
    profile.run.heap_sample = 4096;
    EXPECT_EQ(found(),
              "unexplained-memory: the heap (an estimated 250 kB) explains little of the resident "
              "memory gained since the attach (100 MB).");
    map_pages({"main"}, 4096);
    EXPECT_TRUE(warnings(Selection(profile)).at(0).remedy.starts_with("Nor do the mapped pages"));
    map_pages({"main"}, 100'000'000);
    EXPECT_EQ(found(), "");
}

TEST_F(Warnings, LabelsAreNoCutStacksAndNobodysCode) {
    module("[truncated]").kind = profile::ModuleKind::truncated;
    module("[kernel]") = {.path = "[kernel]", .kind = profile::ModuleKind::kernel};
    module("app") = {.path = "app", .kind = profile::ModuleKind::label};
    sample({in_library("[kernel]", "[kernel]")}, 500, 500);
    sample({in_library("app", "app")}, 500, 500);
    EXPECT_EQ(found(), "");
    for (const bool is_own : own_functions(profile)) EXPECT_FALSE(is_own);
}

TEST_F(Warnings, AForkedChildInheritsItsParentsHeap) {
    allocate({"main"}, 500'000'000);
    profile.usage.push_back({0, process, 600'000'000});
    const profile::ProcessId parent = process;
    start_process(101, "child");
    profile.processes[process].parent = parent;
    allocate({"main"}, 8);
    profile.usage.push_back({1, process, 600'000'000});
    EXPECT_EQ(found(), "");
}

}  // namespace
}  // namespace sonde::analysis
