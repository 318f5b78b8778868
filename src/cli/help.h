// `sonde help` and `sonde completion`.
#pragma once

#include <string>
#include <string_view>

#include "cli/help/manual.h"

namespace sonde::cli {

struct HelpOptions {
    std::string topic;  // A command, "valgrind", or empty for `sonde` itself.
    std::string man_folder;
};

struct CompletionOptions {
    std::string shell;
};

int help(const HelpOptions& options, const Manual& manual);
int completion(const CompletionOptions& options, const Manual& manual);

// To standard output. `commands` are those that can follow this one.
void print_help(const Command& command, std::span<const Command> commands = {});

// The help of `sonde` itself, on standard error.
void print_usage(const Manual& manual);

}  // namespace sonde::cli
