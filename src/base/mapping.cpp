#include "base/mapping.h"

#include <sys/mman.h>

namespace sonde::base {

Mapping::Mapping(size_t size, int protection, int flags, int descriptor, uint64_t offset) {
    void* start = ::mmap(nullptr, size, protection, flags, descriptor, static_cast<off_t>(offset));
    if (start == MAP_FAILED) return;
    data_ = static_cast<std::byte*>(start);
    size_ = size;
}

Mapping::~Mapping() {
    if (data_ != nullptr) ::munmap(data_, size_);
}

}  // namespace sonde::base
