#include "cli/choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/spelling.h"

namespace sonde::cli {

std::string either_of(std::span<const std::string_view> words) {
    if (words.size() < 2) return std::string(words.empty() ? "" : words.front());
    return fmt::format("{} or {}", fmt::join(words.first(words.size() - 1), ", "), words.back());
}

size_t choose(std::string_view option, std::string_view text,
              std::span<const std::string_view> words) {
    const auto found = std::ranges::find(words, text);
    if (found != words.end()) return found - words.begin();
    base::fail("{} takes {}, not '{}'.{}", option, either_of(words), text,
               base::suggest(text, words));
}

}  // namespace sonde::cli
