// The folders in which the user says that source is.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sonde::formats {

// Paths that start with `from` are sought under `to`.
struct PathMapping {
    std::string from;
    std::string to;
};

// Reads "OLD=NEW". Throws base::Error.
PathMapping parse_path_mapping(const std::string& text);

class SourceFolders {
public:
    SourceFolders() = default;
    // The values of --source-map and --source-dir. Throws base::Error.
    SourceFolders(const std::vector<std::string>& mappings, std::vector<std::string> directories);

    // By the first mapping that applies.
    std::optional<std::string> remap(const std::string& path) const;

    // The real path of the file that a profile's path means, if it is beneath a mapping's target or
    // one of the directories. Neither ".." nor a link leads out of those, and what is hidden in
    // them, such as .git or .ssh, is no source.
    std::optional<std::string> find_inside(const std::string& path) const;

private:
    std::vector<PathMapping> mappings_;
    std::vector<std::string> directories_;
};

}  // namespace sonde::formats
