#include "analysis/listing_parts.h"

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/patterns.h"
#include "base/error.h"
#include "base/function_name.h"

namespace sonde::analysis {
namespace {

[[noreturn]] void fail_unknown(const profile::Profile& profile, const std::string& name) {
    const std::string nearest = suggest_function(profile, name);
    base::fail("the recording has no function '{}'.{}", name,
               nearest.empty() ? " `sonde report --view flat` lists those that it has." : nearest);
}

std::vector<std::string_view> split_lines(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        lines.push_back(line.substr(0, line.size() - line.ends_with('\r')));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    return lines;
}

}  // namespace

PickedCode::PickedCode(const profile::Profile& profile, const std::string& name)
    : is_everything_(name.empty()) {
    const base::FunctionName typed(name);
    bool is_found = is_everything_;
    for (const profile::Function& function : profile.functions) {
        const bool is_named =
            !is_everything_ && (function.symbol == name || function.name == name ||
                                (function.name.find(typed.plain()) != name.npos &&
                                 typed.means(base::FunctionName(function.name))));
        named_.add(is_named);
        is_found |= is_named;
    }
    if (!is_found) fail_unknown(profile, name);
}

PickedCode::PickedCode(const profile::Profile& profile, const ListingOptions& options)
    : PickedCode(profile, options.id ? "" : options.function) {
    if (!options.id) return;
    is_everything_ = false;
    named_[*options.id] = true;
}

std::span<const profile::SourceLine> PickedCode::within(
    std::span<const profile::SourceLine> lines) const {
    while (!is_everything_ && !lines.empty() && !named_[lines.back().function]) {
        lines = lines.first(lines.size() - 1);
    }
    return lines;
}

std::vector<profile::FrameId> PickedCode::frames(const profile::Profile& profile) const {
    std::vector<profile::FrameId> found;
    for (const profile::FrameId id : profile.frames.ids()) {
        if (!within(profile.all_lines_of(id)).empty()) found.push_back(id);
    }
    return found;
}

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
