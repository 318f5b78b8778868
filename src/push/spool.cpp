#include "push/spool.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "base/error.h"

namespace sonde::push {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view whole_ending = ".push";
constexpr std::string_view partial_ending = ".push-part";
constexpr uint64_t block_size = 4096;  // What even the smallest file takes of the disk.

[[noreturn]] void fail_in_spool(const std::string& folder, std::string_view cause) {
    base::fail("cannot use the spool {}: {}. Choose another folder with --spool.", folder, cause);
}

void make_private_folders(const fs::path& path) {
    if (mkdir(path.c_str(), S_IRWXU) == 0 || errno != ENOENT || !path.has_parent_path()) return;
    make_private_folders(path.parent_path());
    mkdir(path.c_str(), S_IRWXU);
}

}  // namespace

Spool::Spool(std::string folder, uint64_t most_bytes)
    : folder_(std::move(folder)), most_bytes_(most_bytes) {
    prepare();
}

std::string Spool::usual_folder() {
    for (const auto& [name, rest] : {std::pair("XDG_STATE_HOME", ""), {"HOME", "/.local/state"}}) {
        const char* root = std::getenv(name);
        if (root != nullptr && *root == '/') return fmt::format("{}{}/sonde/spool", root, rest);
    }
    base::fail("HOME is not set, so profiles have nowhere to wait. Name a folder with --spool.");
}

// Whoever could write there could have anything sent under this user's token.
void Spool::prepare() const {
    make_private_folders(folder_);
    const int cause = errno;
    struct stat status {};
    if (stat(folder_.c_str(), &status) != 0) fail_in_spool(folder_, base::describe_errno(cause));
    if (!S_ISDIR(status.st_mode)) fail_in_spool(folder_, "it is not a folder");
    if (status.st_uid != geteuid()) fail_in_spool(folder_, "it belongs to another user");
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
        fail_in_spool(folder_, "other users can write to it");
    }
    if (access(folder_.c_str(), W_OK) != 0) fail_in_spool(folder_, base::describe_errno(errno));
}

size_t Spool::add(std::string_view key, std::string_view request) const {
    prepare();  // It may have been cleared away.
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    const std::string stem =
        path_of(fmt::format("{:020}-{:08x}-{}", now.count(), std::random_device()(), key));
    const std::string partial = stem + std::string(partial_ending);
    const base::Descriptor file(
        open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!file || !base::write_all(file.get(), request) || fdatasync(file.get()) != 0 ||
        rename(partial.c_str(), (stem + std::string(whole_ending)).c_str()) != 0) {
        const int cause = errno;
        unlink(partial.c_str());
        fail_in_spool(folder_, base::describe_errno(cause));
    }
    return trim();
}

std::vector<std::string> Spool::names() const {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder_, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        std::string name = entry->path().filename();
        if (name.ends_with(whole_ending) || name.ends_with(partial_ending)) {
            names.push_back(std::move(name));
        }
    }
    std::ranges::sort(names);
    return names;
}

std::vector<std::string> Spool::waiting(std::string_view key) const {
    std::vector<std::string> own = names();
    const std::string ending = fmt::format("-{}{}", key, whole_ending);
    std::erase_if(own, [&](const std::string& name) { return !name.ends_with(ending); });
    return own;
}

base::Descriptor Spool::lock(const std::string& name) const {
    // For writing, since NFS locks no other kind exclusively.
    base::Descriptor file(open(path_of(name).c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
    struct stat status {};
    const bool is_ours = file && flock(file.get(), LOCK_EX | LOCK_NB) == 0 &&
                         fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) &&
                         status.st_nlink != 0;
    return is_ours ? std::move(file) : base::Descriptor();
}

std::optional<Spool::Taken> Spool::take(const std::string& name) const {
    base::Descriptor file = lock(name);
    std::optional<std::string> request = file ? base::read_all(file.get()) : std::nullopt;
    if (!request) return std::nullopt;
    return Taken{name, std::move(*request), std::move(file)};
}

void Spool::remove(const Taken& taken) const {
    if (unlink(path_of(taken.name).c_str()) != 0 && errno != ENOENT) {
        fail_in_spool(folder_, base::describe_errno(errno));
    }
}

size_t Spool::trim() const {
    std::vector<std::pair<std::string, uint64_t>> files;
    uint64_t total = 0;
    for (std::string& name : names()) {
        std::error_code error;
        const uint64_t size = fs::file_size(path_of(name), error);
        if (error) continue;
        files.emplace_back(std::move(name), (size + block_size - 1) / block_size * block_size);
        total += files.back().second;
    }
    size_t dropped = 0;
    for (const auto& [name, size] : files) {
        if (total <= most_bytes_) break;
        const base::Descriptor held = lock(name);
        if (held && unlink(path_of(name).c_str()) == 0) ++dropped;
        // One that is being sent stays, and a newer one goes in its place.
        if (access(path_of(name).c_str(), F_OK) != 0) total -= size;
    }
    return dropped;
}

}  // namespace sonde::push
