#include "tui/query.h"

#include <algorithm>

#include "render/text.h"

namespace sonde::tui {
namespace {

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }

}  // namespace

Query::Query(std::string_view text)
    : text_(render::printable(text)), heeds_case_(std::ranges::any_of(text, is_capital)) {}

size_t Query::find(std::string_view text, size_t from) const {
    if (text_.empty()) return text.npos;
    if (heeds_case_) return text.find(text_, from);
    const auto found =
        std::search(text.begin() + from, text.end(), text_.begin(), text_.end(),
                    [](char a, char b) { return (is_capital(a) ? a - 'A' + 'a' : a) == b; });
    return found == text.end() ? text.npos : found - text.begin();
}

void Query::mark(Line& line) const {
    std::vector<Span> spans;
    for (const Span& span : line.spans) {
        size_t from = 0;
        for (size_t at = find(span.text, 0); at != span.text.npos; at = find(span.text, from)) {
            spans.push_back({span.text.substr(from, at - from), span.style});
            spans.push_back({span.text.substr(at, text_.size()), span.style, true});
            from = at + text_.size();
        }
        spans.push_back({span.text.substr(from), span.style});
    }
    line.spans = std::move(spans);
}

}  // namespace sonde::tui
