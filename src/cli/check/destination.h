// Where an option sends text or XML: a descriptor, a listener, a file, or a file for each process.
#pragma once

#include <optional>
#include <string>

#include "cli/check/file_pattern.h"
#include "cli/check/option_value.h"

namespace sonde::cli {

struct Destination {
    // These throw base::Error for a value of the wrong form.
    static Destination descriptor(const OptionValue& value);
    static Destination file(const OptionValue& value);
    static Destination socket(const OptionValue& value);

    struct Listener {
        uint32_t address = 0;  // In the network's byte order.
        uint16_t port = 0;
    };

    std::string option;  // As it was given, for messages.
    int number = 2;      // Unless there is one of the next two. -1 drops the text.
    std::optional<FilePattern> pattern;
    std::optional<Listener> listener;

    bool is_standard_error() const { return number == 2 && !pattern && !listener; }
    bool is_per_process() const { return pattern && pattern->is_per_process(); }
};

}  // namespace sonde::cli
