// What the recorder makes of the translator's messages, nodes and counters.
#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "base/error.h"
#include "capture/counting/cache_geometry.h"
#include "unit/capture/fake_translator.h"

namespace sonde::capture {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using wire::Counted;
using wire::MessageKind;
using Meaning = wire::CounterMeaning::Kind;
using Sums = std::map<uint64_t, int64_t>;

constexpr uint64_t generated = 0x7000'0000;  // Code in no file.

// By address.
Sums executions_in(const profile::Profile& profile) {
    Sums sums;
    for (const profile::Execution& row : profile.executions) {
        const profile::CodeRun& run = profile.code_runs[row.run];
        for (uint32_t i = 0; i < run.instruction_count; ++i) sums[run.offset + 2 * i] += row.count;
    }
    return sums;
}

int64_t total_in(const profile::Profile& profile, std::string_view metric) {
    int64_t total = 0;
    for (const profile::Sample& row : profile.samples) {
        if (profile.metrics[row.metric].name == metric) total += row.value;
    }
    return total;
}

std::vector<std::string> warnings_in(const profile::Profile& profile) {
    std::vector<std::string> ids;
    for (const profile::Warning& warning : profile.warnings) ids.push_back(warning.id);
    return ids;
}

// Instructions, by the entries of functions.
struct FunctionCosts {
    Sums self;
    Sums total;

    void add(const std::vector<uint64_t>& stack, int64_t value, bool is_own = true) {
        if (is_own) self[stack.back()] += value;
        for (const uint64_t function : std::set(stack.begin(), stack.end()))
            total[function] += value;
    }
};

FunctionCosts costs_in(const profile::Profile& profile, const std::vector<uint64_t>& entries) {
    const auto function_of = [&](profile::FrameId frame) {
        const uint64_t address = FakeTranslator::code_start + profile.frames[frame].offset;
        return std::ranges::upper_bound(entries, address)[-1];
    };
    FunctionCosts costs;
    for (const profile::Sample& row : profile.samples) {
        if (profile.metrics[row.metric].name != "instructions") continue;
        std::vector<uint64_t> stack;
        bool is_kept = true;
        for (auto id = row.stack; id != profile::StackId::empty; id = profile.stacks[id].caller) {
            const profile::FrameId frame = profile.stacks[id].frame;
            if (profile.modules[profile.frames[frame].module].path == profile::other_contexts) {
                is_kept = false;
            } else {
                stack.insert(stack.begin(), function_of(frame));
            }
        }
        costs.add(stack, row.value, is_kept);
    }
    for (const profile::LeftoverArc& row : profile.leftover_arcs) {
        if (profile.metrics[row.metric].name != "instructions") continue;
        if (row.self != 0) costs.self[function_of(row.callee)] += row.self;
        if (row.total != 0) costs.total[function_of(row.callee)] += row.total;
    }
    return costs;
}

// Grows a random tree with recursion and long tail calls, over several buffers.
FunctionCosts run_random_program(FakeTranslator& fake) {
    constexpr size_t function_count = 12;
    std::mt19937_64 random(7);
    FunctionCosts expected;
    std::vector<std::vector<uint64_t>> stacks(1);
    for (int step = 1; step <= 3000; ++step) {
        const auto parent = static_cast<uint32_t>(random() % stacks.size());
        std::vector<uint64_t> stack = stacks[parent];
        uint64_t site = stack.empty() ? 0 : stack.back();
        if (const uint64_t other = fake.functions[random() % function_count];
            site != 0 && other != site && random() % 8 == 0) {
            stack.push_back(site = other);
        }
        if (site != 0) site += 1 + random() % 3;
        stack.push_back(fake.functions[random() % function_count]);
        fake.node(fake.add_node(parent, fake.add_call(site, stack.back()))).calls = 1;
        stacks.push_back(stack);
        const auto runs = static_cast<uint32_t>(1 + random() % (stacks.size() - 1));
        const auto cost = static_cast<int64_t>(1 + random() % 100);
        fake.word(runs) += cost;
        expected.add(stacks[runs], cost);
        if (step % 170 == 0) fake.collect();
        if (step % 700 != 0) continue;
        fake.start_next_buffer();
        stacks.resize(1);
    }
    return expected;
}

TEST(Counting, EveryBudgetGivesEachFunctionItsExactSelfAndTotal) {
    for (const uint32_t budget : {1, 10, 400, 100'000}) {
        FakeTranslator fake({}, budget);
        const FunctionCosts expected = run_random_program(fake);
        const profile::Profile profile = fake.finish();
        const FunctionCosts found = costs_in(profile, fake.functions);
        EXPECT_EQ(found.self, expected.self) << budget;
        EXPECT_EQ(found.total, expected.total) << budget;
        EXPECT_EQ(total_in(profile, "calls"), 3000);
        EXPECT_EQ(profile.leftover_arcs.empty(), budget == 100'000);
        EXPECT_LE(profile.stacks.size(), 3 * budget + 2);
        EXPECT_EQ(fake.counts().generations_read, 4);
        EXPECT_THAT(warnings_in(profile), ElementsAre());
    }
}

TEST(Counting, AHeavyContextIsKeptLongAfterLightOnesHaveFilledTheirShare) {
    FakeTranslator fake({}, 20);
    for (uint64_t i = 0; i < 500; ++i) {
        fake.word(fake.add_node(0, fake.add_call(0, generated + i))) = 10;
        if (i % 5 == 0) fake.collect();
    }
    fake.word(fake.add_node(0, fake.add_call(0, generated - 1))) = 100'000;
    const profile::Profile profile = fake.finish();
    const auto heavy = std::ranges::max(profile.samples, {}, &profile::Sample::value);
    EXPECT_EQ(profile.frames[profile.stacks[heavy.stack].frame].offset, generated - 1);
}

TEST(Counting, PendingCostIsSeenOnceWhereverItIs) {
    FakeTranslator fake;
    const uint32_t node = fake.add_node(0, fake.add_call(0, generated));
    fake.counts().running_offset = fake.offset_of(node);
    fake.counts().pending[0] = 70;
    fake.collect();
    EXPECT_EQ(fake.journal.batch().samples.at(0).value, 70);
    fake.counts().pending[0] = 0;  // On its way to the node.
    fake.collect();
    fake.word(node) = 75;
    fake.counts().pending[0] = 5;
    const profile::Profile profile = fake.finish();
    EXPECT_EQ(profile.samples.size(), 2);
    EXPECT_EQ(total_in(profile, "instructions"), 80);
}

TEST(Counting, ANodeWaitsForItsCallToBeRead) {
    FakeTranslator fake;
    fake.word(fake.add_node(0, fake.add_call(0, generated))) = 9;
    fake.start_next_buffer();
    fake.tool.collect();
    EXPECT_EQ(fake.counts().generations_read, 0);
    const profile::Profile profile = fake.finish();
    EXPECT_EQ(total_in(profile, "instructions"), 9);
    EXPECT_THAT(warnings_in(profile), ElementsAre());
}

TEST(Counting, TimesBecomeNanosecondsWithoutLosingTheirFractions) {
    FakeTranslator fake({.measures_time = true});
    const uint32_t node = fake.add_node(0, fake.add_call(0, generated));
    for (int64_t i = 1; i <= 10; ++i) {
        fake.word(node, Counted::elapsed) += 1500;
        fake.word(node, Counted::returns) = i;
        fake.word(node, Counted::call_time) += 1500;
        fake.word(node, Counted::longest_call) = i;
        fake.collect();
    }
    const profile::Profile profile = fake.finish();
    EXPECT_EQ(total_in(profile, "elapsed"), 15);
    ASSERT_EQ(profile.call_times.size(), 10);
    const profile::CallTimes& last = profile.call_times.back();
    EXPECT_THAT((std::array{last.returns, last.sum, last.longest}), ElementsAre(1, 1500, 10));
}

TEST(Counting, ExitsCutsAndEventsReachTheirInstructions) {
    FakeTranslator fake({.simulates_caches = true});
    const uint32_t first = fake.add_block(generated, 4,
                                          {{Meaning::leaves, {}, 3},
                                           {Meaning::event, Counted::d1_read_misses, 2},
                                           {Meaning::jumps, {}, 1}});
    fake.counts().counters[first] = 10;
    fake.counts().counters[first + 1] = 3;
    fake.counts().counters[first + 2] = 5;
    fake.send(MessageKind::cut, wire::CutMessage{0, first, 3});
    const profile::Profile profile = fake.finish();
    EXPECT_THAT(executions_in(profile),
                ElementsAre(Pair(generated, 16), Pair(generated + 2, 16), Pair(generated + 4, 11),
                            Pair(generated + 6, 10)));
    EXPECT_EQ(profile.executions.at(0).jumps, 5);
    EXPECT_EQ(profile.code_runs[profile.executions[0].run].jump, profile::Jump::conditional);
    const profile::InstructionEvent& event = profile.instruction_events.at(0);
    EXPECT_EQ(profile.code_runs[event.run].offset + 2 * event.instruction, generated + 4);
    EXPECT_EQ(profile.metrics[event.metric].name, "D1mr");
    EXPECT_EQ(event.value, 3);
}

TEST(Counting, AFlushKeepsTheCountsAndNumbersAfresh) {
    FakeTranslator fake;
    fake.start_thread(1);
    fake.add_block(generated, 1, {{}});
    fake.counts(0).counters[0] = 4;
    fake.counts(1).counters[0] = 3;
    fake.send_bytes(fake.bytes_of(wire::MessageHead{MessageKind::flush}));
    fake.follower.follow();
    EXPECT_EQ(fake.counts(1).counters[0], 0);
    fake.next_counter = 0;
    fake.counts().counters[fake.add_block(generated + 8, 1, {{}})] = 2;
    fake.counts().counters[fake.add_block(generated, 1, {{}})] = 1;
    const profile::Profile profile = fake.finish();
    EXPECT_THAT(executions_in(profile), ElementsAre(Pair(generated, 8), Pair(generated + 8, 2)));
    EXPECT_EQ(profile.code_runs.size(), 2);
}

TEST(Counting, MessagesWrapRoundTheRingAndUntouchedCountersStayUntouched) {
    FakeTranslator fake;
    const std::vector<wire::CounterMeaning> many(50'001);
    uint32_t last = 0;
    for (int i = 0; i < 30; ++i) {
        last = fake.add_block(generated, 1, many);
        fake.follower.follow();
    }
    ASSERT_GT(fake.session.image(0).read, wire::message_ring_bytes);
    fake.counts().counters[last] = 6;
    EXPECT_THAT(executions_in(fake.finish()), ElementsAre(Pair(generated, 6)));
    const auto pages =
        fake.session.written_pages(0, std::as_bytes(std::span(fake.counts().counters)));
    ASSERT_EQ(pages.size(), 1);
    EXPECT_LE(pages[0].size(), 2 << 20);  // One page, though it may be a huge one.
}

TEST(Counting, ZeroReachesBackToTheLastDump) {
    using Kind = wire::RequestMessage::Kind;
    FakeTranslator fake;
    const uint32_t node = fake.add_node(0, fake.add_call(0, generated));
    for (const Kind kind : {Kind::dump, Kind::mark, Kind::zero}) {
        ++fake.word(node);
        fake.send(MessageKind::request, wire::RequestMessage{kind, 0},
                  kind == Kind::mark ? "m" : "");
        fake.follower.follow();
    }
    ++fake.word(node);
    const store::Batch& batch = fake.journal.batch();
    fake.collect();
    const profile::Zeroing zeroing = batch.zeroings.at(0);
    std::vector<bool> is_dropped;
    for (const profile::Sample& row : batch.samples) {
        is_dropped.push_back(row.time >= zeroing.from && row.time <= zeroing.to);
    }
    EXPECT_THAT(is_dropped, ElementsAre(false, true, true, false));
    EXPECT_EQ(batch.marks.at(0).name, "dump-1");
    EXPECT_EQ(batch.marks.at(1).time, batch.samples.at(1).time);
}

TEST(Counting, AreasAreHarvestedEmptiedAndFreedWhenTheirOwnersEnd) {
    FakeTranslator fake;
    fake.start_thread(1);
    fake.counts(1).counters[fake.add_block(generated, 1, {{}})] = 5;
    fake.session.control().threads[1] = wire::AreaState::ended;
    fake.follower.follow();
    EXPECT_EQ(fake.session.control().threads[1], wire::AreaState::free);
    EXPECT_EQ(fake.counts(1).counters[0], 0);

    fake.counts().counters[0] = 2;
    fake.send(MessageKind::executing, wire::ExecutingMessage{getpid()}, "/bin/next");
    fake.follower.follow();
    fake.start_image(1);
    fake.follower.follow();
    EXPECT_EQ(fake.session.control().images[0], wire::AreaState::free);
    EXPECT_EQ(fake.session.control().threads[0], wire::AreaState::free);
    const profile::Profile profile = fake.finish();
    EXPECT_THAT(executions_in(profile), ElementsAre(Pair(generated, 7)));
    EXPECT_EQ(profile.processes.at(0).ending, profile::Ending::exec);
    EXPECT_EQ(profile.processes.at(1).name, "next");
}

TEST(Counting, OverwrittenMemoryGivesAWarningAndAFileThatOpens) {
    for (uint64_t seed = 0; seed < 10; ++seed) {
        FakeTranslator fake({.simulates_caches = true, .measures_time = true}, 8);
        std::mt19937_64 random(seed);
        const auto any = [&] { return random() % 4 == 0 ? random() : random() % 6; };
        for (int step = 0; step < 300; ++step) {
            const uint32_t node = fake.add_node(step == 290 ? any() + 400 : random() % (step + 1),
                                                fake.add_call(any(), any()));
            fake.node(node).calls = any();
            for (uint8_t event = 0; event < wire::counted_event_count; ++event) {
                if (fake.settings.has(Counted{event})) fake.word(node, Counted{event}) = any();
            }
            const wire::CounterMeaning meaning{static_cast<Meaning>(any()),
                                               static_cast<Counted>(any()),
                                               static_cast<uint8_t>(any())};
            fake.counts().counters[fake.add_block(any(), 5, {meaning})] = any();
            fake.counts().running_offset = fake.offset_of(any());
            fake.counts().pending[0] = fake.counts().last_tick = any();
            const std::array kinds{MessageKind::hello, MessageKind::cut,   MessageKind::request,
                                   MessageKind::crash, MessageKind::block, MessageKind{99}};
            fake.send(kinds[random() % kinds.size()],
                      std::array{any(), any(), any(), any(), any()});
            if (step % 50 == 0) fake.collect();
        }
        fake.session.image(0).written += 1 << (seed * 3);
        EXPECT_THAT(warnings_in(fake.finish()), testing::Contains("lost-events"));
    }
}

TEST(CacheGeometry, ImpossibleOnesAreRefusedWithTheReason) {
    const auto refusal = [](std::string_view text) -> std::string {
        try {
            parse_geometry(CacheLevel::d1, text);
        } catch (const base::Error& error) {
            return error.what();
        }
        return "";
    };
    EXPECT_EQ(refusal("48KiB,12,64"), "");
    EXPECT_THAT(refusal("32768,8"), HasSubstr("SIZE,WAYS,LINE"));
    EXPECT_THAT(refusal("32768,0,64"), HasSubstr("ways"));
    EXPECT_THAT(refusal("32768,8,48"), HasSubstr("line"));
    EXPECT_THAT(refusal("256,8,64"), HasSubstr("one set"));
    EXPECT_THAT(refusal("49152,8,64"), HasSubstr("32768 and 65536"));
    EXPECT_THAT(refusal("64GiB,8,64"), HasSubstr("largest"));
}

TEST(CacheGeometry, AnOddRealCacheTradesSetsForWays) {
    const wire::CacheGeometry cache = nearest_geometry(CacheLevel::ll, 30 << 20, 20, 64);
    EXPECT_THAT((std::array{cache.bytes, cache.ways}), ElementsAre(30 << 20, 30));
    EXPECT_EQ(nearest_geometry(CacheLevel::d1, 0, 0, 0).bytes, 32768);
}

}  // namespace
}  // namespace sonde::capture
