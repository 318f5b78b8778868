#include "capture/surroundings.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/descriptor.h"
#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

std::string cpu_model() {
    // Only the first processor: the whole file is slow to make on a large machine.
    std::array<char, 1024> start{};
    const ssize_t size =
        read(base::open_for_reading("/proc/cpuinfo").get(), start.data(), start.size());
    return std::string(
        field_text({start.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))}, "model name"));
}

}  // namespace

profile::Run describe_surroundings(const Options& options, const Clock& clock) {
    utsname system{};
    uname(&system);
    std::error_code error;
    return {.command = options.pid != 0 ? read_command(options.pid) : options.command,
            .directory = std::filesystem::read_symlink(
                proc_path(options.pid != 0 ? options.pid : getpid(), "cwd"), error),
            .host = system.nodename,
            .cpu_model = cpu_model(),
            .sonde_version = options.version,
            .start_unix_ns = clock.to_unix(0)};
}

}  // namespace sonde::capture
