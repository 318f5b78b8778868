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

std::string function_keys(const profile::Profile& profile, const analysis::FunctionCost& row,
                          const analysis::Measure& measure) {
    const profile::Function& function = profile.functions[row.function];
    return fmt::format(
        R"("name": {}, "module": {}, "file": {}, "line": {}, "self": {}, "total": {})",
        json_string(function.name),
        json_string(base::file_name(profile.modules[function.module].path)),
        json_string(profile.files[function.file]), function.line,
        format_exact(row.self, measure.decimals), format_exact(row.total, measure.decimals));
}

std::string warning_json(const profile::Warning& warning) {
    return fmt::format(R"({{"id": {}, "text": {}, "remedy": {}}})", json_string(warning.id),
                       json_string(warning.text), json_string(warning.remedy));
}

}  // namespace sonde::render
