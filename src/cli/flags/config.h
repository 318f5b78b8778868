// Options in a TOML file. A table such as [record] is for that command; the keys above the tables
// are for every command that has them. What is typed wins.
#pragma once

#include "cli/flags/words.h"

namespace sonde::cli {

void add_config_options(CLI::App& command, const char* heading);

// Adds the options of the file that --config names, if any. Throws base::Error.
void apply_config(const CLI::App& app, const CLI::App& command, TypedWords& typed);

// Adds the command's table to the file that --save-config names, if any. Throws base::Error.
void save_config(const CLI::App& command, const TypedWords& typed);

}  // namespace sonde::cli
