#include "symbols/paths.h"

#include <algorithm>
#include <vector>

namespace sonde::symbols {

std::string join_path(std::string_view directory, std::string_view path) {
    if (path.starts_with('/')) directory = {};
    const bool is_absolute = path.starts_with('/') || directory.starts_with('/');
    std::vector<std::string_view> parts;
    for (std::string_view rest : {directory, path}) {
        while (!rest.empty()) {
            const std::string_view part = rest.substr(0, rest.find('/'));
            rest.remove_prefix(std::min(part.size() + 1, rest.size()));
            if (part == ".." && !parts.empty() && parts.back() != "..") {
                parts.pop_back();
            } else if (!part.empty() && part != "." && (part != ".." || !is_absolute)) {
                parts.push_back(part);
            }
        }
    }
    std::string joined = is_absolute ? "/" : "";
    for (const std::string_view part : parts) joined.append(part).push_back('/');
    if (!parts.empty()) joined.pop_back();
    return joined;
}

}  // namespace sonde::symbols
