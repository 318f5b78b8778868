#include "capture/sampling/event_names.h"

#include <gmock/gmock.h>
#include <linux/perf_event.h>

#include "base/error.h"

namespace sonde::capture {
namespace {

using testing::HasSubstr;

std::string complaint_about(std::string_view list) {
    try {
        parse_events(list);
    } catch (const base::Error& error) {
        return error.what();
    }
    return "";
}

TEST(EventNames, GiveTheKernelsCodes) {
    struct Case {
        const char* name;
        uint32_t type;
        uint64_t config;
    };
    for (const Case& expected :
         std::initializer_list<Case>{{"cycles", PERF_TYPE_HARDWARE, 0},
                                     {"cpu-cycles", PERF_TYPE_HARDWARE, 0},
                                     {"branch-instructions", PERF_TYPE_HARDWARE, 4},
                                     {"branch-misses", PERF_TYPE_HARDWARE, 5},
                                     {"ref-cycles", PERF_TYPE_HARDWARE, 9},
                                     {"faults", PERF_TYPE_SOFTWARE, 2},
                                     {"cs", PERF_TYPE_SOFTWARE, 3},
                                     {"major-faults", PERF_TYPE_SOFTWARE, 6},
                                     {"L1-dcache-loads", PERF_TYPE_HW_CACHE, 0},
                                     {"L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000},
                                     {"l1i-misses", PERF_TYPE_HW_CACHE, 0x10001},
                                     {"llc-store-misses", PERF_TYPE_HW_CACHE, 0x10102},
                                     {"dTLB-prefetches", PERF_TYPE_HW_CACHE, 0x203},
                                     {"branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005},
                                     {"r01c2", PERF_TYPE_RAW, 0x1c2},
                                     {"r0xFFFFFFFFFFFFFFFF", PERF_TYPE_RAW, UINT64_MAX}}) {
        const EventKind event = parse_events(expected.name).at(0);
        EXPECT_EQ(event.name, expected.name);
        EXPECT_EQ(event.type, expected.type) << expected.name;
        EXPECT_EQ(event.config, expected.config) << expected.name;
        EXPECT_EQ(event.unit, "count");
    }
}

TEST(EventNames, TakeListsAndModifiers) {
    const std::vector<EventKind> events = parse_events("task-clock,cycles:u,r1:k,faults:ku");
    std::vector<std::pair<bool, bool>> exclusions;
    exclusions.reserve(events.size());
    for (const EventKind& event : events)
        exclusions.emplace_back(event.excludes_user, event.excludes_kernel);
    EXPECT_EQ(exclusions,
              (decltype(exclusions){{false, false}, {false, true}, {true, false}, {false, false}}));
    EXPECT_EQ(events[0].unit, "ns");
    EXPECT_EQ(events[1].name, "cycles:u");
}

TEST(EventNames, MistakesAreNamed) {
    EXPECT_THAT(complaint_about("cycles,cache-mises:u"), HasSubstr("Did you mean cache-misses"));
    EXPECT_THAT(complaint_about("L1-dcache-lod-misses"), HasSubstr("mean L1-dcache-load-misses"));
    EXPECT_THAT(complaint_about("cycles:x"), HasSubstr("modifier"));
    EXPECT_THAT(complaint_about("cycles:"), HasSubstr("modifier"));
    for (const char* list : {"", "cycles,", ",cycles"})
        EXPECT_THAT(complaint_about(list), HasSubstr("empty name"));
    for (const char* name :
         {"r", "r0x", "rxyz", "r10000000000000000", "iTLB-stores", "LLC-", "cycles-loads", ":u"})
        EXPECT_THAT(complaint_about(name), HasSubstr("no event named")) << name;
}

}  // namespace
}  // namespace sonde::capture
