#include "translator/count/contexts.h"

#include <algorithm>

#include "translator/core/session.h"
#include "translator/count/cache_model.h"
#include "translator/count/calls.h"

namespace sonde::translator {
namespace {

constexpr uint32_t first_child_capacity = 256;
constexpr uint32_t most_child_capacity = 1 << 20;
constexpr uint32_t nodes_for_one_call = 4;

constexpr uint8_t long_tail_chain = 8;

// Recursion is folded once a thread has this many nodes, or a stack is this deep.
constexpr uint32_t nodes_before_folding = wire::nodes_per_buffer / 2;
constexpr uint16_t depth_before_folding = 2048;
// A function that calls itself from two places doubles its contexts at each depth.
constexpr uint32_t self_calls_before_folding = 16384;
// How many callers are searched for the same call, in shallow and in deep stacks.
constexpr uint32_t short_search = 12;
constexpr uint32_t long_search = 1024;
constexpr uint16_t greatest_depth = 60000;

uint64_t contexts_offset;
uint32_t node_bytes;

template <class Visit>
void for_each_context(Thread& thread, Visit visit) {
    for (Frame& frame : std::span(thread.top, thread.bottom)) visit(frame.caller);
}

class Tree {
public:
    explicit Tree(Thread& thread)
        : thread_(thread),
          state_(counting_of(thread)),
          counts_(thread.area().counts),
          nodes_(reinterpret_cast<Context*>(thread.memory(contexts_offset))),
          children_(reinterpret_cast<Child*>(thread.memory(children_offset))) {}

    uint32_t enter(uint32_t call) {
        if (state_.node_count + nodes_for_one_call > wire::nodes_per_buffer ||
            state_.child_count + nodes_for_one_call > most_child_capacity / 2) {
            move_to_next_buffer();
        }
        const uint32_t caller = counts_.running_offset;
        counts_.running_offset = offset_of(child(index_of(caller), call));
        return caller;
    }

    void open() {
        if (state_.node_count == 0) {
            state_.node_count = 1;
            state_.child_mask = (first_child_capacity - 1) * sizeof(Child);
        }
        move_to_buffer(0);
    }

    uint32_t index_of(uint32_t offset) const {
        return (offset - state_.buffer_offset) / node_bytes;
    }
    uint32_t offset_of(uint32_t index) const { return state_.buffer_offset + index * node_bytes; }
    Context& operator[](uint32_t index) const { return nodes_[index]; }

private:
    uint32_t capacity() const { return state_.child_mask / sizeof(Child) + 1; }
    uint64_t key_of(uint32_t parent, uint32_t call) const {
        return uint64_t{offset_of(parent)} << 32 | (call + 1);
    }
    uint64_t callee_of(uint32_t index) const { return call_numbered(nodes_[index].call).callee; }

    Child& entry_for(uint64_t key) const {
        uint32_t index =
            (key * golden_ratio >> child_hash_shift & state_.child_mask) / sizeof(Child);
        while (children_[index].key != key && children_[index].key != 0) {
            index = (index + 1) & (capacity() - 1);
        }
        return children_[index];
    }

    NearChildren& near_children(uint32_t parent) const {
        return reinterpret_cast<NearChildren&>(
            shared_node(thread_, offset_of(parent)).private_to_target);
    }

    // Returns the child's context, or 0.
    uint32_t find_child(uint32_t parent, uint32_t call) const {
        for (const NearChild& near : near_children(parent)) {
            if (near.call == call + 1 || near.call == 0) return near.context;
        }
        return entry_for(key_of(parent, call)).context;
    }

    void add_child(uint32_t parent, uint32_t call, uint32_t index) {
        for (NearChild& near : near_children(parent)) {
            if (near.call != 0) continue;
            near = {call + 1, offset_of(index)};
            return;
        }
        if (state_.child_count++ >= capacity() / 4 && capacity() < most_child_capacity)
            grow_table();
        const uint64_t key = key_of(parent, call);
        entry_for(key) = {key, offset_of(index)};
    }

    void grow_table() {
        const std::span table(children_, capacity());
        auto* old = static_cast<Child*>(thread_.pool.allocate(table.size_bytes()));
        std::ranges::copy(table, old);
        std::ranges::fill(table, Child{});
        state_.child_mask = (2 * table.size() - 1) * sizeof(Child);
        for (const Child& entry : std::span(old, table.size())) {
            if (entry.key != 0) entry_for(entry.key) = entry;
        }
        thread_.pool.free(old, table.size_bytes());
    }

    // Entries that lead to an earlier node are made again when they are next needed.
    void rebuild_children() {
        std::fill_n(children_, capacity(), Child{});
        state_.child_count = 0;
        for (uint32_t index = 1; index < state_.node_count; ++index) {
            add_child(nodes_[index].parent, nodes_[index].call, index);
        }
    }

    uint32_t child(uint32_t parent, uint32_t call) {
        if (const uint32_t context = find_child(parent, call)) return index_of(context);
        const uint32_t index = choose_child(parent, call);
        add_child(parent, call, index);
        return index;
    }

    uint32_t choose_child(uint32_t parent, uint32_t number) {
        const Call& call = call_numbered(number);
        if (call.is_tail && parent != 0) {
            if (const uint32_t index = child_for_jump(parent, call, number)) return index;
        }
        if (const uint32_t index = find_earlier_recursion(parent, number)) {
            counts_.has_folded_recursion = 1;
            return index;
        }
        if (nodes_[parent].depth == greatest_depth) return child(nodes_[parent].parent, number);
        const Context& above = nodes_[parent];
        nodes_[state_.node_count] = {
            .parent = parent,
            .call = number,
            .depth = static_cast<uint16_t>(above.depth + 1),
            .tail_calls = static_cast<uint8_t>(
                call.is_tail && parent != 0 ? std::min(above.tail_calls + 1, 255) : 0),
            .is_selected = above.is_selected || call.is_selected};
        publish(state_.node_count++);
        counts_.node_counts[counts_.generation % 2].store(state_.node_count,
                                                          std::memory_order_release);
        return state_.node_count - 1;
    }

    // 0 if the jump makes an ordinary child.
    uint32_t child_for_jump(uint32_t parent, const Call& call, uint32_t number) {
        const Context& from = nodes_[parent];
        for (uint32_t index = parent; call.is_side_entry; index = nodes_[index].parent) {
            if (callee_of(index) == call.callee) return index;
            if (nodes_[index].tail_calls == 0) break;
        }
        if (const Call& arrival = call_numbered(from.call); arrival.is_in_transit) {
            Call direct = call;
            direct.site = arrival.site;
            direct.site_module = arrival.site_module;
            direct.is_tail = arrival.is_tail;
            return child(from.parent, number_call(direct));
        }
        // Only a function that the chain has further up is left out, so every total stays exact.
        const bool is_left_out = from.tail_calls >= long_tail_chain &&
                                 is_on_path(callee_of(parent), from.parent, long_search);
        return is_left_out ? child(from.parent, number) : 0;
    }

    bool is_on_path(uint64_t callee, uint32_t index, uint32_t steps) const {
        for (; index != 0 && steps-- > 0; index = nodes_[index].parent) {
            if (callee_of(index) == callee) return true;
        }
        return false;
    }

    // A caller that the same call led to, and that has all of the parent's functions on its stack.
    uint32_t find_earlier_recursion(uint32_t parent, uint32_t call) const {
        const bool is_deep = nodes_[parent].depth >= depth_before_folding;
        const bool is_self_call = parent != 0 && callee_of(parent) == call_numbered(call).callee;
        if (!is_deep && counts_.generation == 0 && state_.node_count < nodes_before_folding &&
            !(is_self_call && ++state_.self_call_count > self_calls_before_folding)) {
            return 0;
        }
        const uint32_t search = is_deep ? long_search : short_search;
        uint32_t earlier = parent;
        for (uint32_t steps = 0; earlier != 0 && nodes_[earlier].call != call; ++steps) {
            earlier = steps < search ? nodes_[earlier].parent : 0;
        }
        if (earlier == 0) return 0;
        for (uint32_t index = parent; index != earlier; index = nodes_[index].parent) {
            if (!is_on_path(callee_of(index), earlier, 4 * search)) return 0;
        }
        return earlier;
    }

    void publish(uint32_t index) const {
        wire::ContextNode& node = shared_node(thread_, offset_of(index));
        std::memset(&node, 0, node_bytes);
        node.parent = nodes_[index].parent;
        node.call = nodes_[index].call;
    }

    // Gives a new index to the contexts that the thread can come back to. Returns how many.
    uint32_t number_needed_nodes(uint32_t running) const {
        const std::span nodes(nodes_, state_.node_count);
        for (Context& node : nodes) node.new_index = 0;
        const auto mark = [&](uint32_t offset) {
            for (uint32_t index = index_of(offset); index != 0 && nodes_[index].new_index == 0;
                 index = nodes_[index].parent) {
                nodes_[index].new_index = 1;
            }
        };
        mark(running);
        for_each_context(thread_, mark);
        uint32_t count = 1;
        for (Context& node : nodes) node.new_index = node.new_index != 0 ? count++ : 0;
        return count;
    }

    void move_to_buffer(uint32_t buffer) {
        uint32_t running = state_.last_running;
        if (number_needed_nodes(running) > wire::nodes_per_buffer / 2) {
            for_each_context(thread_, [&](uint32_t& context) { context = running; });
            number_needed_nodes(running);
        }
        const uint32_t new_offset = buffer * wire::nodes_per_buffer * node_bytes;
        const auto move = [&](uint32_t& context) {
            context = new_offset + nodes_[index_of(context)].new_index * node_bytes;
        };
        move(running);
        for_each_context(thread_, move);
        const std::span nodes(nodes_, state_.node_count);
        for (Context& node : nodes) node.parent = nodes_[node.parent].new_index;
        state_.node_count = 1;
        for (const Context& node : nodes) {
            if (node.new_index != 0) nodes_[state_.node_count++] = node;
        }
        state_.buffer_offset = new_offset;
        for (uint32_t index = 0; index < state_.node_count; ++index) publish(index);
        rebuild_children();
        counts_.node_counts[buffer] = state_.node_count;
        counts_.running_offset = running;
    }

    void move_to_next_buffer() {
        finish_last_level(thread_);
        const uint32_t generation = counts_.generation + 1;
        for (uint32_t read = 0; thread_.area_index != no_area && is_recorded() &&
                                (read = counts_.generations_read) + 1 < generation;) {
            wait_for_recorder(counts_.generations_read, read);
        }
        state_.last_running = counts_.running_offset;
        move_to_buffer(generation % 2);
        counts_.generation = generation;
        ring_doorbell();
    }

    Thread& thread_;
    Counting& state_;
    wire::ThreadCounts& counts_;
    Context* nodes_;
    Child* children_;
};

}  // namespace

void start_contexts() {
    node_bytes = settings.node_bytes();
    children_offset = add_tool_memory(most_child_capacity * sizeof(Child), page_bytes);
    contexts_offset = add_tool_memory(wire::nodes_per_buffer * sizeof(Context));
}

void open_contexts(Thread& thread) { Tree(thread).open(); }

Context& context_at(Thread& thread, uint32_t offset) {
    const Tree tree(thread);
    return tree[tree.index_of(offset)];
}

uint32_t offset_of_context(Thread& thread, uint32_t index) { return Tree(thread).offset_of(index); }

void settle_pending(Thread& thread) {
    wire::ThreadCounts& counts = thread.area().counts;
    for (uint8_t event = 0; event < wire::static_event_count; ++event) {
        const int64_t count = counts.pending_count(event);
        if (count == 0) continue;
        counts.pending[event] -= count;
        std::atomic_signal_fence(std::memory_order_seq_cst);
        node_word(thread, running_context(thread), wire::Counted{event}) += count;
    }
}

uint32_t enter_context(Thread& thread, uint32_t call) { return Tree(thread).enter(call); }

}  // namespace sonde::translator
