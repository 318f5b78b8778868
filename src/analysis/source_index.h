// The source lines that a profile holds.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "profile/profile.h"

namespace sonde::analysis {

class SourceIndex {
public:
    explicit SourceIndex(const profile::Profile& profile);

    std::optional<std::string_view> text(const profile::SourceLine& line) const;
    profile::SourceCheck check(const profile::SourceLine& line) const;

private:
    struct File {
        profile::SourceCheck check = profile::SourceCheck::missing;
        // Excerpts are split when a line is first asked for, since few of the files are shown.
        mutable std::vector<const profile::SourceText::Excerpt*> unsplit;
        mutable std::map<uint32_t, std::vector<std::string_view>> runs;  // By first line.
    };

    const File* find(const profile::SourceLine& line) const;

    const profile::Profile& profile_;
    std::map<std::pair<profile::ModuleId, profile::FileId>, File> files_;
};

}  // namespace sonde::analysis
