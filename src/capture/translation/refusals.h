// What the translator cannot run, and why.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profile/run.h"
#include "wire/preload.h"

namespace sonde::capture {

struct Program {
    std::string path;
    std::vector<std::string> arguments;
};

// What execvp would run for a command. Throws base::Error if it could not, or the translator
// cannot.
Program find_translatable(const std::vector<std::string>& command);

// For the programs that ran natively, with how often each did.
std::optional<profile::Warning> warn_of_untranslated(wire::Obstacle obstacle,
                                                     const std::map<std::string, int64_t>& runs);

}  // namespace sonde::capture
