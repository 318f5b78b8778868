// Adds up a Callgrind file's costs by source line. A line can come again any number of times: for
// each instruction, for each dump and, from Xdebug, for each call.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "formats/import/builder.h"
#include "formats/import/callgrind_events.h"

namespace sonde::formats {

class CallgrindCosts {
public:
    CallgrindCosts(Builder& builder, const CallgrindEvents& events)
        : builder_(builder), profile_(builder.profile()), events_(events) {}

    // Until `finish`, a frame's function is the index of a `Mention`.
    profile::FrameId place(uint32_t mention, profile::FileId file, uint32_t line);

    void add_own(profile::FrameId place, std::span<const int64_t> costs);
    // `costs` can be empty.
    void add_call(profile::FrameId from, profile::FrameId to, int64_t calls,
                  std::span<const int64_t> costs);

    // Turns what was added into samples and arcs. Call it before the thread or the events change.
    void flush(uint32_t pid, uint32_t tid);
    void finish(std::span<const profile::FunctionId> functions);

private:
    // Rows of one number for each event, and then the calls.
    template <class Key>
    struct Rows {
        std::vector<Key> keys;
        std::vector<int64_t> numbers;
    };

    size_t width() const { return events_.columns() + 1; }
    int64_t* own_row(profile::FrameId place);

    Builder& builder_;
    profile::Profile& profile_;
    const CallgrindEvents& events_;
    absl::flat_hash_map<std::pair<uint64_t, uint32_t>, profile::FrameId> places_;
    profile::SourceLine last_line_;
    profile::FrameId last_place_{};
    Rows<profile::FrameId> own_;
    base::Table<profile::FrameId, uint32_t> own_rows_;  // From 1, or 0 for none.
    Rows<std::pair<profile::FrameId, profile::FrameId>> calls_;
    absl::flat_hash_map<std::pair<profile::FrameId, profile::FrameId>, size_t> call_rows_;
};

}  // namespace sonde::formats
