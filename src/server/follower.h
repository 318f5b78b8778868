// The latest version of files that may still grow.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "server/session.h"

namespace sonde::server {

// It is for one thread at a time.
class Follower {
public:
    // Reads the files at once, and whenever a refresh calls for it. Throws base::Error.
    Follower(std::vector<std::string> files, std::function<Opened()> read);

    uint32_t version() const { return session_->version(); }
    std::string answer(std::string_view topic, const Question& question);

    // Reads the files again if they have changed, unless that would keep a core too busy. If they
    // cannot be read, it throws base::Error and keeps its version.
    void refresh();

private:
    using Clock = std::chrono::steady_clock;
    using FileState = std::tuple<uint64_t, int64_t, int64_t>;  // Its inode, size and last write.

    std::vector<FileState> look_at_files() const;
    bool is_growing() const;
    void read_version(uint32_t version);

    std::vector<std::string> files_;  // None if any of them is a stream, which is read only once.
    std::function<Opened()> read_;
    std::vector<FileState> states_;  // From just before the last read.
    std::unique_ptr<Session> session_;
    Clock::time_point read_at_;
    Clock::duration work_{};  // On that read, and on answers since.
};

}  // namespace sonde::server
