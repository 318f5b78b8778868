// Questions to /proc/PID/pagemap through PAGEMAP_SCAN (Linux 6.7), which passes over empty page
// tables: a program may reserve terabytes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>

#include "capture/process/proc.h"

namespace sonde::capture {

inline constexpr uint64_t page_is_present = 1 << 3;
inline constexpr uint64_t page_is_swapped = 1 << 4;

// Visits the start and end of each run of pages that are of any of those kinds. Returns how far it
// got, which is `start` if the kernel does not know the question.
uint64_t scan_page_map(int page_map, uint64_t start, uint64_t end, uint64_t kinds,
                       const std::function<void(uint64_t, uint64_t)>& visit);

// From 2.42, glibc guards a thread's stack with MADV_GUARD_INSTALL. Such a guard is no mapping, so
// neighbouring stacks show as one. Linux tells of them from 6.15.
using GuardRegions = std::map<uint64_t, uint64_t>;  // Starts, by their ends.
GuardRegions find_guard_regions(pid_t pid, std::span<const MapEntry> maps);

}  // namespace sonde::capture
