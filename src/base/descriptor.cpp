#include "base/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace sonde::base {

void Descriptor::close() {
    if (number_ < 0) return;
    const int earlier_error = errno;
    ::close(std::exchange(number_, -1));
    errno = earlier_error;
}

Descriptor open_for_reading(const std::string& path) {
    return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

std::optional<std::string> read_all(int descriptor) {
    struct stat status {};
    const size_t expected = ::fstat(descriptor, &status) == 0 ? status.st_size : 0;
    std::string bytes(expected + 4096, '\0');
    size_t filled = 0;
    for (;;) {
        if (filled == bytes.size()) bytes.resize(2 * filled);
        const ssize_t count = ::read(descriptor, bytes.data() + filled, bytes.size() - filled);
        if (count == 0) break;
        if (count > 0) filled += count;
        if (count < 0 && errno != EINTR) return std::nullopt;
    }
    bytes.resize(filled);
    return bytes;
}

std::optional<std::string> read_file(const std::string& path) {
    const Descriptor file = open_for_reading(path);
    return file ? read_all(file.get()) : std::nullopt;
}

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count >= 0) bytes.remove_prefix(count);
        if (count < 0 && errno != EINTR) return false;
    }
    return true;
}

}  // namespace sonde::base
