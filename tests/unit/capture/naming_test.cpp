#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "base/error.h"
#include "capture/naming/heat.h"
#include "capture/naming/jit_names.h"
#include "capture/naming/kernel_names.h"
#include "unit/scratch_folder.h"

namespace sonde::capture {
namespace {

using namespace profile;
using testing::ElementsAre;

class Naming : public testing::Test {
protected:
    void add(auto& namer, std::initializer_list<uint64_t> addresses) {
        for (const uint64_t address : addresses) {
            namer.add({static_cast<FrameId>(names_.size()), &module, address});
            names_.emplace_back();
        }
    }

    // Each frame's latest name.
    const std::vector<std::string>& names() {
        const store::Names taken = book.take();
        for (const Function& function : taken.functions) symbols_.push_back(function.symbol);
        for (size_t i = 0; i < taken.frames.size(); ++i) {
            names_[base::index(taken.frames[i].frame)] =
                symbols_[base::index(taken.lines[i].function)];
        }
        return names_;
    }

    ScratchFolder folder;
    NameBook book;
    Module module{.jit_map = folder / "perf-1.map", .id = ModuleId{0}};

private:
    std::vector<std::string> symbols_;
    std::vector<std::string> names_;
};

TEST_F(Naming, KernelSymbolsAreReadOnlyAsFarAsNeeded) {
    std::string list = "1000 T __first\n1000 T first\n1100 t second.isra.0\n1200 T _etext\n";
    for (int i = 0; i < 20000; ++i) list += fmt::format("{:x} d data\n", 0x2000 + i);
    list += "90100 t later\t[driver]\n90000 t earlier\t[driver]\n";
    KernelNames kernel(book, folder.write("kallsyms", list));
    add(kernel, {0xfff, 0x10ff, 0x1100, 0x1200});
    kernel.read_more();
    EXPECT_FALSE(kernel.has_waiting());
    add(kernel, {0x90010, 0x90110, 0x900000});
    kernel.read_more();
    EXPECT_TRUE(kernel.has_waiting());
    while (kernel.has_waiting()) kernel.read_more();
    EXPECT_THAT(names(), ElementsAre("", "first", "second", "", "earlier", "later", ""));
}

TEST_F(Naming, HiddenKernelSymbolsNameNothing) {
    for (const std::string& path : {folder.write("hidden", "0000 T first\n"), folder / "missing"}) {
        KernelNames kernel(book, path);
        add(kernel, {0x10});
        kernel.read_more();
        EXPECT_FALSE(kernel.has_waiting());
    }
    EXPECT_THAT(names(), ElementsAre("", ""));
}

TEST_F(Naming, AJitsMapMayComeLateGrowAndBeWrittenAnew) {
    JitNames jit(book);
    const auto names_after = [&](const char* text, std::ios::openmode mode) {
        std::ofstream(module.jit_map, mode) << text;
        jit.refresh();
        return names();
    };
    add(jit, {0x100, 0x150, 0x1ff, 0x200});
    jit.refresh();
    EXPECT_THAT(names_after("100 100 old code\nnonsense\n0x140 0x20 ne", std::ios::app),
                ElementsAre("old code", "old code", "old code", ""));
    EXPECT_THAT(names_after("w\n", std::ios::app), ElementsAre("old code", "new", "old code", ""));
    add(jit, {0x160});
    EXPECT_THAT(
        names_after("1f0 20 a name that makes the file longer than it was\n", std::ios::trunc),
        ElementsAre("old code", "new", testing::StartsWith("a name"), testing::StartsWith("a name"),
                    "old code"));
}

TEST(Heat, GoesToTheUsersCallAndToEveryMetric) {
    Heat heat;
    heat.mark_own(FrameId{0});
    // Frame 0 calls 1, which calls 2, which calls 3. Frame 4 allocates little, and keeps it.
    heat.add(
        {.stacks = {{StackId{0}, FrameId{0}},
                    {StackId{1}, FrameId{1}},
                    {StackId{2}, FrameId{2}},
                    {StackId{3}, FrameId{3}},
                    {StackId{0}, FrameId{4}}},
         .heap_sites = {{.stack = StackId{4}}, {.stack = StackId{5}}},
         .heap_rows = {{SiteId{0}, 1000, 1000, 0, 1000000, 1000000}, {SiteId{1}, 1, 0, 0, 8}}});
    std::vector<double> highest(5);
    for (const auto& list : heat.shares()) {
        for (const auto [frame, share] : list) {
            highest[base::index(frame)] = std::max(highest[base::index(frame)], share);
        }
    }
    const auto near = [](double value) { return testing::DoubleNear(value, 0.01); };
    EXPECT_THAT(highest, ElementsAre(near(1), 0, near(0.5), near(1), near(1)));
}

}  // namespace
}  // namespace sonde::capture
