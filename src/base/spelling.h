#pragma once

#include <span>
#include <string>
#include <string_view>

namespace sonde::base {

// " Did you mean a, b or c?" for the candidates nearest to a word, or nothing if none is near.
// Each is shown after the prefix, such as the dashes of an option.
std::string suggest(std::string_view word, std::span<const std::string_view> candidates,
                    std::string_view prefix = "");

}  // namespace sonde::base
