#include "translator/check/stacks.h"

#include <algorithm>
#include <bit>

#include "translator/core/session.h"

namespace sonde::translator {

Lock stacks_lock;

namespace {

constexpr unsigned first_table_bits = 12;
constexpr wire::StackNumber most_stacks = 1 << 30;  // An origin's tag has no more bits.

// A stack is known by 64 bits of hash. A million stacks collide once in 30 million runs.
struct StackEntry {
    uint64_t hash;
    wire::StackNumber number;
};

// Threads read it without the lock, so one that has been outgrown is never unmapped.
struct StackTable {
    unsigned bits;
    StackEntry* entries;

    StackEntry& entry_for(uint64_t hash) const {
        const size_t mask = (size_t{1} << bits) - 1;
        for (size_t index = hash >> (64 - bits);; index = (index + 1) & mask) {
            const uint64_t found = __atomic_load_n(&entries[index].hash, __ATOMIC_ACQUIRE);
            if (found == hash || found == 0) return entries[index];
        }
    }
};

std::array<StackTable, 32> tables;
std::atomic<StackTable*> table;
wire::StackNumber stack_count;
uint64_t salt;

uint64_t mix(uint64_t first, uint64_t second) {
    const auto product =
        static_cast<unsigned __int128>(first ^ golden_ratio) * (second ^ 0xe7037ed1a0b428db);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

void make_table(unsigned bits) {
    StackTable& made = tables[bits];
    made = {bits, static_cast<StackEntry*>(reserve(sizeof(StackEntry) << bits))};
    populate(made.entries, sizeof(StackEntry) << bits);
    if (const StackTable* old = table) {
        for (const StackEntry& entry : std::span(old->entries, size_t{1} << old->bits)) {
            if (entry.hash != 0) made.entry_for(entry.hash) = entry;
        }
    }
    table = &made;
}

[[gnu::noinline]] wire::StackNumber add_stack(uint64_t hash, uint64_t first,
                                              std::span<const Frame> frames, bool is_cut) {
    const Locked locked(stacks_lock);
    if (2 * stack_count >= 1U << table.load()->bits && stack_count < most_stacks / 2) {
        make_table(table.load()->bits + 1);
    }
    StackEntry& entry = table.load()->entry_for(hash);
    if (entry.hash == hash) return entry.number;
    if (stack_count + 1 == most_stacks / 2) return 0;
    std::array<uint64_t, wire::most_stack_depth> addresses;
    addresses[0] = first;
    std::ranges::transform(frames, addresses.begin() + 1, &Frame::return_address);
    entry.number = ++stack_count;
    send(wire::MessageKind::stack, {bytes_of(wire::StackMessage{entry.number, is_cut}),
                                    std::as_bytes(std::span(addresses.data(), frames.size() + 1))});
    __atomic_store_n(&entry.hash, hash, __ATOMIC_RELEASE);
    return entry.number;
}

wire::StackNumber number_stack(uint64_t first, std::span<const Frame> frames, bool is_cut) {
    // Two frames to a multiplication, and no multiplication waits for another.
    uint64_t sum = first + salt;
    size_t index = 0;
    for (; index + 1 < frames.size(); index += 2) {
        sum =
            std::rotl(sum, 5) + mix(frames[index].return_address, frames[index + 1].return_address);
    }
    const uint64_t hash = mix(sum, index < frames.size() ? frames[index].return_address : 0) | 1;
    const StackEntry& entry = table.load(std::memory_order_acquire)->entry_for(hash);
    return __atomic_load_n(&entry.hash, __ATOMIC_ACQUIRE) == hash
               ? entry.number
               : add_stack(hash, first, frames, is_cut);
}

}  // namespace

void start_stacks() {
    checking.stack_depth = std::clamp<uint32_t>(checking.stack_depth, 1, wire::most_stack_depth);
    make_table(first_table_bits);
}

wire::StackNumber current_stack(Thread& thread) {
    const auto depth = static_cast<size_t>(thread.bottom - thread.top);
    const size_t kept = std::min<size_t>(depth, checking.stack_depth - 1);
    return number_stack(thread.pc - checking_of(thread).pc_lead, {thread.top, kept}, kept < depth);
}

wire::StackNumber stack_of_one(uint64_t address) { return number_stack(address, {}, false); }

void forget_stacks() { salt += golden_ratio; }

}  // namespace sonde::translator
