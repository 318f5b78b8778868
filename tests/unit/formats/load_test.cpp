#include "formats/load.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "formats/heap_stacks.h"
#include "formats/lsan_suppressions.h"
#include "formats/merge.h"
#include "profile/validate.h"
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
          "sonde_allocated", "sonde_request", "_RNvCs691rhTbG0Ee_7___rustc18___rdl_alloc_zeroed"}) {
        EXPECT_TRUE(is_allocator(symbol)) << symbol;
    }
    for (const char* symbol : {"strdup", "xmalloc", "_ZN4NodenwEm", "my_alloc", "__rust_dealloc"}) {
        EXPECT_FALSE(is_allocator(symbol)) << symbol;
    }
}

// Functions are named by their first letter: "N" is named, "p" is passed.
Roles roles_of(const profile::Profile& profile) {
    Roles roles;
    for (const profile::Function& function : profile.functions) {
        const char first = function.symbol.front();
        roles.add(first == 'N' ? Role::named : first == 'p' ? Role::passed : Role::other);
    }
    return roles;
}

TEST(HeapStacks, EndAtTheCallerOfNamedWrappers) {
    const auto cut = [](const testing::Calls& calls) {
        ProfileBuilder builder;
        const auto site = builder.allocate(calls, 8);
        trim_heap_stacks(builder.profile, roles_of(builder.profile));
        return names_of(builder.profile, builder.profile.heap_sites[site].stack);
    };
    EXPECT_EQ(cut({"main", "N1", "p1", "N2", "p2"}), Names{"main"});
    EXPECT_EQ(cut({"main", "p1", inlined("N1"), inlined("p2")}), (Names{"main", "p1"}));
    EXPECT_EQ(cut({"main", "N1", "f", "N2"}), (Names{"main", "N1", "f"}));
    EXPECT_EQ(cut({"main", "N1", inlined("f")}), (Names{"main", "N1", "f"}));
    EXPECT_EQ(cut({"main", "p1"}), (Names{"main", "p1"}));
}

TEST(HeapStacks, IgnoredSitesLoseEveryRow) {
    ProfileBuilder builder;
    const auto ignored = builder.allocate({"main", "N1", "p1"}, 16, 2);
    const auto kept = builder.allocate({"main", "N1", "f"}, 8);
    builder.release(ignored, 8);
    builder.scan({{ignored, profile::LeakKind::definite, 1, 8},
                  {kept, profile::LeakKind::indirect, 1, 8, {}, ignored}});
    profile::Profile& profile = builder.profile;
    ignore_heap_sites(profile, roles_of(profile));
    EXPECT_EQ(profile::find_fault(profile), std::nullopt);
    ASSERT_EQ(profile.heap_rows.size(), 1U);
    EXPECT_EQ(profile.heap_rows[0].site, kept);
    EXPECT_TRUE(profile.lifetime_rows.empty());
    EXPECT_EQ(profile.leak_rows,
              (std::vector<profile::LeakRow>{{kept, profile::LeakKind::indirect, 1, 8}}));
}

TEST(LsanSuppressions, AreOnePatternALine) {
    EXPECT_EQ(parse_lsan_suppressions("# why\n\n  leak:a b \r\nleak:*c#1*", "s"),
              (Names{"a b", "*c#1*"}));
    for (const char* line : {"race:f", "leak:", "f", "{"}) {
        try {
            parse_lsan_suppressions(std::string("leak:f\n\n") + line, "known.supp");
            ADD_FAILURE() << line;
        } catch (const base::Error& error) {
            EXPECT_TRUE(std::string(error.what()).starts_with("known.supp:3: expected leak:"));
        }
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
    for (const char* bytes : {"These are not a profile.\n", ""}) {
        Input input = Input::from_bytes(bytes, "notes.txt");
        Binaries binaries;
        EXPECT_THROW(parse(input, binaries), base::Error);
    }
}

TEST(Merge, UnitesTheSameFunctionsOnly) {
    ProfileBuilder first;
    first.sample({"main", {"helper", 1, "/src/a.c"}}, 1);
    first.allocate({"main"}, 8);
    ProfileBuilder second;
    second.allocate({"main", "other"}, 16);
    second.sample({"main", {"helper", 1, "/src/b.c"}}, 2);
    second.profile.complete = false;
    Sum both(first.profile);
    both.add(second.profile);
    const profile::Profile& sum = both.profile();

    EXPECT_EQ(sum.functions.size(), 4U);
    EXPECT_EQ(sum.metrics.size(), 1U);
    EXPECT_FALSE(sum.complete);
    EXPECT_EQ(names_of(sum, sum.samples.at(1).stack), (Names{"main", "helper"}));
    const profile::HeapSite& site = sum.heap_sites[sum.heap_rows.at(1).site];
    EXPECT_EQ(names_of(sum, site.stack), (Names{"main", "other"}));
    EXPECT_EQ(sum.threads[site.thread].process, profile::ProcessId{1});
    EXPECT_EQ(sum.heap_steps.at(1).process, profile::ProcessId{1});
}

TEST(Merge, CarriesScansAndSplits) {
    ProfileBuilder builder;
    const auto holder = builder.allocate({"main"}, 8);
    const auto root = builder.profile.roots.add({.name = "cache"});
    builder.scan({{builder.allocate({"f"}, 8), profile::LeakKind::reachable, 1, 8, root, holder}});
    builder.profile.memory_splits.push_back({.time = 1, .stacks = 4096});
    profile::Profile other = builder.profile;
    other.run.tracks_pages = other.run.is_attached = true;
    other.run.heap_sample = 512;
    Sum both(builder.profile);
    both.add(other);
    const profile::Profile& sum = both.profile();

    EXPECT_EQ(profile::find_fault(sum), std::nullopt);
    EXPECT_TRUE(sum.run.tracks_pages && sum.run.is_attached && sum.run.heap_sample == 512);
    EXPECT_EQ(sum.roots.size(), 1U);
    EXPECT_EQ(sum.leak_rows.at(1).site, profile::SiteId{3});
    EXPECT_EQ(sum.leak_rows.at(1).holder, profile::SiteId{2});
    EXPECT_EQ(sum.leak_scans.at(1).process, profile::ProcessId{1});
    EXPECT_EQ(sum.memory_splits.at(1).time, 3);
}

TEST(Merge, RefusesUnlikeUnits) {
    ProfileBuilder builder;
    builder.sample({"main"}, 1);
    profile::Profile other = builder.profile;
    other.metrics.front().unit = "cycles";
    EXPECT_THROW(Sum(builder.profile).add(other), base::Error);
}

}  // namespace
}  // namespace sonde::formats
