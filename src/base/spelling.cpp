#include "base/spelling.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace sonde::base {
namespace {

constexpr size_t most_suggestions = 3;

// Levenshtein's, ignoring case.
size_t edit_distance(std::string_view from, std::string_view to) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        size_t diagonal = row[0]++;
        for (size_t i = 0; i < to.size(); ++i) {
            const size_t replaced = diagonal + (lower(letter) != lower(to[i]) ? 1 : 0);
            diagonal = row[i + 1];
            row[i + 1] = std::min({replaced, row[i] + 1, diagonal + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string suggest(std::string_view word, std::span<const std::string_view> candidates,
                    std::string_view prefix) {
    const size_t limit = word.size() / 3 + 1;
    std::vector<std::pair<size_t, std::string_view>> near;
    for (const std::string_view candidate : candidates) {
        const size_t gap =
            std::max(word.size(), candidate.size()) - std::min(word.size(), candidate.size());
        const size_t distance = gap <= limit ? edit_distance(word, candidate) : limit + gap;
        const bool holds_word = word.size() >= 3 && candidate.find(word) != std::string_view::npos;
        if (distance <= limit || holds_word) near.emplace_back(distance, candidate);
    }
    std::ranges::sort(near);
    near.erase(std::unique(near.begin(), near.end()), near.end());
    near.resize(std::min(near.size(), most_suggestions));
    std::string text;
    for (size_t i = 0; i < near.size(); ++i) {
        const char* separator = i + 1 == near.size() ? " or " : ", ";
        text.append(i == 0 ? " Did you mean " : separator).append(prefix).append(near[i].second);
    }
    return text.empty() ? text : text + '?';
}

}  // namespace sonde::base
