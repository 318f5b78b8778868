#include "formats/source_folders.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "symbols/paths.h"

namespace sonde::formats {
namespace {

std::optional<std::string> apply_mapping(const PathMapping& mapping, const std::string& path) {
    const auto& [from, to] = mapping;
    if (from.empty() ? path.starts_with('/')
                     : !(path + '/').starts_with(from == "/" ? from : from + '/')) {
        return std::nullopt;
    }
    const size_t rest = path.find_first_not_of('/', from.size());
    return rest == std::string::npos ? to : to + '/' + path.substr(rest);
}

std::optional<std::string> real_path_beneath(const std::string& folder,
                                             const std::filesystem::path& path) {
    std::error_code error;
    const std::filesystem::path top = std::filesystem::canonical(folder, error);
    if (error) return std::nullopt;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    if (error) return std::nullopt;
    const auto [in_top, rest] = std::mismatch(top.begin(), top.end(), real.begin(), real.end());
    const auto is_hidden = [](const auto& part) { return part.native().starts_with('.'); };
    if (in_top != top.end() || std::any_of(rest, real.end(), is_hidden)) return std::nullopt;
    return real.native();
}

}  // namespace

PathMapping parse_path_mapping(const std::string& text) {
    const size_t sign = text.find('=');
    if (sign == std::string::npos || sign == 0 || sign + 1 == text.size()) {
        base::fail("--source-map takes OLD=NEW, such as /build/app=., not '{}'", text);
    }
    return {symbols::join_path("", text.substr(0, sign)), text.substr(sign + 1)};
}

SourceFolders::SourceFolders(const std::vector<std::string>& mappings,
                             std::vector<std::string> directories)
    : directories_(std::move(directories)) {
    for (const std::string& text : mappings) mappings_.push_back(parse_path_mapping(text));
    for (const std::string& path : directories_) {
        std::error_code error;
        if (!std::filesystem::is_directory(path, error)) {
            base::fail("--source-dir {} is not a directory", path);
        }
    }
}

std::optional<std::string> SourceFolders::remap(const std::string& path) const {
    for (const PathMapping& mapping : mappings_) {
        if (auto mapped = apply_mapping(mapping, path)) return mapped;
    }
    return std::nullopt;
}

std::optional<std::string> SourceFolders::find_inside(const std::string& path) const {
    for (const PathMapping& mapping : mappings_) {
        const auto mapped = apply_mapping(mapping, path);
        if (!mapped) continue;
        if (auto real = real_path_beneath(mapping.to, *mapped)) return real;
        break;
    }
    for (const std::string& folder : directories_) {
        // An absolute path stays as it is.
        if (auto real = real_path_beneath(folder, std::filesystem::path(folder) / path))
            return real;
    }
    return std::nullopt;
}

}  // namespace sonde::formats
