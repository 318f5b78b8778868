// Copies into the recording the source lines of the code that it keeps.
#pragma once

#include <map>
#include <set>

#include "capture/naming/name_book.h"

namespace sonde::capture {

// Not a system header, nor a library's or a crate's source.
bool is_own_source(std::string_view path);

class SourceKeeper {
public:
    // Without `keeps_text`, only what is needed to recognise each file later.
    SourceKeeper(NameBook& book, bool keeps_text) : book_(book), keeps_text_(keeps_text) {}

    // Wants the line of a symbol at a file offset and, in the user's files, those around it.
    // Returns about how many bytes that adds to the recording.
    size_t keep(profile::ModuleId module, symbols::Symbolizer& symbolizer, uint64_t offset,
                const symbols::Symbol& symbol, profile::FileId file);
    // Writes the wanted lines to the book.
    void flush();

private:
    struct File {
        profile::SourceText row;
        std::string text;            // As it was when first read, so that all excerpts agree.
        std::vector<size_t> starts;  // Of each line, and then the end.
        std::set<uint32_t> kept;
        std::set<uint32_t> waiting;
        bool is_written = false;

        std::string_view line(uint32_t number) const;
    };

    NameBook& book_;
    bool keeps_text_;
    std::map<std::pair<profile::ModuleId, profile::FileId>, File> files_;
};

}  // namespace sonde::capture
