// The code of several profiles in one set of tables, where what they share is kept once.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <string>
#include <tuple>

#include "profile/profile.h"

namespace sonde::formats {

// A module is known by its build id, or else by its path, and a frame by its offset in the file. So
// neither where a host keeps a binary nor where it was loaded matters.
class CodeSum {
public:
    // What the other profile's ids have become.
    struct Ids {
        base::Table<profile::ModuleId, profile::ModuleId> modules;
        base::Table<profile::FrameId, profile::FrameId> frames;
        base::Table<profile::StackId, profile::StackId> stacks;
    };

    // Moves the code of `other` into `sum`, in time that follows the size of `other`. Between
    // calls, nothing else may change the code of `sum`.
    Ids add(profile::Profile& sum, profile::Profile& other);

private:
    // Rows by the bytes of their keys.
    using Index = absl::flat_hash_map<std::string, uint32_t>;

    void index_first(profile::Profile& sum);
    base::Table<profile::ModuleId, profile::ModuleId> add_modules(profile::Profile& sum,
                                                                  const profile::Profile& other);
    void add_lines(profile::Profile& sum, profile::Profile& other, const Ids& ids);
    void add_shared_frames(profile::Profile& sum, const profile::Profile& other, Ids& ids);
    void add_listings(profile::Profile& sum, profile::Profile& other);
    bool is_news(const profile::CodeBlock& block);
    bool keep_news(profile::SourceText& text);

    bool has_index_ = false;
    Index modules_;
    Index files_;
    Index functions_;
    Index frames_;
    absl::flat_hash_map<std::pair<profile::StackId, profile::FrameId>, profile::StackId> stacks_;
    absl::flat_hash_set<profile::ModuleId> doubtful_modules_;
    absl::flat_hash_set<std::string> blocks_;
    absl::flat_hash_map<std::string, absl::flat_hash_set<uint32_t>> source_lines_;  // By file.
};

}  // namespace sonde::formats
