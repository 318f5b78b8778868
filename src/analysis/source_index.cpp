#include "analysis/source_index.h"

#include "base/text.h"

namespace sonde::analysis {
namespace {

std::vector<std::string_view> split_lines(std::string_view text) {
    std::vector<std::string_view> lines = base::split(text, "\n");
    for (std::string_view& line : lines) line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    return lines;
}

}  // namespace

SourceIndex::SourceIndex(const profile::Profile& profile) : profile_(profile) {
    for (const profile::SourceText& row : profile.source_texts) {
        File& file = files_[{row.module, row.file}];
        if (file.unsplit.empty()) file.check = row.check;
        for (const profile::SourceText::Excerpt& excerpt : row.excerpts) {
            if (!excerpt.text.empty()) file.unsplit.push_back(&excerpt);
        }
    }
}

const SourceIndex::File* SourceIndex::find(const profile::SourceLine& line) const {
    const auto found = files_.find({profile_.functions[line.function].module, line.file});
    return found != files_.end() ? &found->second : nullptr;
}

std::optional<std::string_view> SourceIndex::text(const profile::SourceLine& line) const {
    const File* file = find(line);
    if (file == nullptr) return std::nullopt;
    for (const profile::SourceText::Excerpt* excerpt : std::exchange(file->unsplit, {})) {
        std::vector<std::string_view> lines = split_lines(excerpt->text);
        std::vector<std::string_view>& run = file->runs[excerpt->first_line];
        if (lines.size() > run.size()) run = std::move(lines);
    }
    // Excerpts can overlap.
    for (auto run = file->runs.upper_bound(line.line); run != file->runs.begin();) {
        const auto& [first, lines] = *--run;
        if (line.line - first < lines.size()) return lines[line.line - first];
    }
    return std::nullopt;
}

profile::SourceCheck SourceIndex::check(const profile::SourceLine& line) const {
    const File* file = find(line);
    return file != nullptr ? file->check : profile::SourceCheck::missing;
}

}  // namespace sonde::analysis
