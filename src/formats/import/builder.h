// Fills a profile's tables for an importer, giving equal things one id.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "profile/profile.h"

namespace sonde::formats {

// Thrown where the file's name is not known. The text is a clause.
class OverLimit : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Builder {
public:
    Builder(std::string_view format, profile::Clock clock);

    // For the rows that need no id, and for the run.
    profile::Profile& profile() { return profile_; }

    // An empty path is the module, or the file, that the source does not name.
    profile::ModuleId module(std::string_view path);
    profile::FileId file(std::string_view path);
    // Functions of one symbol and module are told apart by `file`.
    profile::FunctionId function(std::string_view symbol, profile::ModuleId module,
                                 profile::FileId file = {}, uint32_t line = 0);

    // Innermost function first. `offset` is 0 where the source has no addresses.
    profile::FrameId frame(std::span<const profile::SourceLine> lines, uint64_t offset = 0);
    profile::FrameId frame(const profile::SourceLine& line, uint64_t offset = 0) {
        return frame(std::span(&line, 1), offset);
    }
    // For a source that has only names.
    profile::FrameId frame(std::string_view symbol, std::string_view module_path = {});
    profile::StackId stack(profile::StackId caller, profile::FrameId frame);

    // Ids are 0 where the source has none. A process takes the name of its main or first thread.
    profile::ThreadId thread(uint32_t pid = 0, uint32_t tid = 0, std::string_view name = {});
    // The first is the default. `metric` gives one name one id. Both throw OverLimit.
    profile::MetricId add_metric(profile::Metric metric);
    profile::MetricId metric(std::string_view name, std::string_view unit, bool is_sampled = false);

    // The same id is kept once.
    void warn(std::string_view id, std::string text, std::string remedy = {});
    // The file stops short: warns, and makes the profile incomplete. `where` is such as "line 7".
    void mark_cut(const std::string& name, std::string_view where);
    // The same, for a whole file that says it was exported from an incomplete one.
    void mark_unfinished_source(const std::string& name);

    profile::Profile finish() && { return std::move(profile_); }

private:
    profile::Profile profile_;
    absl::flat_hash_map<std::string, profile::ModuleId> modules_;
    absl::flat_hash_map<std::string, profile::FileId> files_;
    // Keyed by the bytes of their fields, which are put together in `key_`.
    absl::flat_hash_map<std::string, profile::FunctionId> functions_;
    absl::flat_hash_map<std::string, profile::FrameId> frames_;
    std::string key_;
    absl::flat_hash_map<std::pair<profile::StackId, profile::FrameId>, profile::StackId> stacks_;
    absl::flat_hash_map<uint32_t, profile::ProcessId> processes_;
    absl::flat_hash_map<std::pair<uint32_t, uint32_t>, profile::ThreadId> threads_;
};

}  // namespace sonde::formats
