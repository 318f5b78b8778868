#include "render/json_parts.h"

#include "base/text.h"
#include "render/text.h"

namespace sonde::render {

std::string place_keys(const profile::Profile& profile, const profile::SourceLine& line) {
    const profile::Function& function = profile.functions[line.function];
    return fmt::format(R"("function": {}, "file": {}, "line": {}, "module": {})",
                       json_string(function.name), json_string(profile.files[line.file]), line.line,
                       json_string(base::file_name(profile.modules[function.module].path)));
}

std::string stack_json(const profile::Profile& profile,
                       std::span<const profile::SourceLine> lines) {
    const auto item = [&](auto& line) { return '{' + place_keys(profile, line) + '}'; };
    return '[' + joined(lines, item) + ']';
}

}  // namespace sonde::render
