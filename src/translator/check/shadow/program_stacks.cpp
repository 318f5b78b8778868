#include "translator/check/shadow/program_stacks.h"

#include <algorithm>

namespace sonde::translator {

Lock program_stacks_lock;

namespace {

using wire::AddressRange;

constexpr size_t most_registered_stacks = 1 << 24;

struct OwnedStack {
    AddressRange range;
    int32_t tid;
};

// By number. One that is free is empty, and its start is the next free number.
Table<AddressRange> registered;
uint64_t first_free_number;
Table<OwnedStack> owned;

// The last few. glibc maps a stack just before it starts the thread, or takes it from a small
// cache.
std::array<AddressRange, 256> mapped;
size_t mapped_count;

bool contains(const AddressRange& range, uint64_t address) {
    return address >= range.start && address < range.end;
}

bool is_registered(uint64_t number) {
    return number < registered.size() && registered[number].end != 0;
}

}  // namespace

uint64_t register_stack(AddressRange range) {
    const Locked locked(program_stacks_lock);
    if (registered.size() == 0) {
        registered.reserve_items(most_registered_stacks);
        registered.add({});
    }
    range.end = std::max<uint64_t>(range.end, 1);
    if (const uint64_t number = first_free_number) {
        first_free_number = registered[number].start;
        registered[number] = range;
        return number;
    }
    if (registered.room() == 0) return most_registered_stacks;
    return &registered.add(range) - registered.begin();
}

void change_stack(uint64_t number, AddressRange range) {
    const Locked locked(program_stacks_lock);
    if (is_registered(number) && range.end != 0) registered[number] = range;
}

void deregister_stack(uint64_t number) {
    const Locked locked(program_stacks_lock);
    if (!is_registered(number)) return;
    registered[number] = {first_free_number, 0};
    first_free_number = number;
}

void note_stack_mapping(AddressRange range) {
    const Locked locked(program_stacks_lock);
    mapped[mapped_count++ % mapped.size()] = range;
}

AddressRange stack_below(uint64_t top) {
    const Locked locked(program_stacks_lock);
    for (size_t age = 1; age <= std::min(mapped_count, mapped.size()); ++age) {
        const AddressRange& range = mapped[(mapped_count - age) % mapped.size()];
        if (contains(range, top - 1)) return {range.start, top};
    }
    return {};
}

AddressRange running_stack(Thread& thread) {
    const uint64_t pointer = thread[Reg::rsp];
    if (registered.size() != 0) {
        const Locked locked(program_stacks_lock);
        for (const AddressRange& range : registered) {
            if (contains(range, pointer)) return range;
        }
    }
    const AddressRange own = checking_of(thread).stack;
    const auto alternate = address_of(thread.signals.alternate_stack.ss_sp);
    const bool is_on_alternate = pointer - alternate < thread.signals.alternate_stack.ss_size;
    return contains(own, pointer) && !is_on_alternate ? own : AddressRange();
}

int32_t owner_of_stack(uint64_t address) {
    const Locked locked(program_stacks_lock);
    for (const OwnedStack& stack : owned) {
        if (contains(stack.range, address)) return stack.tid;
    }
    return 0;
}

void add_thread_stack(Thread& thread) {
    const Locked locked(program_stacks_lock);
    if (owned.begin() == nullptr) owned.reserve_items(wire::thread_area_count);
    if (owned.room() != 0) owned.add({checking_of(thread).stack, checking_of(thread).tid});
}

void remove_thread_stack(Thread& thread) {
    const Locked locked(program_stacks_lock);
    OwnedStack* found = std::ranges::find(owned, checking_of(thread).tid, &OwnedStack::tid);
    if (found == owned.end()) return;
    *found = owned.end()[-1];
    owned.truncate(owned.size() - 1);
}

void forget_thread_stacks() { owned.truncate(0); }

}  // namespace sonde::translator
