#include "cli/valgrind/scratch_recording.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"

namespace sonde::cli {

ScratchRecording::ScratchRecording() {
    const char* folder = std::getenv("TMPDIR");
    base::Descriptor file(open(folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
    if (!file) file = base::Descriptor(memfd_create("sonde-recording", MFD_CLOEXEC));
    if (file) file_ = base::Descriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (!file_) {
        throw base::Error("cannot make a temporary file: " + base::describe_errno(errno),
                          base::status_recording_failed);
    }
}

std::string ScratchRecording::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

}  // namespace sonde::cli
