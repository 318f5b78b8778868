// What the listings of source and of assembly share.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

struct ListingOptions {
    std::string function;  // As base::FunctionName reads it. Empty for the hottest.
    double threshold = 0;  // What has less of the total is shown only beside what has more.
    size_t limit = SIZE_MAX;
};

struct CodeCost {
    int64_t self = 0;
    int64_t total = 0;  // With inlined code and callees. Recursion counts once.
    int64_t own = 0;    // For the user's code: with the library code that it calls or inlines.
};

// The functions that a name means, with the code that is inlined into them. No name means all.
class PickedCode {
public:
    // Throws base::Error, with the nearest names, if the recording has no such function.
    PickedCode(const profile::Profile& profile, const std::string& name);

    bool is_everything() const { return is_everything_; }
    bool names(profile::FunctionId function) const { return named_[function]; }
    // Those of an address's lines, innermost first, that are picked.
    std::span<const profile::SourceLine> within(std::span<const profile::SourceLine> lines) const;

private:
    bool is_everything_;
    base::Table<profile::FunctionId, bool> named_;
};

// Each charged stack once, with its sum.
std::vector<Charge> sum_by_stack(const profile::Profile& profile, const Costs& costs);

// The source lines that a profile holds.
class SourceIndex {
public:
    explicit SourceIndex(const profile::Profile& profile);

    std::optional<std::string_view> text(const profile::SourceLine& line) const;
    profile::SourceCheck check(const profile::SourceLine& line) const;

private:
    struct File {
        profile::SourceCheck check = profile::SourceCheck::missing;
        std::map<uint32_t, std::string_view> lines;
    };

    const File* find(const profile::SourceLine& line) const;

    const profile::Profile& profile_;
    std::map<std::pair<profile::ModuleId, profile::FileId>, File> files_;
};

}  // namespace sonde::analysis
