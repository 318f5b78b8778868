#include "server/source_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "render/listing_text.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::server {

std::string source_note(const profile::Profile& code, const formats::SourceFolders& folders,
                        const analysis::SourceIndex& sources, const profile::SourceLine& line,
                        bool has_text, bool lacks_text) {
    const std::string& path = code.files[line.file];
    const profile::SourceCheck check = sources.check(line);
    if (has_text && !is_trusted(check)) {
        return render::describe_doubt(code, line, check) + " Its lines may not be those that ran.";
    }
    if (!lacks_text) return "";
    if (folders.find_inside(path)) {
        if (check == profile::SourceCheck::differs) {
            return render::describe_doubt(code, line, check) + " It is not shown.";
        }
        return has_text ? "" : path + " cannot be read, or lacks these lines.";
    }
    const size_t slash = path.rfind('/');
    const std::string folder =
        path.starts_with('/') ? path.substr(0, std::max<size_t>(slash, 1)) : ".";
    return fmt::format(
        "{} of {} is not shown. A profile could name any file, so source that it does not hold is "
        "read only from folders that you name: add {}, or --source-map OLD=NEW if it has moved.",
        has_text ? "Some" : "The text", path, render::format_command({"--source-dir", folder}));
}

void write_source_text(Reply& reply, const std::optional<std::string_view>& text) {
    constexpr size_t longest_source_line = 1000;
    reply.key("text");
    text ? reply.value(render::source_text(*text, longest_source_line)) : reply.null();
}

void write_source_line(Reply& reply, const profile::Profile& code,
                       const analysis::SourceIndex& sources, const profile::SourceLine& line) {
    reply.object([&] {
        reply.field("function", render::short_name(code.functions[line.function]));
        reply.field("file", code.files[line.file]);
        reply.field("line", line.line);
        write_source_text(reply, sources.text(line));
    });
}

}  // namespace sonde::server
