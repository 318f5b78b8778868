#include "cli/valgrind/scratch_recording.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <map>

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

std::vector<RecordedProcess> recorded_processes(const profile::Profile& profile) {
    std::vector<RecordedProcess> processes;
    std::map<uint32_t, size_t> places;
    for (const profile::Process& image : profile.processes) {
        const auto [place, is_new] = places.try_emplace(image.pid, processes.size());
        if (is_new) processes.emplace_back();
        processes[place->second] = {.pid = image.pid,
                                    .command = image.command,
                                    .is_fork = is_new && image.parent,
                                    .has_escaped = image.ending == profile::Ending::exec};
    }
    return processes;
}

}  // namespace sonde::cli
