// Walks a thread's own stack, reusing the outer part of its previous walk.
//
// Walking is a chain of dependent loads: return address, rule, next return address. But from one
// allocation to the next, only a few inner frames change. So with each frame we keep the stack
// words from which its callers were derived. When a new walk reaches a remembered frame and those
// words are as they were, the rest of the walk would be the same, and is kept. Checking them takes
// independent loads. A match on position alone would be wrong: two callers with frames of one size
// put the same callee at the same place.
#pragma once

#include <cstddef>
#include <cstdint>

#include "unwind/cursor.h"
#include "unwind/rule.h"

namespace sonde::unwind {

// The outermost "return address" of a stack that was cut.
inline constexpr uint64_t cut_marker = 1;

// A frame at the moment when its callee returns.
struct CallSite {
    uint64_t return_address;
    uint64_t sp;
    uint64_t bp;
};

class CachedWalk {
public:
    enum class Result : uint8_t {
        done,
        needs_room,    // The stack is deeper than the capacity. Its inner frames are `pending`.
        needs_cursor,  // It met a `general` rule.
    };

    static constexpr size_t bytes_for(size_t capacity) {
        return (capacity + 2) * (sizeof(Frame) + sizeof(Pending) + 3 * sizeof(Check));
    }

    // Gives the walk `bytes_for(capacity)` bytes to work in, and forgets the previous stack.
    void use(void* memory, size_t capacity) {
        capacity_ = capacity;
        frames_ = static_cast<Frame*>(memory);
        pending_ = reinterpret_cast<Pending*>(frames_ + capacity + 2);
        checks_ = reinterpret_cast<Check*>(pending_ + capacity + 2);
        frames_[0] = {.sp = UINT64_MAX};
        forget();
    }

    void forget() { depth_ = reusable_depth_ = 0; }

    void* memory() const { return frames_; }
    size_t capacity() const { return capacity_; }

    // The stack, outermost frame first. Its first `kept()` frames are the previous stack's.
    size_t depth() const { return depth_; }
    size_t kept() const { return kept_; }
    uint64_t return_address(size_t index) const { return frames_[index + 1].return_address; }

    // Memory from `start.sp` up to `stack_end` is safe to read, or `stack_end` is 0. `host` has
    //   Rule rule_for(uint64_t return_address), which never gives `none`, and
    //   bool is_readable(uint64_t address), for words elsewhere.
    template <class Host>
    [[gnu::always_inline]] Result walk(CallSite start, uint64_t stack_end, Host& host);

    // For stacks that are walked by other means: give the frames innermost first, then conclude.
    // `conclude` also settles for the inner frames after `needs_room`.
    void restart() { pending_count_ = 0; }
    bool add(uint64_t return_address) {
        if (pending_count_ == capacity_) return false;
        pending_[pending_count_++].return_address = return_address;
        return true;
    }
    void conclude(Step ending);

private:
    // A word of the stack, as it was.
    struct Check {
        uint64_t address;
        uint64_t value;
    };

    // `frames_[0]` is a sentinel beyond the outermost.
    struct Frame {
        uint64_t sp;
        uint64_t return_address;
        uint64_t bp;
        uint32_t check_count;  // This many first `checks_` led from this frame to the outermost.
        bool needs_bp;         // So did `bp`.
    };

    // A frame of the walk in progress, innermost first.
    struct Pending {
        uint64_t sp;
        uint64_t return_address;
        uint64_t bp;
        Rule rule;
    };

    static uint64_t load(uint64_t address) {
        uint64_t word = 0;
        __builtin_memcpy(&word, reinterpret_cast<const void*>(address), sizeof word);
        return word;
    }

    [[gnu::always_inline]] size_t first_stale_check(size_t count) const;
    [[gnu::always_inline]] void attach(size_t kept, size_t count);
    template <class Host>
    static Step step_unusual(CallSite& at, Rule rule, bool after_guess, uint64_t stack_end,
                             Host& host);

    Frame* frames_ = nullptr;
    Pending* pending_ = nullptr;
    Check* checks_ = nullptr;
    size_t capacity_ = 0;
    size_t depth_ = 0;
    size_t reusable_depth_ = 0;  // `depth_`, or 0 if the checks do not cover the stack.
    size_t kept_ = 0;
    size_t pending_count_ = 0;
};

// One more than the index of the innermost of `count` checks that fails, or 0 if all hold.
inline size_t CachedWalk::first_stale_check(size_t count) const {
    const Check* end = checks_ + count;
    const auto difference = [&](ptrdiff_t back) {
        return load(end[-back].address) ^ end[-back].value;
    };
    while (end - checks_ >= 4 &&
           (difference(1) | difference(2) | difference(3) | difference(4)) == 0) {
        end -= 4;
    }
    while (end != checks_ && difference(1) == 0) --end;
    return end - checks_;
}

// Puts `count` pending frames after the first `kept`, and notes what each step between them read.
inline void CachedWalk::attach(size_t kept, size_t count) {
    Frame* caller = frames_ + kept;
    uint32_t checks = caller->check_count;
    for (const Pending* next = pending_ + count; next-- != pending_; ++caller) {
        const Rule rule = next->rule;
        bool needs_bp = false;
        if (caller != frames_) [[likely]] {
            checks_[checks++] = {caller->sp - 8, caller->return_address};
            uint64_t saved_bp = rule.saved_bp() != 0 ? caller->sp - rule.saved_bp() : 0;
            if (rule.kind() == Rule::Kind::realigned) [[unlikely]] {
                checks_[checks++] = {next->bp - rule.offset(), caller->sp};
                saved_bp = next->bp;
            }
            // Mostly rbp is an ordinary register, whose saved values do not matter.
            checks_[checks] = {saved_bp, caller->bp};
            checks += caller->needs_bp && saved_bp != 0 ? 1 : 0;
            needs_bp = rule.kind() != Rule::Kind::from_sp || (caller->needs_bp && saved_bp == 0);
        }
        caller[1] = {next->sp, next->return_address, next->bp, checks, needs_bp};
    }
    kept_ = kept;
    depth_ = reusable_depth_ = kept + count;
}

inline void CachedWalk::conclude(Step ending) {
    size_t count = pending_count_;
    if (ending == Step::cut) pending_[count++].return_address = cut_marker;
    for (size_t i = 0; i < count; ++i)
        frames_[count - i].return_address = pending_[i].return_address;
    depth_ = count;
    kept_ = reusable_depth_ = 0;
}

// Steps by any rule that reads the stack, checking every address.
template <class Host>
Step CachedWalk::step_unusual(CallSite& at, Rule rule, bool after_guess, uint64_t stack_end,
                              Host& host) {
    const auto can_read = [&](uint64_t address) {
        if (address < at.sp || address % 8 != 0) return false;
        return stack_end != 0 ? address < stack_end : host.is_readable(address);
    };
    const bool is_guess = rule.kind() == Rule::Kind::frame_pointer;
    if (is_guess && after_guess && at.bp == 0) return Step::end;
    uint64_t cfa = (rule.kind() == Rule::Kind::from_sp ? at.sp : at.bp) + rule.offset();
    uint64_t saved_bp = rule.saved_bp() != 0 ? cfa - rule.saved_bp() : 0;
    if (rule.kind() == Rule::Kind::realigned) {
        if (!can_read(at.bp - rule.offset())) return Step::cut;
        cfa = load(at.bp - rule.offset());
        saved_bp = at.bp;
    }
    if (!can_read(cfa - 8) || (saved_bp != 0 && !can_read(saved_bp))) return Step::cut;
    at = {load(cfa - 8), cfa, saved_bp != 0 ? load(saved_bp) : at.bp};
    if (at.return_address == 0 && !is_guess) return Step::end;
    return is_code_address(at.return_address) ? Step::caller : Step::cut;
}

template <class Host>
inline CachedWalk::Result CachedWalk::walk(CallSite start, uint64_t stack_end, Host& host) {
    CallSite at = start;
    // Off the thread's own stack, remembered words may no longer be mapped.
    const Frame* old = frames_ + (stack_end != 0 ? reusable_depth_ : 0);
    Pending* next = pending_;
    const Pending* const full = pending_ + capacity_;
    Step ending = Step::cut;
    while (next != full) {
        while (old->sp < at.sp) --old;
        if (old->sp == at.sp && old->return_address == at.return_address &&
            (!old->needs_bp || old->bp == at.bp)) {
            const size_t stale = first_stale_check(old->check_count);
            if (stale == 0 && old - frames_ <= full - next) {
                attach(old - frames_, next - pending_);
                return Result::done;
            }
            // No frame that depends on the stale word can match.
            while (old != frames_ && old->check_count >= stale) --old;
        }

        const Rule rule = host.rule_for(at.return_address);
        next->sp = at.sp;
        next->return_address = at.return_address;
        next->bp = at.bp;
        next++->rule = rule;
        const uint64_t cfa = at.sp + rule.offset();
        if (rule.kind() == Rule::Kind::from_sp && cfa <= stack_end &&
            is_code_address(load(cfa - 8))) [[likely]] {
            const uint64_t saved_bp = load(cfa - (rule.saved_bp() != 0 ? rule.saved_bp() : 8));
            at = {load(cfa - 8), cfa, rule.saved_bp() != 0 ? saved_bp : at.bp};
            continue;
        }

        if (rule.kind() == Rule::Kind::general) return Result::needs_cursor;
        if (rule.kind() == Rule::Kind::first && stack_end != 0) {
            attach(0, next - pending_);
            return Result::done;
        }
        if (rule.kind() == Rule::Kind::planted) --next;
        const bool after_guess =
            next - pending_ >= 2 && next[-2].rule.kind() == Rule::Kind::frame_pointer;
        ending = rule.kind() == Rule::Kind::first || rule.kind() == Rule::Kind::planted
                     ? Step::end
                     : step_unusual(at, rule, after_guess, stack_end, host);
        if (ending != Step::caller) break;
    }
    pending_count_ = next - pending_;
    if (ending == Step::caller || (next == full && ending == Step::cut)) return Result::needs_room;
    conclude(ending);
    return Result::done;
}

}  // namespace sonde::unwind
