// Numbers with units, as people type them. Errors are base::Error, and name the option.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace sonde::base {

// "1.5s", "200ms", "2m", "1h", "1d"; a bare number is seconds. In nanoseconds.
std::optional<int64_t> to_duration(std::string_view text);
int64_t parse_duration(std::string_view option, std::string_view text);

// "4096", "512k", "1.5MB", "2GiB". Only the forms with an i are powers of 1024.
uint64_t parse_bytes(std::string_view option, std::string_view text);

}  // namespace sonde::base
