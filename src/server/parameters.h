// A request's parameters, which are named as the command line's options are.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/session.h"

namespace sonde::server {

struct Parameters {
    Question question;
    std::optional<uint32_t> version;  // That of which the asker holds the names.
};

// Throws base::Error for a name that it does not know, and for a bad value.
Parameters parse_parameters(const std::multimap<std::string, std::string>& words);

}  // namespace sonde::server
