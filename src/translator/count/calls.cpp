#include "translator/count/calls.h"

#include "translator/core/session.h"
#include "translator/support/containers.h"

namespace sonde::translator {

Lock calls_lock;

namespace {

// The last numbers are kept for calls that have lost their site and callee.
constexpr size_t spare_calls = 64;

struct Entry {
    Call call;
    uint32_t next;  // Plus 1, of the entry before it with the same hash.
};

Table<Entry> entries;
Map<uint32_t> last_with_hash;

uint32_t find_or_add(const Call& call) {
    const uint64_t hash = (call.site * golden_ratio + call.callee + call.callee_module) | 1;
    uint32_t& last = last_with_hash.at(hash);
    for (uint32_t next = last; next != 0; next = entries[next - 1].next) {
        if (entries[next - 1].call == call) return next - 1;
    }
    if (entries.room() <= spare_calls && call.callee != 0) {
        return find_or_add({.is_tail = call.is_tail, .is_selected = call.is_selected});
    }
    send(wire::MessageKind::call, {bytes_of(wire::CallMessage{call.site, call.callee})});
    entries.add({call, last});
    last = entries.size();
    return last - 1;
}

}  // namespace

// A tag holds the number plus 1.
void start_calls() { entries.reserve_items(wire::most_calls - 1); }

Call call_of(const Edge& edge) {
    return {edge.transfer.site,
            edge.callee.entry,
            edge.transfer.from.module,
            edge.callee.module,
            edge.kind != Edge::Kind::call,
            edge.kind == Edge::Kind::side_entry,
            edge.callee.is_stub || edge.transfer.is_lazy_binding,
            edge.callee.is_selected};
}

uint32_t number_call(const Call& call) {
    const Locked locked(calls_lock);
    return find_or_add(call);
}

const Call& call_numbered(uint32_t number) { return entries[number].call; }

}  // namespace sonde::translator
