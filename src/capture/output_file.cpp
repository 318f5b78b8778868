#include "capture/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.h"
#include "base/text.h"

namespace sonde::capture {
namespace {

constexpr int output_flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | O_CREAT;
constexpr mode_t owner_only = S_IRUSR | S_IWUSR;  // It holds paths, command lines and source.

std::string time_stamp(time_t time) {
    tm local{};
    localtime_r(&time, &local);
    std::array<char, 32> text{};
    return {text.data(), strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", &local)};
}

// A process can be recorded many times, and the default name must not cost an earlier recording.
std::string unused_path(const std::string& stem) {
    std::string path = stem + ".sonde";
    for (int number = 2; access(path.c_str(), F_OK) == 0; ++number) {
        path = fmt::format("{}-{}.sonde", stem, number);
    }
    return path;
}

[[noreturn]] void fail_to_write(const std::string& path, std::string_view cause) {
    throw base::Error(fmt::format("cannot write {}: {}. Choose another file with -o.", path, cause),
                      base::status_recording_failed);
}

void lock_or_fail(const base::Descriptor& file, const std::string& path, int kind) {
    if (flock(file.get(), kind | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fail_to_write(path, "another recording is being written to it");
    }
}

}  // namespace

std::string output_path(std::string_view pattern, std::string_view program, pid_t pid,
                        time_t time) {
    if (pattern.empty()) return unused_path(fmt::format("{}.{}", base::file_name(program), pid));
    std::string path;
    for (size_t i = 0; i < pattern.size(); ++i) {
        if (pattern[i] != '%') {
            path += pattern[i];
            continue;
        }
        switch (++i < pattern.size() ? pattern[i] : '\0') {
            case 'p':
                path += std::to_string(pid);
                break;
            case 'n':
                path += base::file_name(program);
                break;
            case 't':
                path += time_stamp(time);
                break;
            case '%':
                path += '%';
                break;
            default:
                base::fail("-o {}: % must be followed by p (process id), n (name), t (time) or %",
                           pattern);
        }
    }
    return path;
}

void refuse_if_being_written(const std::string& path) {
    const base::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (file) lock_or_fail(file, path, LOCK_SH);
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
    if (path_ == "-") {
        file_ = base::Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
        if (!file_) fail_to_write("standard output", base::describe_errno(errno));
        return;
    }
    file_ = base::Descriptor(open(path_.c_str(), output_flags | O_EXCL, owner_only));
    is_new_ = static_cast<bool>(file_);
    if (!file_ && errno == EEXIST)
        file_ = base::Descriptor(open(path_.c_str(), output_flags, owner_only));
    struct stat status {};
    if (!file_ || fstat(file_.get(), &status) != 0) {
        fail_to_write(path_, base::describe_errno(errno));
    }
    is_regular_ = S_ISREG(status.st_mode);
    if (is_regular_) lock_or_fail(file_, path_, LOCK_EX);
}

OutputFile::~OutputFile() {
    if (file_ && is_new_) unlink(path_.c_str());
}

// Only its owner can change a file's mode.
void OutputFile::replace_other_users_file() {
    base::Descriptor own;
    if (unlink(path_.c_str()) == 0) {
        own = base::Descriptor(open(path_.c_str(), output_flags | O_EXCL, owner_only));
    }
    if (!own) fail_to_write(path_, "it is another user's file, and others could read it");
    flock(own.get(), LOCK_EX | LOCK_NB);
    fchmod(own.get(), owner_only);
    file_ = std::move(own);
}

base::Descriptor OutputFile::claim() {
    // An earlier file has a mode of its own, and the umask can take away the owner's rights too.
    // Some file systems have no modes.
    if (is_regular_ && fchmod(file_.get(), owner_only) != 0 && errno == EPERM && !is_new_) {
        replace_other_users_file();
    }
    if (is_regular_ && !is_new_ && ftruncate(file_.get(), 0) != 0) {
        fail_to_write(path_, base::describe_errno(errno));
    }
    return std::move(file_);
}

std::unique_ptr<OutputFile> open_if_possible(const Options& options, std::string name, pid_t pid) {
    std::ranges::replace(name, '/', '_');
    try {
        return std::make_unique<OutputFile>(output_path(options.output, name, pid, time(nullptr)));
    } catch (const base::Error& error) {
        if (!options.output.empty()) throw;
        options.say(fmt::format("no recording is kept: {}", error.what()), true);
        return std::make_unique<OutputFile>("/dev/null");
    }
}

}  // namespace sonde::capture
