#include "base/mapping.h"

#include <sys/mman.h>

namespace sonde::base {

Mapping::Mapping(size_t size, int protection, int flags, int descriptor) {
    void* start = ::mmap(nullptr, size, protection, flags, descriptor, 0);
    if (start == MAP_FAILED) return;
    data_ = static_cast<std::byte*>(start);
    size_ = size;
}

Mapping::~Mapping() {
    if (data_ != nullptr) ::munmap(data_, size_);
}

}  // namespace sonde::base
