// Compilers, demanglers and tools spell one function in many ways. This takes a name apart into
// what every spelling has, and what only some have.
#pragma once

#include <string>
#include <string_view>

namespace sonde::analysis {

struct NameParts {
    // The name as it was, without the marks of a clone, a version or a hash.
    std::string plain;
    // What every spelling has: "app::Queue::push", "main::{lambda}::operator()".
    std::string stem;
    // The rest have no spaces, and are empty where the name does not say.
    std::string arguments;   // Of templates. Also Rust's trait, and an anonymous namespace.
    std::string parameters;  // With qualifiers.
    std::string ordinal;     // The numbers that a compiler gave to lambdas or to twin statics.
    std::string line;        // Of a lambda that is named after it.
};

NameParts split_name(std::string_view demangled);

}  // namespace sonde::analysis
