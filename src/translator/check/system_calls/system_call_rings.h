// io_uring fills buffers without a call for each, so they count as defined once they are submitted.
// Entries that a polling kernel thread takes before any call are missed.
#pragma once

#include "translator/check/system_calls/system_call_exchange.h"

namespace sonde::translator {

void describe_new_ring(const Exchange& call);
void describe_ring_mapping(const Exchange& call);  // For every mmap.
void describe_ring_entries(const Exchange& call);
void describe_ring_registration(const Exchange& call);

}  // namespace sonde::translator
