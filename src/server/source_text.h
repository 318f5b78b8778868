// Source in an answer, and why it is missing or may be wrong.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/source_index.h"
#include "formats/source_folders.h"
#include "server/reply.h"

namespace sonde::server {

// The key "text", which can be null.
void write_source_text(Reply& reply, const std::optional<std::string_view>& text);

// An object with the line's place and text, as `Instruction.source` has them.
void write_source_line(Reply& reply, const profile::Profile& code,
                       const analysis::SourceIndex& sources, const profile::SourceLine& line);

// For the file of `line`, of which a listing has some text, lacks some, or both. Empty if there is
// nothing to say. Of a file outside the folders, it does not even tell whether there is one.
std::string source_note(const profile::Profile& code, const formats::SourceFolders& folders,
                        const analysis::SourceIndex& sources, const profile::SourceLine& line,
                        bool has_text, bool lacks_text);

}  // namespace sonde::server
