#include "capture/stacks/finder.h"

#include <charconv>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "symbols/locations.h"

namespace sonde::capture::stacks {

Finder::Finder(const std::string& place, Describer& describer)
    : name_(place), describer_(describer) {
    const size_t colon = place.rfind(':');
    if (colon == std::string::npos || (colon != 0 && place[colon - 1] == ':')) return;
    const char* end = place.data() + place.size();
    const auto [rest, error] = std::from_chars(place.data() + colon + 1, end, line_);
    if (rest == end && error == std::errc() && line_ != 0 && colon != 0) {
        name_.resize(colon);
    } else if (place.find("[abi:") == std::string::npos) {
        base::fail("--at {}: expected FUNCTION or FILE:LINE, such as parse.c:120", place);
    }
}

const std::vector<uint64_t>& Finder::addresses_in(const Module& module) {
    const auto [entry, is_new] = addresses_.try_emplace(&module);
    if (!is_new) return entry->second;
    symbols::Symbolizer& symbolizer = describer_.symbolizer_of(module);
    if (line_ == 0) {
        entry->second = symbols::find_function(symbolizer, name_);
    } else {
        symbols::LineLocations found = symbols::find_line(symbolizer, name_, line_);
        entry->second = std::move(found.addresses);
        has_file_ |= found.has_file;
        nearest_lines_.insert(found.nearest_lines.begin(), found.nearest_lines.end());
    }
    has_found_ |= !entry->second.empty();
    return entry->second;
}

std::string Finder::explain_absence() {
    if (line_ == 0) {
        return fmt::format("there is no function {} in the program or its libraries.{}", name_,
                           suggest(name_));
    }
    if (!has_file_) {
        const std::string near = suggest(base::file_name(name_));
        return fmt::format("there is no code from {} in the program or its libraries.{}", name_,
                           near.empty() ? " Was it built with -g?" : near);
    }
    std::string near;
    const auto next = nearest_lines_.upper_bound(line_);
    if (next != nearest_lines_.begin()) near = fmt::format("{}:{}", name_, *std::prev(next));
    if (next != nearest_lines_.end()) {
        near += fmt::format("{}{}:{}", near.empty() ? "" : " or ", name_, *next);
    }
    return fmt::format("there is no code on line {} of {}.{}", line_, name_,
                       near.empty() ? "" : " Did you mean " + near + "?");
}

std::string Finder::suggest(std::string_view word) {
    std::vector<std::string> names;
    for (const auto& [module, addresses] : addresses_) {
        symbols::Symbolizer& symbolizer = describer_.symbolizer_of(*module);
        std::ranges::move(line_ == 0 ? symbols::list_function_names(symbolizer)
                                     : symbols::list_file_names(symbolizer),
                          std::back_inserter(names));
    }
    return base::suggest(word, std::vector<std::string_view>(names.begin(), names.end()));
}

}  // namespace sonde::capture::stacks
