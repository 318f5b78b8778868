// Matches a function's name as people type it against a demangled C++ or Rust name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::base {

class FunctionName {
public:
    explicit FunctionName(std::string_view text);

    // Whether this name could mean `whole`. It may leave out any leading scopes, any list of
    // template arguments, and the parameters.
    bool means(const FunctionName& whole) const;

    // Without template arguments and parameters: "push", and "app::Queue::push".
    const std::string& plain() const { return parts_.back().identifier; }
    std::string qualified() const;

private:
    struct Part {
        std::string identifier;
        std::string arguments;  // These two have no spaces.
        std::string parameters;
    };

    void add_rust_type(std::string_view inside);

    std::vector<Part> parts_;  // At least one.
};

}  // namespace sonde::base
