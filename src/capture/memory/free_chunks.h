// The free parts of glibc's heaps, found by walking their chunks. They are full of stale pointers,
// which would keep leaks reachable wherever the heap must be a root.
#pragma once

#include <vector>

#include "capture/memory/survey.h"

namespace sonde::capture {

class FreeChunks {
public:
    FreeChunks() = default;
    // A heap whose chunks do not add up, and any other allocator's, has none.
    FreeChunks(RemoteMemory& memory, const Survey& survey);

    // Whether the main heap has more in it than chunks, as when the program calls sbrk too.
    bool has_foreign_parts() const { return has_foreign_parts_; }

    bool surely_holds(uint64_t address) const { return !sure_.empty() && holds(sure_, address); }

    // Chunks in a thread's cache or a fast bin stay marked as in use, and are known only by the
    // link in their first word, which a later owner may not have overwritten.
    bool likely_holds(uint64_t address) const {
        return surely_holds(address) || holds(likely_, address);
    }

private:
    using Ranges = std::vector<std::pair<uint64_t, uint64_t>>;  // Ends and starts, in order.

    static bool holds(const Ranges& ranges, uint64_t address);
    bool walk(RemoteMemory& memory, const Survey& survey, uint64_t start, uint64_t end);

    Ranges sure_;
    Ranges likely_;
    bool has_foreign_parts_ = false;
};

}  // namespace sonde::capture
