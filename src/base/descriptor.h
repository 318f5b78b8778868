#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace sonde::base {

// Owns a file descriptor, or none.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() { close(); }

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }
    void close();

private:
    int number_ = -1;
};

// Opens for reading, close-on-exec. On failure the result is empty and errno says why.
Descriptor open_for_reading(const std::string& path);

// Reads to the end of input. On failure the result is empty and errno says why.
std::optional<std::string> read_all(int descriptor);
std::optional<std::string> read_file(const std::string& path);

// Writes every byte. On failure returns false, and errno says why.
[[nodiscard]] bool write_all(int descriptor, std::string_view bytes);

}  // namespace sonde::base
