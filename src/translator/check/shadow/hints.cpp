#include "translator/check/shadow/hints.h"

#include "translator/check/heap/heap.h"
#include "translator/check/shadow/bulk_bytes.h"
#include "translator/check/shadow/program_stacks.h"
#include "translator/check/shadow/reservations.h"
#include "translator/check/shadow/shadow.h"
#include "translator/check/shadow/sparse_map.h"
#include "translator/check/shadow/values.h"
#include "translator/core/call_stack.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

using Word [[gnu::may_alias, gnu::aligned(1)]] = uint64_t;

// Like the hints, a bit for each byte.
constinit SparseMap<uint8_t, 3, 19> bans{};

uint8_t bits_between(uint64_t start, uint64_t end) {
    return static_cast<uint8_t>(((1U << (end - start)) - 1) << start % 8);
}

// Calls `part` for each end of the range that covers only some of 8 bytes, and `whole` for the
// rest.
template <class Part, class Whole>
void split_range(uint64_t start, uint64_t size, Part part, Whole whole) {
    const uint64_t end = start + size;
    const uint64_t first = std::min(round_up(start, 8), end);
    const uint64_t last = std::max(round_down(end, 8), first);
    if (start < first) part(start, bits_between(start, first));
    if (first < last) whole(first, last);
    if (last < end) part(last, bits_between(last, end));
}

bool is_banned(uint64_t address) { return has_bans && (bans.get(address) >> address % 8 & 1) != 0; }

uint64_t first_hint(uint64_t start, uint64_t end) {
    for (uint64_t address = start; address < end; address = round_down(address, 8) + 64) {
        const uint64_t bits = *reinterpret_cast<const Word*>(hints_at(address)) >> address % 8;
        if (bits != 0) return std::min(end, address + __builtin_ctzll(bits));
        if (end - address > 512)
            address +=
                8 * round_down(count_zeros(hints_at(address) + 8, (end - address) / 8 - 8), 8);
    }
    return end;
}

bool is_below_stack(Thread& thread, uint64_t address) {
    if (address >= thread[Reg::rsp] - red_zone_bytes) return false;
    const wire::AddressRange stack = running_stack(thread);
    return address >= stack.start && address < stack.end;
}

bool is_out_of_bounds(Thread& thread, uint64_t address) {
    return (is_in_heap(address) && !is_in_live_block(address)) || is_banned(address) ||
           is_below_stack(thread, address);
}

void start_bans() {
    const Locked locked(bans.lock);
    if (!has_bans) bans.start();
    has_bans = true;
}

// The ban must end with its frame, so every return is made to pass through the dispatcher.
void watch_stack_ban(Thread& thread, uint64_t start) {
    ThreadChecking& state = checking_of(thread);
    if (start < state.stack.start || start >= state.stack.end) return;
    state.lowest_forbidden =
        state.is_forbidding_stack ? std::min(state.lowest_forbidden, start) : start;
    state.is_forbidding_stack = true;
    forget_continuations(thread);
}

}  // namespace

void set_hints(uint64_t start, uint64_t size) {
    if (!has_hints(start, size)) return;
    split_range(
        start, size,
        [](uint64_t at, uint8_t bits) { __atomic_or_fetch(hints_at(at), bits, __ATOMIC_RELAXED); },
        [](uint64_t from, uint64_t to) { fill_bytes(hints_at(from), 0xff, (to - from) / 8); });
}

void clear_hints(uint64_t start, uint64_t size, bool is_in_use) {
    if (!has_hints(start, size)) return;
    split_range(
        start, size,
        [](uint64_t at, uint8_t bits) {
            if ((*hints_at(at) & bits) != 0)
                __atomic_and_fetch(hints_at(at), ~bits, __ATOMIC_RELAXED);
        },
        [&](uint64_t from, uint64_t to) {
            clear_sparsely(hints_at(from), (to - from) / 8, is_in_use);
        });
}

void lift_bans(uint64_t start, uint64_t size) {
    if (!has_bans || !has_hints(start, size)) return;
    split_range(
        start, size,
        [](uint64_t at, uint8_t bits) {
            if (bans.get(at) != 0) __atomic_and_fetch(&bans.at(at), ~bits, __ATOMIC_RELAXED);
        },
        [](uint64_t from, uint64_t to) { bans.fill(from, to, 0); });
}

void lift_stack_bans(Thread& thread) {
    ThreadChecking& state = checking_of(thread);
    // Above the red zone is not enough, since the locals of a leaf lie in it.
    const uint64_t dead_end = thread.top->stack == thread[Reg::rsp] ? 0 : thread[Reg::rsp];
    if (dead_end <= state.lowest_forbidden || dead_end >= state.stack.end) return;
    lift_bans(state.lowest_forbidden, dead_end - state.lowest_forbidden);
    state.lowest_forbidden = dead_end;
}

void forbid(uint64_t start, uint64_t size) {
    if (size == 0 || !has_hints(start, size)) return;
    if (!has_bans) start_bans();
    if (!is_in_heap(start)) has_bans_outside_heap = true;
    watch_stack_ban(running_thread(), start);
    split_range(
        start, size,
        [](uint64_t at, uint8_t bits) { __atomic_or_fetch(&bans.at(at), bits, __ATOMIC_RELAXED); },
        [](uint64_t from, uint64_t to) { bans.fill(from, to, 0xff); });
    set_hints(start, size);
}

void allow_undefined(uint64_t start, uint64_t size, wire::Origin origin) {
    clear_hints(start, size);
    lift_bans(start, size);
    undefine(start, size, tag_of(origin));
}

void allow_defined(uint64_t start, uint64_t size) {
    clear_hints(start, size);
    lift_bans(start, size);
    reset_values(start, size);
}

uint64_t first_unaddressable(Thread& thread, uint64_t start, uint64_t size) {
    const uint64_t end = start + size;
    if (is_plainly_addressable(start, size)) return end;
    if (size != 0 && is_reserved(start)) return start;
    if (!has_hints(start, size)) {
        if (size == 0 || !has_hints(start, 1)) return end;
        // No mapping is that long.
        return first_unaddressable(thread, start, first_unmapped(start, size) - start);
    }
    for (uint64_t address = first_hint(start, end); address < end;
         address = first_hint(address + 1, end)) {
        if (is_out_of_bounds(thread, address)) return address;
        clear_hints(address, 1);
        if (is_out_of_bounds(thread, address)) set_hints(address, 1);  // Another thread freed it.
    }
    return end;
}

uint64_t first_unmapped(uint64_t start, uint64_t size) {
    uint8_t byte = 0;
    for (uint64_t done = 0; done < size; done += page_bytes - (start + done) % page_bytes) {
        if (is_reserved(start + done) || !read_program(start + done, byte)) return start + done;
    }
    return start + size;
}

uint64_t count_touchable(Thread& thread, uint64_t start, uint64_t size) {
    if (size == 0 || start >= addresses_end) return 0;
    const uint64_t mapped = first_unmapped(start, std::min(size, addresses_end - start)) - start;
    return first_unaddressable(thread, start, mapped) - start;
}

Lock& bans_lock() { return bans.lock; }

}  // namespace sonde::translator
