#include "server/follower.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/descriptor.h"

namespace sonde::server {
namespace {

// The recorded program may need the cores: a version lasts this many times the work that it took.
constexpr int version_to_work = 5;

// The recorder locks its file, but the lock does not show on another machine or on a copy. It also
// writes every half second.
bool is_being_written(const std::string& path) {
    constexpr auto longest_pause = std::chrono::seconds(2);
    std::error_code error;
    const auto written = std::filesystem::last_write_time(path, error);
    if (error) return false;
    const auto age = std::filesystem::file_time_type::clock::now() - written;
    if (std::chrono::abs(age) < longest_pause) return true;
    const base::Descriptor file = base::open_for_reading(path);
    return file && flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool can_be_read_again(const std::string& path) {
    std::error_code error;
    return path != "-" && std::filesystem::is_regular_file(path, error);
}

}  // namespace

Follower::Follower(std::vector<std::string> files, std::function<Opened()> read)
    : files_(std::move(files)), read_(std::move(read)) {
    if (!std::ranges::all_of(files_, can_be_read_again)) files_.clear();
    read_version(1);
}

std::string Follower::answer(std::string_view topic, const Question& question) {
    const Clock::time_point start = Clock::now();
    if (topic == "about") session_->set_growing(is_growing());
    std::string reply = session_->answer(topic, question);
    // Pages keep asking `about`, which must not put the next version off for ever.
    if (topic != "about") work_ += Clock::now() - start;
    return reply;
}

void Follower::refresh() {
    if (look_at_files() == states_ || Clock::now() - read_at_ < version_to_work * work_) return;
    read_version(version() + 1);
}

std::vector<Follower::FileState> Follower::look_at_files() const {
    constexpr int64_t second = 1'000'000'000;
    std::vector<FileState> states;
    for (const std::string& path : files_) {
        struct stat status {};
        // Rotation deletes old parts. What was read of them stays as it is.
        if (stat(path.c_str(), &status) != 0) return states_;
        states.emplace_back(status.st_ino, status.st_size,
                            status.st_mtim.tv_sec * second + status.st_mtim.tv_nsec);
    }
    return states;
}

// In this order: a writer that has just ended has changed its file.
bool Follower::is_growing() const {
    if (session_->opened().shown.profile.complete) return false;
    if (!std::ranges::all_of(files_, can_be_read_again)) return false;
    return std::ranges::any_of(files_, is_being_written) || look_at_files() != states_;
}

void Follower::read_version(uint32_t version) {
    read_at_ = Clock::now();
    states_ = look_at_files();
    auto session = std::make_unique<Session>(read_(), version);
    session_ = std::move(session);
    work_ = Clock::now() - read_at_;
}

}  // namespace sonde::server
