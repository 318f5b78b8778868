#include "symbols/named_file.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace sonde::symbols {

base::Descriptor open_named_file(const std::string& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return {};
    // The flags are for a path that is replaced between the two calls.
    const int flags = S_ISREG(status.st_mode) ? O_RDONLY | O_NONBLOCK | O_NOCTTY : O_PATH;
    return base::Descriptor(::open(path.c_str(), flags | O_CLOEXEC));
}

}  // namespace sonde::symbols
