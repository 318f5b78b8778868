// What the targets share.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/error.h"

namespace sonde::fuzz {

inline void require(bool condition, const char* what) {
    if (condition) return;
    std::fprintf(stderr, "Not so: %s\n", what);
    std::abort();
}

// A clear refusal of one step does not keep the next from being tried.
void attempt(const auto& step) {
    try {
        step();
    } catch (const base::Error& error) {
        require(*error.what() != '\0', "an error has a text");
    }
}

// Bytes that have a path, for as long as this lasts.
class MemoryFile {
public:
    explicit MemoryFile(std::string_view bytes) {
        require(file_ && base::write_all(file_.get(), bytes), "the input can be written to memory");
    }

    std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

private:
    base::Descriptor file_{memfd_create("input", MFD_CLOEXEC)};
};

}  // namespace sonde::fuzz
