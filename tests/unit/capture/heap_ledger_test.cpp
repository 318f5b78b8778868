#include "capture/heap/heap_ledger.h"

#include <random>

#include "capture/clock.h"
#include "unit/capture/heap_totals.h"

namespace sonde::capture {
namespace {

using Action = HeapEvent::Kind;
using Blocks = std::map<uint64_t, Block>;

// Mostly small, but on both sides of the 16 and 32 bits that an entry or a column might have.
uint64_t random_size(std::mt19937_64& random) {
    switch (random() % 32) {
        case 0:
            return 0xfffe + random() % 3;
        case 1:
            return (uint64_t{1} << 32) - 1 + random() % 3;
        case 2:
            return 0;
        default:
            return random() % 2000;
    }
}

std::optional<Block> take(Blocks& blocks, uint64_t address) {
    const auto node = blocks.extract(address);
    return node ? std::optional(node.mapped()) : std::nullopt;
}

Blocks contents(const BlockTable& table) {
    Blocks blocks;
    table.for_each([&](const Block& block) { blocks[block.address] = block; });
    EXPECT_EQ(blocks.size(), table.size());
    return blocks;
}

// Inserts and removes at random, among `range` addresses at each end of the address space.
void churn(BlockTable& table, Blocks& expected, std::mt19937_64& random, uint64_t range,
           int turns) {
    for (int turn = 0; turn < turns; ++turn) {
        const uint64_t offset = 16 + 16 * (random() % range);
        const uint64_t address = random() % 2 == 0 ? offset : (uint64_t{1} << 48) - offset;
        if (random() % 4 == 0) {
            ASSERT_EQ(table.remove(address), take(expected, address)) << turn;
            continue;
        }
        const Block block{address, random_size(random), static_cast<uint32_t>(random()),
                          static_cast<uint32_t>(random())};
        ASSERT_EQ(table.insert(block), take(expected, address)) << turn;
        expected[address] = block;
    }
    ASSERT_TRUE(contents(table) == expected);
}

TEST(BlockTable, AgreesWithAMapWhileSmall) {
    for (uint64_t seed = 0; seed < 20; ++seed) {
        std::mt19937_64 random(seed);
        BlockTable table;
        Blocks expected;
        ASSERT_NO_FATAL_FAILURE(churn(table, expected, random, 150 + seed, 2000)) << seed;
    }
}

TEST(BlockTable, AgreesWithAMapThroughGrowthAndShrinking) {
    std::mt19937_64 random(1);
    BlockTable table;
    Blocks expected;
    ASSERT_NO_FATAL_FAILURE(churn(table, expected, random, 200'000, 100'000));
    const size_t grown = table.bytes();
    table.shrink();
    EXPECT_EQ(table.bytes(), grown);

    std::erase_if(expected, [&](const auto& entry) {
        if (random() % 50 == 0) return false;
        EXPECT_EQ(table.remove(entry.first), entry.second);
        return true;
    });
    table.shrink();
    EXPECT_LT(table.bytes(), grown);
    ASSERT_NO_FATAL_FAILURE(churn(table, expected, random, 200'000, 10'000));
}

struct Ledger {
    explicit Ledger(uint32_t exact_events = 0) : ledger(journal, {}, 0, exact_events) {
        for (uint32_t site = 0; site < site_count; ++site) ledger.add_site(profile::SiteId{site});
    }

    void apply(const std::vector<HeapEvent>& events, profile::Time now = 0) {
        ledger.apply(events, now);
    }
    HeapTotals totals() {
        ledger.close_step();
        return sum_steps(journal.batch());
    }

    static constexpr uint32_t site_count = 12;
    Journal journal;
    HeapLedger ledger;
};

// Threads that allocate, free and reallocate in a small range of addresses.
class Program {
public:
    explicit Program(uint64_t seed) : random(seed) {}

    HeapEvent next_event(bool is_growing) {
        const auto thread = static_cast<uint16_t>(random() % 3);
        if (const auto node = held_.extract(thread)) {
            return end_realloc(thread, node.mapped().first, node.mapped().second);
        }
        if (naive.blocks.empty() || (random() % 10 < (is_growing ? 6 : 4))) {
            return allocate(thread, Action::allocate, unused_address());
        }
        auto chosen = naive.blocks.lower_bound(random() % 3 == 0 ? newest_ : any_address());
        if (chosen == naive.blocks.end()) --chosen;
        const uint64_t address = chosen->first;
        const NaiveLedger::Block block = naive.hold(address);
        if (random() % 4 == 0) {
            held_[thread] = {address, block};
            return {.address = address, .thread = thread, .kind = Action::hold};
        }
        naive.release(block);
        return {.address = address, .thread = thread, .kind = Action::free};
    }

    std::mt19937_64 random;
    NaiveLedger naive;

private:
    uint64_t any_address() { return 16 + 16 * (random() % 1000); }

    // It may be one that another thread's realloc has just given up.
    uint64_t unused_address() {
        uint64_t address = any_address();
        while (naive.blocks.contains(address)) address += 16;
        return address;
    }

    HeapEvent allocate(uint16_t thread, Action kind, uint64_t address) {
        const HeapEvent event{address, random_size(random),
                              static_cast<uint32_t>(random() % Ledger::site_count), thread, kind};
        naive.allocate(address, event.size, event.site);
        newest_ = address;
        return event;
    }

    HeapEvent end_realloc(uint16_t thread, uint64_t address, const NaiveLedger::Block& block) {
        const uint64_t outcome = random() % 6;
        const bool is_reused = naive.blocks.contains(address);
        if (outcome == 0 && !is_reused) {
            naive.keep(address, block);
            return {.thread = thread, .kind = Action::keep_held};
        }
        naive.release(block);
        if (outcome == 1) return {.thread = thread, .kind = Action::free_held};
        return allocate(thread, Action::reallocate,
                        outcome == 2 && !is_reused ? address : unused_address());
    }

    std::map<uint16_t, std::pair<uint64_t, NaiveLedger::Block>> held_;
    uint64_t newest_ = 0;
};

TEST(HeapLedger, AgreesWithANaiveLedgerHoweverTheStepsFall) {
    for (uint64_t seed = 0; seed < 40; ++seed) {
        Program program(seed);
        std::mt19937_64& random = program.random;
        Ledger ledger(seed % 3 == 0 ? 50 : 0);
        for (int round = 0; round < 60; ++round) {
            if (random() % 4 == 0) program.naive.milliseconds += 1 << random() % (1 + seed % 25);
            std::vector<HeapEvent> events(random() % 64);
            for (HeapEvent& event : events) event = program.next_event(round % 20 < 12);
            ledger.apply(events, program.naive.milliseconds * millisecond);
            if (random() % 16 == 0) ledger.ledger.close_step();
        }
        const HeapTotals totals = ledger.totals();
        ASSERT_EQ(totals.peak, program.naive.totals.peak) << seed;
        ASSERT_EQ(totals.sites, program.naive.totals.sites) << seed;
        ASSERT_EQ(ledger.ledger.unknown_frees(), 0U) << seed;
    }
}

HeapEvent free_of(uint64_t address) { return {.address = address, .kind = Action::free}; }

TEST(HeapLedger, AStepEndsAtAPeakHoweverBrief) {
    Ledger ledger;
    ledger.apply({{16, 100, 0}}, 1000);
    ledger.apply({{32, 5000, 1}, free_of(32), free_of(16)}, 2000);
    ledger.apply({{48, 5100, 2}, free_of(48)}, 3000);
    HeapTotals totals = ledger.totals();
    EXPECT_EQ(totals.peak, 5100U);
    EXPECT_EQ(totals.sites[0].at_peak, 100U);
    EXPECT_EQ(totals.sites[1].at_peak, 5000U);
    EXPECT_EQ(totals.sites[2].at_peak, 0U);
    ASSERT_EQ(ledger.journal.batch().heap_steps.size(), 2U);
    EXPECT_EQ(ledger.journal.batch().heap_steps[0].time, 2000);
}

TEST(HeapLedger, ReallocNeverCountsBothBlocksAtOnce) {
    Ledger ledger;
    ledger.apply({{16, 1000, 0},
                  {.address = 16, .kind = Action::hold},
                  {.address = 32, .size = 1500, .site = 1, .kind = Action::reallocate}});
    HeapTotals totals = ledger.totals();
    EXPECT_EQ(totals.peak, 1500U);
    EXPECT_EQ(totals.sites[0].frees, 1U);
    EXPECT_EQ(ledger.ledger.allocations(), 2U);
}

TEST(HeapLedger, FreeingAnInheritedBlockChangesNoFigure) {
    Ledger ledger;
    ledger.apply({{16, 100, 0},
                  free_of(800),
                  {.address = 816, .kind = Action::hold},
                  {.address = 816, .size = 7, .kind = Action::reallocate}});
    HeapTotals totals = ledger.totals();
    EXPECT_EQ(totals.live, 107U);
    EXPECT_EQ(totals.sites[0].frees, 0U);
    EXPECT_EQ(ledger.ledger.unknown_frees(), 2U);
}

TEST(HeapLedger, AnAddressThatComesAgainFreesItsFirstBlock) {
    Ledger ledger;
    ledger.apply({{16, 100, 0}, {16, 30, 1}, {32, 1, 2}});
    HeapTotals totals = ledger.totals();
    EXPECT_EQ(totals.sites[0].live, 0U);
    EXPECT_EQ(totals.live, 31U);
}

TEST(HeapLedger, OnlyTheFirstEventsAreAStepEach) {
    Ledger ledger(10);
    for (int turn = 0; turn < 10'000; ++turn) ledger.apply({{16, 8, 0}, free_of(16)});
    EXPECT_EQ(ledger.totals().sites[0].temporaries, 10'000U);
    EXPECT_EQ(ledger.journal.batch().heap_steps.size(), 11U);
    EXPECT_EQ(ledger.ledger.exact_events_left(), 0U);
}

TEST(HeapLedger, LifetimesSurviveTheWrapOfTheMillisecondCounter) {
    Ledger ledger;
    constexpr profile::Time wrap = (int64_t{1} << 32) * millisecond;
    ledger.apply({{16, 8, 0}}, wrap - 20 * millisecond);
    ledger.apply({free_of(16)}, wrap + 20 * millisecond);
    EXPECT_EQ(ledger.totals().sites[0].lifetimes[profile::lifetime_class(40)], 1U);
}

}  // namespace
}  // namespace sonde::capture
