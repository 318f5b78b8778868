// The cached walk and its rules, on a simulated thread whose stack is an ordinary array.
#include "unwind/cached_walk.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <random>
#include <vector>

namespace sonde::unwind {
namespace {

using Addresses = std::vector<uint64_t>;  // Outermost first.

// How a function lays its frame out.
enum Shape : uint8_t {
    plain,          // Leaves rbp alone.
    scratch_bp,     // Saves rbp and uses it for something else.
    framed,         // Keeps a frame pointer, and has a variable size.
    realigned,      // The same, with its CFA in memory.
    bare_framed,    // Keeps a frame pointer, and has no unwind record.
    bare_scratch,   // Has neither.
    needs_general,  // Has a row that no rule can express.
    thread_start,
    fiber_start,
};

// A return address encodes its function's shape, the number of its locals and the call site.
constexpr uint64_t code_start = 0x400000;
constexpr uint64_t call_in(Shape shape, uint64_t locals = 0, uint64_t site = 0) {
    return code_start + (shape << 12) + (locals << 8) + 8 * site + 5;
}
constexpr Shape shape_at(uint64_t pc) { return static_cast<Shape>(pc >> 12 & 15); }
constexpr int32_t locals_at(uint64_t pc) { return pc >> 8 & 15; }

FrameRow row_at(uint64_t pc) {
    // "The word at rbp - 8" and "rbp", each after its length.
    static constexpr std::array<uint8_t, 7> expressions = {3, 0x76, 0x78, 0x06, 2, 0x76, 0};
    using Kind = Location::Kind;
    if (pc >> 16 != code_start >> 16) return {};
    FrameRow row{.kind = FrameRow::Kind::described};
    row.records = {expressions.data(), expressions.size()};
    row.registers[pc_register] = {Kind::at_offset, 0, -8};
    Location& bp = row.registers[bp_register];
    switch (shape_at(pc)) {
        case needs_general:
            row.registers[sp_register] = {Kind::is_offset, 0, 0};
            [[fallthrough]];
        case plain:
            row.cfa = {Kind::in_register, sp_register, 8 + 8 * locals_at(pc)};
            return row;
        case scratch_bp:
            row.cfa = {Kind::in_register, sp_register, 16 + 8 * locals_at(pc)};
            bp = {Kind::at_offset, 0, -16};
            return row;
        case framed:
            row.cfa = {Kind::in_register, bp_register, 16};
            bp = {Kind::at_offset, 0, -16};
            return row;
        case realigned:
            row.cfa = {Kind::is_expression, 0, 0};
            bp = {Kind::at_expression, 0, 4};
            return row;
        case thread_start:
            return {.kind = FrameRow::Kind::first};
        case fiber_start:
            return {.kind = FrameRow::Kind::planted};
        default:
            return {};
    }
}

// Like a real one, it leaves old words beneath its stack pointer and in its locals.
class Thread final : public Memory {
public:
    explicit Thread(Shape root = thread_start) : frames_{{call_in(root), end() - 16, 0}} {}

    uint64_t end() const { return reinterpret_cast<uint64_t>(words_.data() + words_.size()); }
    CallSite top() const { return frames_.back(); }
    size_t depth() const { return frames_.size(); }
    void return_to(size_t depth) { frames_.resize(depth); }

    // Enters the function that holds `next_call`, and runs up to that.
    void call(uint64_t next_call, uint64_t variable_words = 0, uint64_t scratch = 7) {
        const CallSite caller = top();
        CallSite at{next_call, caller.sp, caller.bp};
        const auto push = [&](uint64_t word) { *reinterpret_cast<uint64_t*>(at.sp -= 8) = word; };
        const Shape shape = shape_at(next_call);
        push(caller.return_address);
        if (shape == realigned) at.sp &= -64;
        if (shape != plain && shape != needs_general) {
            push(caller.bp);
            const bool keeps_pointer = shape != scratch_bp && shape != bare_scratch;
            at.bp = keeps_pointer ? at.sp : scratch;
            if (shape == realigned) push(caller.sp);
            if (keeps_pointer) at.sp -= 8 * variable_words;
        }
        at.sp -= 8 * locals_at(next_call);
        frames_.push_back(at);
    }

    Addresses true_stack() const {
        Addresses addresses;
        for (const CallSite& frame : frames_) addresses.push_back(frame.return_address);
        return addresses;
    }

    Rule rule_for(uint64_t return_address) {
        ++lookups;
        return reduce(row_at(return_address - 1));
    }
    bool is_readable(uint64_t address) const { return address >= top().sp && address < end(); }
    std::optional<uint64_t> read(uint64_t address) override {
        if (address % 8 != 0 || !is_readable(address)) return std::nullopt;
        return *reinterpret_cast<const uint64_t*>(address);
    }

    size_t lookups = 0;

private:
    struct alignas(64) Line {
        std::array<uint64_t, 8> words;
    };

    std::vector<Line> words_{1024};
    std::vector<CallSite> frames_;
};

Addresses walk_with_cursor(Thread& thread) {
    Registers registers;
    registers.set(pc_register, thread.top().return_address - 1);
    registers.set(sp_register, thread.top().sp);
    registers.set(bp_register, thread.top().bp);
    Cursor cursor(registers);
    Addresses addresses;
    Step step = Step::caller;
    while (step == Step::caller) {
        const FrameRow row = row_at(cursor.pc());
        if (row.kind != FrameRow::Kind::planted) addresses.push_back(cursor.pc() + 1);
        step = cursor.step(row, thread);
    }
    if (step == Step::cut) addresses.push_back(cut_marker);
    std::ranges::reverse(addresses);
    return addresses;
}

// Drives a CachedWalk as the agent does. Its stack is rebuilt from what the agent would send.
class Walker {
public:
    explicit Walker(size_t capacity = 4) { resize(capacity); }

    const Addresses& walk(Thread& thread, bool knows_bounds = true) {
        using Result = CachedWalk::Result;
        Result result{};
        while ((result = cached.walk(thread.top(), knows_bounds ? thread.end() : 0, thread)) ==
               Result::needs_room) {
            resize(2 * cached.capacity());
        }
        if (result == Result::needs_cursor) {
            ++cursor_walks;
            cached.forget();
            return stack_ = walk_with_cursor(thread);
        }
        EXPECT_LE(cached.kept(), stack_.size());
        stack_.resize(cached.kept());
        while (stack_.size() < cached.depth())
            stack_.push_back(cached.return_address(stack_.size()));
        return stack_;
    }

    CachedWalk cached;
    size_t cursor_walks = 0;

private:
    void resize(size_t capacity) {
        memory_ = Addresses(CachedWalk::bytes_for(capacity) / 8);
        cached.use(memory_.data(), capacity);
    }

    Addresses memory_;
    Addresses stack_;
};

// Few sizes and sites, so that different stacks often put one function at one place.
void wander(Thread& thread, std::mt19937_64& random, const std::vector<Shape>& shapes) {
    const size_t returns = random() % (random() % 16 == 0 ? 40 : 5);
    thread.return_to(thread.depth() - std::min(returns, thread.depth() - 1));
    for (size_t calls = random() % 8; calls > 0 && thread.depth() < 200; --calls) {
        const std::array<uint64_t, 4> scratch = {0, 7, 0x1234560, thread.top().bp};
        const Shape shape = shapes[random() % shapes.size()];
        const uint64_t locals = random() % 2;
        const uint64_t site = random() % 2;
        const uint64_t variable_words = random() % 2;
        thread.call(call_in(shape, locals, site), variable_words, scratch[random() % 4]);
    }
}

TEST(CachedWalk, FindsTheTrueStackWhereEveryFunctionIsDescribed) {
    const std::vector<std::vector<Shape>> mixes = {
        {plain}, {framed}, {plain, framed}, {plain, scratch_bp, framed, realigned, bare_framed}};
    for (uint64_t seed = 0; seed < 12; ++seed) {
        std::mt19937_64 random(seed);
        Thread thread;
        Walker walker;
        size_t kept = 0;
        size_t frames = 0;
        for (int turn = 0; turn < 400; ++turn) {
            wander(thread, random, mixes[seed % mixes.size()]);
            ASSERT_EQ(walker.walk(thread), thread.true_stack()) << seed << ", " << turn;
            ASSERT_EQ(walk_with_cursor(thread), thread.true_stack()) << seed << ", " << turn;
            kept += walker.cached.kept();
            frames += thread.depth();
        }
        EXPECT_GT(kept, frames / 2) << seed;
        EXPECT_EQ(walker.cursor_walks, 0U);
    }
}

TEST(CachedWalk, AgreesWithTheCursorOnCutStacksAndFibers) {
    std::vector<Shape> shapes = {bare_scratch, needs_general};
    for (int i = 0; i < 6; ++i) {
        shapes.insert(shapes.end(), {plain, scratch_bp, framed, realigned, bare_framed});
    }
    size_t cut = 0;
    size_t whole = 0;
    for (uint64_t seed = 0; seed < 30; ++seed) {
        std::mt19937_64 random(seed);
        Thread thread(seed % 5 == 0 ? fiber_start : thread_start);
        Walker walker;
        for (int turn = 0; turn < 300; ++turn) {
            wander(thread, random, shapes);
            const Addresses expected = walk_with_cursor(thread);
            ASSERT_EQ(walker.walk(thread, random() % 8 != 0), expected) << seed << ", " << turn;
            ++(std::ranges::count(expected, cut_marker) != 0 ? cut : whole);
        }
    }
    EXPECT_GT(cut, 500U);
    EXPECT_GT(whole, 500U);
}

TEST(CachedWalk, TellsTwinCallersApartAtAnyDepth) {
    for (size_t twin = 0; twin < 12; ++twin) {
        Thread thread;
        Walker walker(64);
        for (const uint64_t site : {0, 1, 0}) {
            thread.return_to(1);
            for (size_t i = 0; i < 12; ++i) thread.call(call_in(plain, 1, i == twin ? site : 0));
            EXPECT_EQ(walker.walk(thread), thread.true_stack()) << twin;
        }
        EXPECT_EQ(walker.cached.kept(), 1 + twin);
    }
}

// The second, shorter stack skips a frame whose words all survive in a variable-sized array.
TEST(CachedWalk, NoticesWhenOnlyAFramePointerHasChanged) {
    for (const Shape callee : {plain, scratch_bp, framed}) {
        Thread thread;
        Walker walker(64);
        thread.call(call_in(framed));
        thread.call(call_in(framed));
        thread.call(call_in(callee));
        const uint64_t sp = thread.top().sp;
        ASSERT_EQ(walker.walk(thread), thread.true_stack());
        thread.return_to(1);
        thread.call(call_in(framed), 2);
        thread.call(call_in(callee));
        ASSERT_EQ(thread.top().sp, sp);
        EXPECT_EQ(walker.walk(thread), thread.true_stack()) << callee;
    }
}

TEST(CachedWalk, LooksUpNoRuleForFramesThatItKeeps) {
    Thread thread;
    Walker walker(64);
    for (int i = 0; i < 30; ++i) thread.call(call_in(scratch_bp));
    walker.walk(thread);
    thread.call(call_in(plain));
    thread.lookups = 0;
    EXPECT_EQ(walker.walk(thread), thread.true_stack());
    EXPECT_EQ(thread.lookups, 1U);

    walker.cached.forget();
    EXPECT_EQ(walker.walk(thread), thread.true_stack());
    EXPECT_EQ(walker.cached.kept(), 0U);
}

TEST(CachedWalk, SettlesForTheInnerFramesOfAStackThatIsTooDeep) {
    Thread thread;
    for (uint64_t site = 0; site < 10; ++site) thread.call(call_in(plain, 0, site));
    Walker walker(4);
    CachedWalk& cached = walker.cached;
    ASSERT_EQ(cached.walk(thread.top(), thread.end(), thread), CachedWalk::Result::needs_room);
    cached.conclude(Step::cut);
    ASSERT_EQ(cached.depth(), 5U);
    EXPECT_EQ(cached.return_address(0), cut_marker);
    EXPECT_EQ(cached.return_address(1), call_in(plain, 0, 6));
    EXPECT_EQ(cached.return_address(4), call_in(plain, 0, 9));
}

TEST(CachedWalk, TakesFramesThatWereWalkedByOtherMeans) {
    Walker walker(2);
    CachedWalk& cached = walker.cached;
    cached.restart();
    EXPECT_TRUE(cached.add(0x2000));
    EXPECT_TRUE(cached.add(0x3000));
    EXPECT_FALSE(cached.add(0x4000));
    cached.conclude(Step::end);
    ASSERT_EQ(cached.depth(), 2U);
    EXPECT_EQ(cached.kept(), 0U);
    EXPECT_EQ(cached.return_address(0), 0x3000U);
    EXPECT_EQ(cached.return_address(1), 0x2000U);
}

TEST(Rule, RowsThatDoNotFitAreLeftToTheCursor) {
    const auto kind_after = [](auto change) {
        FrameRow row = row_at(call_in(scratch_bp));
        change(row);
        return reduce(row).kind();
    };
    constexpr auto general = Rule::Kind::general;
    EXPECT_EQ(kind_after([](FrameRow& row) { row.cfa.value = Rule::offset_limit - 8; }),
              Rule::Kind::from_sp);
    EXPECT_EQ(kind_after([](FrameRow& row) { row.cfa.value = Rule::offset_limit; }), general);
    EXPECT_EQ(kind_after([](FrameRow& row) { row.cfa.value = -8; }), general);
    EXPECT_EQ(kind_after([](FrameRow& row) { row.cfa.base = 3; }), general);
    EXPECT_EQ(kind_after([](FrameRow& row) { row.is_signal_frame = true; }), general);
    EXPECT_EQ(kind_after([](FrameRow& row) { row.registers[pc_register].value = -16; }), general);
    for (const int32_t place : {8, 0, -12, -24, -4096}) {
        EXPECT_EQ(kind_after([&](FrameRow& row) { row.registers[bp_register].value = place; }),
                  general)
            << place;
    }
}

// Many of these share a set, and some differ only in their highest bits.
uint64_t crowded_address(std::mt19937_64& random) {
    const uint64_t high = random() % 4 << 45;
    const uint64_t middle = (128 + random() % 8) << 15;
    return high | middle | random() % 64;
}

TEST(RuleCache, GivesTheRuleThatAMapWouldOrNone) {
    std::mt19937_64 random(1);
    const auto cache = std::make_unique<RuleCache>();
    std::map<uint64_t, uint32_t> rules;
    size_t hits = 0;
    for (int turn = 0; turn < 50'000; ++turn) {
        const uint64_t address = crowded_address(random);
        if (turn % 2000 == 1999) {
            const auto [start, last] = std::minmax({address, crowded_address(random)});
            cache->forget(start, last);
            rules.erase(rules.lower_bound(start), rules.upper_bound(last));
        } else if (const Rule found = cache->find(address); found.kind() != Rule::Kind::none) {
            ASSERT_TRUE(rules.contains(address)) << address;
            ASSERT_EQ(found.bits(), rules[address]) << address;
            ++hits;
        } else {
            const Rule fresh(Rule::Kind::from_sp, random() % Rule::offset_limit, 16);
            const Rule rule(rules.try_emplace(address, fresh.bits()).first->second);
            cache->insert(address, rule);
            ASSERT_EQ(cache->find(address).bits(), rule.bits());
        }
    }
    EXPECT_GT(hits, 1000U);
}

TEST(RuleCache, ForgetsExactlyTheRangeThatItIsGiven) {
    const auto cache = std::make_unique<RuleCache>();
    constexpr uint64_t start = 0x7f12'3456'7000;
    for (uint64_t i = 0; i < 10'000; ++i) cache->insert(start + i, Rule(Rule::Kind::first));
    cache->forget(start + 100, start + 9000);
    for (uint64_t i = 0; i < 10'000; ++i) {
        ASSERT_EQ(cache->find(start + i).kind() == Rule::Kind::none, i >= 100 && i <= 9000) << i;
    }
}

}  // namespace
}  // namespace sonde::unwind
