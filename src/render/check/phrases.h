// Memcheck's fixed phrases, which people search for and scripts match.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/findings.h"

namespace sonde::render {

// "definitely lost", "still reachable".
std::string_view leak_phrase(profile::LeakKind kind);

// "40 bytes in 1 blocks".
std::string bytes_in_blocks(const profile::LeakAmount& amount);

// "40 bytes in 1 blocks are definitely lost in loss record 1 of 2".
std::string loss_phrase(const profile::LossRecord& record, uint32_t record_count);

// "Access not within mapped region". Empty if the signal does not come from a fault.
std::string_view fault_phrase(const profile::FatalSignal& signal);
bool has_fault_address(const profile::FatalSignal& signal);

// "Open file descriptor 3: /dev/null".
std::string descriptor_phrase(const profile::LeftDescriptor& descriptor);

// The lines under "HEAP SUMMARY:" and "LEAK SUMMARY:".
std::vector<std::string> heap_summary_lines(const profile::HeapSummary& heap);
std::vector<std::string> leak_summary_lines(const profile::LeakCheck& check);

// "ERROR SUMMARY: 3 errors from 1 contexts (suppressed: 0 from 0)".
std::string error_summary_line(const profile::ErrorSummary& summary);

// "used_suppression:      3 name file:2".
std::string suppression_use_line(const profile::SuppressionUse& use);

// What to say after a crash before which no error was found.
std::string blind_spots(bool checks_definedness);

}  // namespace sonde::render
