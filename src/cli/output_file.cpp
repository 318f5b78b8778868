#include "cli/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace sonde::cli {
namespace {

mode_t new_file_mode() {
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : name_(path), target_(path) {
    struct stat status {};
    const bool exists = stat(path.c_str(), &status) == 0;
    if (path == "-" || path == "/dev/stdout") {
        name_ = "to standard output";
        file_ = base::Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    } else if (exists && !S_ISREG(status.st_mode)) {
        file_ = base::Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    } else {
        if (exists && access(path.c_str(), W_OK) != 0) fail();
        if (exists) target_ = std::filesystem::canonical(path);
        std::string name = std::filesystem::path(target_).replace_filename(".sonde-XXXXXX");
        file_ = base::Descriptor(mkostemp(name.data(), O_CLOEXEC));
        if (!file_) fail();
        temporary_ = name;
        // Some file systems have no modes, and the contents matter more.
        fchmod(file_.get(), exists ? status.st_mode & 0777 : new_file_mode());
    }
    if (!file_) fail();
}

OutputFile::~OutputFile() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
    if (!base::write_all(file_.get(), bytes)) fail();
}

void OutputFile::commit() {
    if (temporary_.empty()) return;
    // A network file system may report a full disk no sooner than this.
    if (fdatasync(file_.get()) != 0 && errno != EINVAL) fail();
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
    temporary_.clear();
}

void OutputFile::fail() const {
    base::fail("cannot write {}: {}", name_, base::describe_errno(errno));
}

void outlive_size_limit() { std::signal(SIGXFSZ, SIG_IGN); }

void refuse_to_replace(const std::vector<std::string>& inputs, const std::string& output) {
    for (const std::string& file : inputs) {
        std::error_code missing;
        if (output != "-" && std::filesystem::equivalent(file, output, missing)) {
            base::fail("{} is the recording itself. Give -o another name.", output);
        }
    }
}

}  // namespace sonde::cli
