#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace sonde::base {

// Owns a memory mapping, or none.
class Mapping {
public:
    Mapping() = default;
    // The arguments are mmap's. On failure the mapping is empty and errno says why.
    Mapping(size_t size, int protection, int flags, int descriptor = -1, uint64_t offset = 0);
    Mapping(Mapping&& other) noexcept
        : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
    Mapping& operator=(Mapping&& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        return *this;
    }
    ~Mapping();

    std::byte* data() const { return data_; }
    size_t size() const { return size_; }
    explicit operator bool() const { return data_ != nullptr; }

private:
    std::byte* data_ = nullptr;
    size_t size_ = 0;
};

}  // namespace sonde::base
