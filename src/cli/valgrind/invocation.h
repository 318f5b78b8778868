// Valgrind's command line, with the options that come from its files and its variable.
#pragma once

#include <string>
#include <vector>

#include "cli/check/choices.h"

namespace sonde::cli {

struct Invocation {
    std::vector<std::string> own_words;  // The program's name and all of its options.
    std::vector<std::string> command;
    Choices choices;
    bool wants_help = false;
    bool wants_version = false;
};

// The first word is the program's name. Throws base::Error.
Invocation read_invocation(const std::vector<std::string>& words);

}  // namespace sonde::cli
