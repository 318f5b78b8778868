#pragma once

#include <string>
#include <string_view>

namespace sonde::symbols {

// The full C++ or Rust name, without Rust's hash. Any other symbol is returned as it is.
std::string demangle(std::string_view symbol);

}  // namespace sonde::symbols
