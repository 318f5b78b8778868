#pragma once

#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/mapping.h"
#include "symbols/bytes.h"

namespace sonde::symbols {

struct GuardedRange;

inline int64_t unix_ns(timespec time) {
    return static_cast<int64_t>(time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec);
}

// A whole file mapped for reading. If the file is cut, the lost part reads as zeros instead of
// killing the process. That takes a handler for SIGBUS, so a reading thread must not block it.
class MappedFile {
public:
    // Throws base::Error with a clause that says what is wrong.
    explicit MappedFile(base::Descriptor file);
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile();

    Region bytes() const;
    int64_t written_unix_ns() const { return unix_ns(opened_.st_mtim); }

    // Whether the file has been written to. Deleting or renaming it changes nothing.
    bool has_changed() const;

private:
    base::Descriptor file_;
    struct stat opened_ {};
    base::Mapping mapping_;
    GuardedRange* guard_ = nullptr;
};

}  // namespace sonde::symbols
