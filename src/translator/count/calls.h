// Numbers each pair of a site and a callee, and tells the recorder.
#pragma once

#include "translator/core/edges.h"
#include "translator/support/lock.h"

namespace sonde::translator {

struct Call {
    uint64_t site;
    uint64_t callee;
    uint32_t site_module;
    uint32_t callee_module;
    bool is_tail;
    bool is_side_entry;
    bool is_in_transit;  // A stub or the lazy binder: what it jumps to takes its place.
    bool is_selected;

    bool operator==(const Call&) const = default;
};

extern Lock calls_lock;

void start_calls();

Call call_of(const Edge& edge);
uint32_t number_call(const Call& call);
const Call& call_numbered(uint32_t number);

}  // namespace sonde::translator
