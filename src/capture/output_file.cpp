#include "capture/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/error.h"
#include "base/text.h"

namespace sonde::capture {
namespace {

std::string time_stamp(time_t time) {
    tm local{};
    localtime_r(&time, &local);
    std::array<char, 32> text{};
    return {text.data(), strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", &local)};
}

[[noreturn]] void fail_to_write(const std::string& path, std::string_view cause) {
    throw base::Error(fmt::format("cannot write {}: {}. Choose another file with -o.", path, cause),
                      base::status_recording_failed);
}

}  // namespace

std::string output_path(std::string_view pattern, std::string_view program, pid_t pid,
                        time_t time) {
    if (pattern.empty()) pattern = "%n.%p.sonde";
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

std::string path_of_part(std::string path, uint32_t part) {
    constexpr std::string_view ending = ".sonde";
    return path.insert(path.size() - (path.ends_with(ending) ? ending.size() : 0),
                       fmt::format(".{:06}", part));
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
    if (path_ == "-") {
        file_ = base::Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
        if (!file_) fail_to_write("standard output", base::describe_errno(errno));
        return;
    }
    // For its owner alone: it holds paths and command lines.
    constexpr int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | O_CREAT;
    file_ = base::Descriptor(open(path_.c_str(), flags | O_EXCL, 0600));
    is_new_ = static_cast<bool>(file_);
    if (!file_ && errno == EEXIST) file_ = base::Descriptor(open(path_.c_str(), flags, 0600));
    struct stat status {};
    if (!file_ || fstat(file_.get(), &status) != 0) {
        fail_to_write(path_, base::describe_errno(errno));
    }
    is_regular_ = S_ISREG(status.st_mode);
    if (is_regular_ && flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fail_to_write(path_, "another recording is being written to it");
    }
}

OutputFile::~OutputFile() {
    if (file_ && is_new_) unlink(path_.c_str());
}

base::Descriptor OutputFile::claim() {
    if (is_regular_ && !is_new_ && ftruncate(file_.get(), 0) != 0) {
        fail_to_write(path_, base::describe_errno(errno));
    }
    return std::move(file_);
}

}  // namespace sonde::capture
