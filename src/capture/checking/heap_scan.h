// Sorts the blocks of a ScanMessage into the four kinds, with the scan of capture/memory.
#pragma once

#include "capture/checking/check_context.h"

namespace sonde::capture {

// Sites in the rows are stack numbers, all below `stack_limit`. With `classifies` false, every
// block is called reachable, and the heap is not read. `pid` is of a live thread. Throws
// base::Error, with a clause, if the process cannot be read.
std::vector<profile::LeakRow> scan_heap(CheckContext& context, const wire::ScanMessage& scan,
                                        pid_t pid, uint32_t stack_limit, bool classifies);

// Throws as the other does.
std::vector<wire::OpenDescriptor> read_opened_descriptors(const wire::ScanMessage& scan, pid_t pid);

}  // namespace sonde::capture
