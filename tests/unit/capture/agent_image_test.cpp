// The test plays the agent: it writes the rings that wire/events.h describes.
#include "capture/agents/agent_image.h"

#include <unistd.h>

#include <cstring>
#include <random>

#include "unit/capture/heap_totals.h"
#include "unwind/cached_walk.h"

namespace sonde::capture {
namespace {

using wire::first_word;
using wire::Kind;
using Words = std::vector<uint64_t>;

class Writer {
public:
    explicit Writer(std::atomic<uint64_t>& counter) : counter_(counter) {}

    bool has_room(size_t count) const { return head_ + count - slot.tail <= words.size(); }

    void write(const Words& record) {
        ASSERT_TRUE(has_room(record.size() + 1));
        if (counter_ != stamp_) put(first_word(Kind::stamp, 0, stamp_ = ++counter_));
        for (const uint64_t word : record) put(word);
    }
    void publish() { slot.head = head_; }
    void send(const Words& record) {
        write(record);
        publish();
    }

    // `stack` is outermost first. Only its difference from the previous one is sent.
    void allocate(uint64_t address, uint64_t size, const Words& stack = {0x5001},
                  Kind kind = Kind::allocate) {
        const auto fresh = std::ranges::mismatch(stack, previous_).in1;
        Words record = {first_word(kind, stack.end() - fresh, address),
                        wire::size_word(size, fresh - stack.begin())};
        record.insert(record.end(), fresh, stack.end());
        previous_ = stack;
        send(record);
    }

    void free(uint64_t address) { send({first_word(Kind::free, 0, address)}); }

    template <class Struct>
    void send_struct(Kind kind, const Struct& value, const std::string& text = "") {
        Words record(1 + (sizeof value + text.size() + 7) / 8);
        record[0] = first_word(kind, record.size() - 1, 0);
        std::memcpy(&record[1], &value, sizeof value);
        text.copy(reinterpret_cast<char*>(&record[1]) + sizeof value, text.size());
        send(record);
    }

    wire::Slot slot{};
    Words words = Words(512);

private:
    void put(uint64_t word) { words[head_++ % words.size()] = word; }

    std::atomic<uint64_t>& counter_;
    uint64_t head_ = 0;
    uint64_t stamp_ = UINT64_MAX;
    Words previous_;
};

struct Recording {
    Writer& add_thread() {
        Writer& writer = threads.emplace_back(counter);
        writer.slot.tid = first_tid + threads.size() - 1;
        writer.slot.has_presence = 1;
        image.add_ring(threads.size() - 1, writer.slot, writer.words);
        return writer;
    }

    uint64_t drain() {
        return image.drain([&](uint32_t index) { freed_slots.push_back(index); });
    }
    uint64_t round() {
        image.set_horizon();
        return drain();
    }

    HeapTotals totals() {
        round();
        image.close_step();
        return sum_steps(journal.batch());
    }

    // Outermost first.
    std::vector<profile::Frame> frames_of(uint32_t site) {
        const store::Batch& batch = journal.batch();
        std::vector<profile::Frame> frames;
        for (auto id = batch.heap_sites.at(site).stack; id != profile::StackId::empty;) {
            const profile::Stack& stack = batch.stacks.at(base::index(id) - 1);
            frames.push_back(batch.frames.at(base::index(stack.frame)));
            id = stack.caller;
        }
        std::ranges::reverse(frames);
        return frames;
    }

    std::string describe(uint32_t site) {
        std::string text;
        for (const profile::Frame& frame : frames_of(site)) {
            text += (text.empty() ? "" : " ") +
                    journal.batch().modules[base::index(frame.module)].path + '+' +
                    std::to_string(frame.offset);
        }
        return text;
    }

    static constexpr pid_t first_tid = 5'000'000;  // Beyond any real one.
    std::atomic<uint64_t> counter = 0;
    std::deque<Writer> threads;
    std::vector<uint32_t> freed_slots;
    Journal journal;
    ModuleCatalog catalog;
    ProcessTable processes{journal, [](const Process&) {}};
    Clock clock;
    AgentContext context{journal, catalog, processes, clock, [] {}};
    AgentImage image{context, counter, getpid()};
};

// A number for each pair of a thread and a stack of `random_stack`'s.
uint64_t key_of(uint64_t thread, const Words& stack) {
    uint64_t key = 1;
    for (const uint64_t address : stack) key = 4 * key + (address >> 8 & 3);
    return key << 8 | thread;
}

Words random_stack(std::mt19937_64& random) {
    Words stack(random() % 6);
    for (uint64_t& address : stack) address = 0x5001 + (random() % 8 == 0 ? 0x100 : 0);
    return stack;
}

// Any thread may free any block, and an address comes back as soon as it is free.
void act(Recording& recording, NaiveLedger& naive, std::mt19937_64& random) {
    const uint64_t index = random() % recording.threads.size();
    Writer& thread = recording.threads[index];
    const uint64_t address = 16 + 16 * (random() % 40);
    Kind kind = Kind::allocate;
    if (naive.blocks.contains(address)) {
        const NaiveLedger::Block block = naive.hold(address);
        const uint64_t choice = random() % 8;
        thread.send({first_word(choice < 3 ? Kind::hold : Kind::free, 0, address)});
        if (choice == 0) {
            naive.keep(address, block);
            return thread.send({first_word(Kind::keep_held, 0, 0)});
        }
        naive.release(block);
        if (choice == 1) thread.send({first_word(Kind::free_held, 0, 0)});
        if (choice != 2) return;
        kind = Kind::reallocate;
    }
    const Words stack = random_stack(random);
    const uint64_t size = random() % 5000;
    thread.allocate(address, size, stack, kind);
    naive.allocate(address, size, key_of(index, stack));
}

TEST(AgentImage, PutsTheEventsOfSeveralThreadsBackInOrder) {
    for (uint64_t seed = 0; seed < 10; ++seed) {
        std::mt19937_64 random(seed);
        Recording recording;
        NaiveLedger naive;
        recording.add_thread().send_struct(Kind::hello, wire::Hello{});
        const auto run = [&] {
            for (uint64_t turns = random() % 16; turns > 0; --turns) act(recording, naive, random);
        };
        for (int round = 0; round < 150; ++round) {
            run();
            recording.image.set_horizon();
            if (round % 20 == 19 && recording.threads.size() <= seed) recording.add_thread();
            run();
            recording.drain();
        }
        recording.totals();

        const store::Batch& batch = recording.journal.batch();
        HeapTotals totals = sum_steps(batch, [&](profile::SiteId site) {
            Words stack;
            for (const profile::Frame& frame : recording.frames_of(base::index(site))) {
                stack.push_back(frame.offset + 1);
            }
            const profile::ThreadId thread = batch.heap_sites[base::index(site)].thread;
            return key_of(batch.threads.at(base::index(thread)).second.tid - Recording::first_tid,
                          stack);
        });
        // Lifetimes follow the real clock.
        for (HeapTotals* each : {&totals, &naive.totals}) {
            for (auto& [key, site] : each->sites) site.lifetimes = {};
        }
        ASSERT_EQ(recording.context.damage.places(), 0U) << seed;
        ASSERT_EQ(totals.peak, naive.totals.peak) << seed;
        ASSERT_EQ(totals.sites, naive.totals.sites) << seed;
    }
}

TEST(AgentImage, LeavesWhatFollowsTheHorizonForTheNextRound) {
    Recording recording;
    Writer& thread = recording.add_thread();
    thread.allocate(16, 100);
    recording.image.set_horizon();
    thread.allocate(32, 7);
    recording.drain();
    recording.image.close_step();
    EXPECT_EQ(sum_steps(recording.journal.batch()).live, 100U);
    EXPECT_EQ(recording.totals().live, 107U);
    EXPECT_EQ(thread.slot.tail, thread.slot.head);
    EXPECT_EQ(recording.round(), 0U);
}

TEST(AgentImage, ASuspendedThreadHoldsNoOtherUp) {
    Recording recording;
    Writer& slow = recording.add_thread();
    Writer& quick = recording.add_thread();
    slow.write({first_word(Kind::allocate, 0, 16), wire::size_word(100, 0)});
    quick.allocate(32, 7);
    EXPECT_EQ(recording.totals().live, 7U);
    slow.publish();
    EXPECT_EQ(recording.totals().live, 107U);
}

TEST(AgentImage, ReadsAllThatADeadThreadWroteBeforeFreeingItsSlot) {
    Recording recording;
    recording.add_thread();
    Writer& thread = recording.add_thread();
    recording.image.set_horizon();
    thread.allocate(16, 100);
    thread.slot.presence.__data.__lock = FUTEX_OWNER_DIED;
    recording.drain();
    EXPECT_TRUE(recording.freed_slots.empty());
    EXPECT_EQ(recording.totals().live, 100U);
    EXPECT_EQ(recording.freed_slots, std::vector<uint32_t>{1});
    EXPECT_EQ(recording.image.ring_count(), 1U);
}

TEST(AgentImage, SitesDifferByStackAndSizeClass) {
    Recording recording;
    Writer& thread = recording.add_thread();
    thread.allocate(16, 100, {5001, 6001});
    thread.allocate(32, 100, {6001, 5001});
    thread.allocate(48, 128, {5001, 6001});
    thread.allocate(64, 129, {5001, 6001});
    thread.allocate(80, 100, {unwind::cut_marker, 6001});
    HeapTotals totals = recording.totals();
    ASSERT_EQ(totals.sites.size(), 4U);
    EXPECT_EQ(totals.sites[0].live, 228U);
    EXPECT_EQ(recording.describe(0), "[anonymous]+5000 [anonymous]+6000");
    EXPECT_EQ(recording.describe(1), "[anonymous]+6000 [anonymous]+5000");
    EXPECT_EQ(recording.describe(2), recording.describe(0));
    EXPECT_EQ(recording.describe(3), "[truncated]+0 [anonymous]+6000");
}

TEST(AgentImage, AStackMayBeDeeperThanTheRing) {
    Recording recording;
    Writer& thread = recording.add_thread();
    constexpr size_t count = wire::most_frames_per_record;
    for (size_t kept = 0; kept < 5 * count; kept += count) {
        Words record = {first_word(Kind::frames, count, kept)};
        for (size_t i = 0; i < count; ++i) record.push_back(5001 + kept + i);
        thread.send(record);
        recording.round();
    }
    thread.send({first_word(Kind::allocate, 0, 16), wire::size_word(100, wire::keep_all)});
    EXPECT_EQ(recording.totals().live, 100U);
    const std::vector<profile::Frame> frames = recording.frames_of(0);
    ASSERT_EQ(frames.size(), 5 * count);
    for (size_t i = 0; i < frames.size(); ++i) ASSERT_EQ(frames[i].offset, 5000 + i);
}

TEST(AgentImage, AnAddressMeansWhateverWasLoadedThereAtTheTime) {
    Recording recording;
    Writer& thread = recording.add_thread();
    const wire::ModuleRecord place{.start = 8192, .end = 16384, .bias = 8192, .path_size = 10};
    thread.allocate(16, 100, {8292});
    thread.send_struct(Kind::load, place, "/gone/a.so");
    thread.allocate(32, 100, {8292});
    thread.send_struct(Kind::unload, place);
    thread.send_struct(Kind::load, place, "/gone/b.so");
    thread.allocate(48, 100, {8292});
    ASSERT_EQ(recording.totals().sites.size(), 3U);
    EXPECT_EQ(recording.describe(0), "[anonymous]+8291");
    EXPECT_EQ(recording.describe(1), "/gone/a.so+99");
    EXPECT_EQ(recording.describe(2), "/gone/b.so+99");
}

TEST(AgentImage, TheSitesOfAnEndedThreadAreSpentOnceTheyAreEmpty) {
    using profile::SiteId;
    Recording recording;
    Writer& brief = recording.add_thread();
    Writer& lasting = recording.add_thread();
    brief.allocate(16, 0, {0x5001});
    brief.allocate(32, 100, {0x6001});
    brief.free(32);
    brief.slot.presence.__data.__lock = FUTEX_OWNER_DIED;
    recording.totals();
    const std::vector<SiteId>& spent = recording.journal.batch().spent_sites;
    EXPECT_EQ(spent, std::vector{SiteId{1}});

    lasting.free(16);
    lasting.allocate(48, 7, {0x7001});
    HeapTotals totals = recording.totals();
    EXPECT_EQ(spent, (std::vector{SiteId{1}, SiteId{0}}));
    EXPECT_EQ(recording.image.ledger()->steps().site_count(), 2U);
    EXPECT_EQ(totals.sites[1].allocated, 100U);
    EXPECT_EQ(totals.sites[2].live, 7U);
}

TEST(AgentImage, AMappingWhoseHashIsABlocksGetsASiteOfItsOwn) {
    // These follow ThreadStack's hash, which can be inverted.
    constexpr uint64_t factor = 0x9e3779b97f4a7c15;
    constexpr uint64_t start = 0x2545f4914f6cdd1d;
    uint64_t inverse = factor;
    for (int i = 0; i < 6; ++i) inverse *= 2 - factor * inverse;
    const auto fold = [](uint64_t value) { return value ^ value >> 32; };
    const uint64_t twin =
        (fold(fold((start ^ 0x5001) * factor) + profile::size_class(8) * factor) * inverse) ^ start;

    Recording recording;
    recording.context.settings.tracks_pages = true;
    Writer& thread = recording.add_thread();
    thread.send_struct(Kind::hello, wire::Hello{.tracks_pages = 1});
    thread.allocate(16, 8, {0x5001});
    recording.round();
    const size_t sites = recording.journal.batch().heap_sites.size();
    thread.allocate(4096, 4096, {twin}, Kind::map);
    recording.round();
    ASSERT_EQ(recording.journal.batch().heap_sites.size(), sites + 1);
    EXPECT_EQ(recording.journal.batch().heap_sites.back().pool, profile::Pool::pages);
}

TEST(AgentImage, ItsOwnMallocHidesTheHeapUnlessItForwards) {
    Recording recording;
    Writer& thread = recording.add_thread();
    thread.send_struct(Kind::hello, wire::Hello{.has_own_malloc = 1});
    recording.round();
    EXPECT_TRUE(recording.image.process()->row.heap_seen);
    EXPECT_TRUE(recording.image.hides_allocations());
    thread.allocate(16, 100);
    recording.round();
    EXPECT_FALSE(recording.image.hides_allocations());
}

TEST(AgentImage, CountsEachKindOfNonsenseAndReadsOn) {
    const std::vector<Words> nonsense = {
        {0},
        {UINT64_MAX},
        {first_word(Kind::free, 0, 0)},
        {first_word(Kind::allocate, 0, 32)},
        {first_word(Kind::allocate, 0, 0), wire::size_word(8, 0)},
        {first_word(Kind::allocate, 9, 32), wire::size_word(8, 0)},
        {first_word(Kind::allocate, 0, 32), wire::size_word(8, 2)},
        {first_word(Kind::frames, 0, 1000)},
        {first_word(Kind::load, 100, 0)},
        {first_word(Kind::stamp, 0, 1 << 30), first_word(Kind::free, 0, 16)},
    };
    for (size_t i = 0; i < nonsense.size(); ++i) {
        Recording recording;
        Writer& thread = recording.add_thread();
        thread.allocate(16, 100);
        thread.send(nonsense[i]);
        recording.round();
        EXPECT_EQ(recording.context.damage.places(), 1U) << i;
        thread.allocate(48, 7, {0x6001});
        EXPECT_EQ(recording.totals().live, 107U) << i;
    }
}

TEST(AgentImage, GarbageInOneRingNeitherBlocksItNorHarmsAnother) {
    std::mt19937_64 random(1);
    Recording recording;
    Writer& sound = recording.add_thread();
    Writer& damaged = recording.add_thread();
    constexpr uint64_t rounds = 500;
    for (uint64_t round = 0; round < rounds; ++round) {
        for (int i = 0; i < 40; ++i) {
            const auto kind = static_cast<Kind>(random() % 13);
            const uint64_t count = random() % 4 == 0 ? random() % 12 : 0;
            const uint64_t plausible = first_word(kind, count, random() % 6);
            const uint64_t choice = random() % 8;
            damaged.words[(damaged.slot.tail + i) % damaged.words.size()] =
                choice == 0 ? random() : (choice < 3 ? random() % 100 : plausible);
        }
        damaged.slot.head = round % 10 == 9 ? random() : damaged.slot.tail + random() % 40;
        sound.allocate(0x7000'0000 + 16 * round, 100);
        recording.round();
        recording.round();
        // Some of it reads as a request, which the collector would serve.
        if (const auto request = recording.image.next_request())
            recording.image.finish_request(request->tid);
        ASSERT_EQ(damaged.slot.tail, damaged.slot.head) << round;
    }
    EXPECT_GT(recording.context.damage.places(), rounds / 2);
    recording.totals();
    const store::Batch& batch = recording.journal.batch();
    HeapTotals totals = sum_steps(batch, [&](profile::SiteId site) {
        return batch.threads.at(base::index(batch.heap_sites.at(base::index(site)).thread))
            .second.tid;
    });
    EXPECT_EQ(totals.sites[sound.slot.tid].live, 100 * rounds);
}

}  // namespace
}  // namespace sonde::capture
