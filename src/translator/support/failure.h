// Faults of the translator itself, as opposed to the program's.
#pragma once

#include <string_view>

#include "translator/support/text.h"

namespace sonde::translator {

inline constexpr int recording_failed_status = 125;

// Prints "sonde: " and the text, tells the recorder, and ends the process.
[[noreturn]] void fail_with(std::string_view text, int status = recording_failed_status);

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
    fail_with(Text(parts...).view());
}

void report_failures_to(void (*listener)(std::string_view));

}  // namespace sonde::translator
