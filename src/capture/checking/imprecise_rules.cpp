#include "capture/checking/imprecise_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "symbols/instructions.h"

namespace sonde::capture {

void ImpreciseRules::add(const wire::ImageChecks& image) {
    for (uint32_t mnemonic = 0; mnemonic < image.imprecise.size(); ++mnemonic) {
        const uint64_t count = image.imprecise[mnemonic];
        const std::string_view name = count != 0 ? symbols::name_mnemonic(mnemonic) : "";
        if (!name.empty()) counts_[name] += count;
    }
}

std::optional<profile::Warning> ImpreciseRules::warning() const {
    constexpr size_t most_named = 12;
    if (counts_.empty()) return std::nullopt;
    std::vector<std::pair<std::string_view, uint64_t>> order(counts_.begin(), counts_.end());
    std::ranges::stable_sort(order, std::greater(), [](const auto& entry) { return entry.second; });
    std::vector<std::string> list;
    for (const auto& [name, count] : std::span(order).first(std::min(order.size(), most_named))) {
        list.push_back(
            fmt::format("{} ({})", name, base::format_count(static_cast<int64_t>(count))));
    }
    if (order.size() > most_named)
        list.push_back(fmt::format("{} more", order.size() - most_named));
    return profile::Warning{
        "imprecise-rules",
        fmt::format("uninitialised data went through instructions whose whole result is then taken "
                    "for uninitialised: {}.",
                    fmt::join(list, ", ")),
        "A report about a value that one of them computed may be false."};
}

}  // namespace sonde::capture
