#include "formats/source_line.h"

#include <sys/stat.h>

#include "symbols/mapped_file.h"
#include "symbols/source_files.h"

namespace sonde::formats {

std::optional<std::string> read_source_line(const profile::NamedFrame& frame) {
    struct stat module {};
    if (frame.line == 0 || stat(frame.object.c_str(), &module) != 0) return std::nullopt;
    profile::SourceText expected{.built_unix_ns = symbols::unix_ns(module.st_mtim)};
    const std::string path =
        frame.directory.empty() ? frame.file : frame.directory + '/' + frame.file;
    const std::string text = symbols::read_source(path, symbols::Origin::compiler, expected);
    if (!is_trusted(expected.check)) return std::nullopt;
    std::string_view rest = text;
    for (uint32_t line = 1; line < frame.line && !rest.empty(); ++line) {
        rest.remove_prefix(rest.find('\n') + 1);
    }
    if (rest.empty()) return std::nullopt;
    return std::string(rest.substr(0, rest.find_first_of("\r\n")));
}

}  // namespace sonde::formats
