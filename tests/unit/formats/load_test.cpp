#include "formats/load.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "formats/heap_stacks.h"
#include "formats/merge.h"
#include "unit/analysis/profile_builder.h"

namespace sonde::formats {
namespace {

using testing::inlined;
using testing::names_of;
using testing::ProfileBuilder;
using Names = std::vector<std::string>;

Names trimmed(const testing::Calls& calls) {
    ProfileBuilder builder;
    const auto site = builder.allocate(calls, 8);
    builder.sample(calls, 1);
    trim_heap_stacks(builder.profile);
    EXPECT_EQ(names_of(builder.profile, builder.profile.samples[0].stack).size(), calls.size());
    return names_of(builder.profile, builder.profile.heap_sites[site].stack);
}

TEST(HeapStacks, EndAtTheAllocatorsCaller) {
    EXPECT_EQ(trimmed({"main", "_ZnamRKSt9nothrow_t", "_Znam", "_Znwm"}), Names{"main"});
    EXPECT_EQ(trimmed({"main", inlined("f"), inlined("_Znwm")}), (Names{"main", "f"}));
    EXPECT_EQ(trimmed({"main", inlined("_Znam"), "_Znwm"}), Names{"main"});
    EXPECT_EQ(trimmed({"main", "__rdl_alloc", inlined("System::alloc")}), Names{"main"});
    EXPECT_EQ(trimmed({"main", "_Znwm", "on_failure"}), (Names{"main", "_Znwm", "on_failure"}));
    EXPECT_EQ(trimmed({"_Znwm"}), Names{"_Znwm"});
}

TEST(HeapStacks, KnowMallocsKin) {
    for (const char* symbol :
         {"_ZnwmSt11align_val_t", "operator new []", "reallocarray", "__rust_realloc",
          "_RNvCs691rhTbG0Ee_7___rustc18___rdl_alloc_zeroed"}) {
        EXPECT_TRUE(is_allocator(symbol)) << symbol;
    }
    for (const char* symbol : {"strdup", "xmalloc", "_ZN4NodenwEm", "my_alloc", "__rust_dealloc"}) {
        EXPECT_FALSE(is_allocator(symbol)) << symbol;
    }
}

TEST(Load, NamesBareFrames) {
    using profile::ModuleKind;
    profile::Profile profile;
    profile::StackId stack{};
    for (const auto kind :
         {ModuleKind::truncated, ModuleKind::file, ModuleKind::anonymous, ModuleKind::kernel}) {
        const auto module = profile.modules.add({.path = "/lib/libx.so", .kind = kind});
        stack = profile.stacks.add({stack, profile.frames.add({module, 0x1a40})});
    }
    name_frames(profile);
    EXPECT_EQ(names_of(profile, stack),
              (Names{"[truncated]", "libx.so+0x1a40", "[unknown]", "[kernel]"}));
}

TEST(Load, Demangles) {
    ProfileBuilder builder;
    builder.sample({"_ZN2ns4workEi"}, 1);
    demangle_names(builder.profile);
    EXPECT_EQ(builder.profile.functions.front().name, "ns::work(int)");
}

TEST(Load, RefusesOtherFiles) {
    EXPECT_THROW(parse("These are not a profile.\n", "notes.txt"), base::Error);
    EXPECT_THROW(parse("", "empty"), base::Error);
}

TEST(Merge, UnitesTheSameFunctionsOnly) {
    ProfileBuilder first;
    first.sample({"main", {"helper", 1, "/src/a.c"}}, 1);
    first.allocate({"main"}, 8);
    ProfileBuilder second;
    second.allocate({"main", "other"}, 16);
    second.sample({"main", {"helper", 1, "/src/b.c"}}, 2);
    second.profile.complete = false;
    profile::Profile& sum = first.profile;
    merge(sum, second.profile);

    EXPECT_EQ(sum.functions.size(), 4U);
    EXPECT_EQ(sum.metrics.size(), 1U);
    EXPECT_FALSE(sum.complete);
    EXPECT_EQ(names_of(sum, sum.samples.at(1).stack), (Names{"main", "helper"}));
    const profile::HeapSite& site = sum.heap_sites[sum.heap_rows.at(1).site];
    EXPECT_EQ(names_of(sum, site.stack), (Names{"main", "other"}));
    EXPECT_EQ(sum.threads[site.thread].process, profile::ProcessId{1});
    EXPECT_EQ(sum.heap_steps.at(1).process, profile::ProcessId{1});
}

TEST(Merge, RefusesUnlikeUnits) {
    ProfileBuilder builder;
    builder.sample({"main"}, 1);
    profile::Profile other = builder.profile;
    other.metrics.front().unit = "cycles";
    EXPECT_THROW(merge(builder.profile, other), base::Error);
}

}  // namespace
}  // namespace sonde::formats
