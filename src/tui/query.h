#pragma once

#include <string>
#include <string_view>

#include "tui/picture.h"

namespace sonde::tui {

// Text to search for. Case matters only if it has a capital letter.
class Query {
public:
    explicit Query(std::string_view text = "");

    const std::string& text() const { return text_; }
    bool is_in(std::string_view text) const { return find(text, 0) != text.npos; }
    // Gives each match a span of its own.
    void mark(Line& line) const;

private:
    size_t find(std::string_view text, size_t from) const;

    std::string text_;
    bool heeds_case_;
};

}  // namespace sonde::tui
