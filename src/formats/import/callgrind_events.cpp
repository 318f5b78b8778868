#include "formats/import/callgrind_events.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/import/scan.h"

namespace sonde::formats {
namespace {

std::vector<std::pair<std::string, uint64_t>> parse_event_terms(std::string_view formula) {
    std::vector<std::pair<std::string, uint64_t>> terms;
    while (!formula.empty()) {
        std::string_view term = scan::trim(scan::take_until(formula, '+'));
        uint64_t factor = 1;
        term.remove_prefix(std::from_chars(term.begin(), term.end(), factor).ptr - term.begin());
        term.remove_prefix(std::min(term.find_first_not_of(" \t*"), term.size()));
        terms.emplace_back(scan::take_word(term), factor);
    }
    return terms;
}

// What stands in the brackets that end a name, as in "Memory_(bytes)".
std::string_view bracketed_unit(std::string_view name) {
    const size_t open = name.rfind('(');
    if (open == std::string_view::npos || !name.ends_with(')')) return {};
    return name.substr(open + 1, name.size() - open - 2);
}

// Sonde writes "NAME (UNIT)", or "NAME (1e-DECIMALS UNIT)".
profile::MetricId add_sondes_metric(std::string_view long_name, Builder& builder) {
    std::string_view unit = bracketed_unit(long_name);
    const std::string_view name = long_name.substr(0, long_name.rfind(" ("));
    uint32_t decimals = 0;
    if (unit.starts_with("1e-")) {
        const std::string_view scale = scan::take_word(unit).substr(3);
        std::from_chars(scale.begin(), scale.end(), decimals);
        unit.remove_prefix(std::min<size_t>(1, unit.size()));
    }
    const profile::MetricId id = builder.metric(name, unit);
    builder.profile().metrics[id].decimals = decimals;
    return id;
}

}  // namespace

void CallgrindEvents::define(std::string_view text) {
    const size_t colon = std::min(text.find(':'), text.size());
    const size_t equals = std::min(text.find('='), colon);
    std::string_view before = text.substr(0, equals);
    const std::string name(scan::take_word(before));
    if (name.empty() || order_.size() >= most_callgrind_events) return;
    if (!definitions_.contains(name)) order_.push_back(name);
    Definition& definition = definitions_[name];
    if (equals < colon) {
        definition.terms = parse_event_terms(text.substr(equals + 1, colon - equals - 1));
    }
    if (const size_t start = text.find_first_not_of(" \t", colon + 1); start != text.npos) {
        definition.long_name = text.substr(start);
    }
}

profile::MetricId CallgrindEvents::add_metric(const std::string& name, Builder& builder,
                                              bool is_sondes) const {
    const auto found = definitions_.find(name);
    const std::string_view long_name =
        found == definitions_.end() ? std::string_view() : found->second.long_name;
    if (is_sondes && !bracketed_unit(long_name).empty()) {
        return add_sondes_metric(long_name, builder);
    }
    if (name == "Ir") return builder.metric("instructions", "count");
    for (const std::string_view unit :
         {bracketed_unit(name), bracketed_unit(long_name), std::string_view(name)}) {
        if (unit == "ns" || unit == "nanoseconds") return builder.metric(name, "ns");
        if (unit == "bytes" || unit == "B") return builder.metric(name, "bytes");
    }
    return builder.metric(name, "count");
}

void CallgrindEvents::choose(std::string_view text, Builder& builder, bool is_sondes) {
    std::vector<std::string> names;
    while (names.size() <= most_callgrind_events) {
        const std::string_view word = scan::take_word(text);
        if (word.empty()) break;
        names.emplace_back(word);
    }
    columns_ = names.size();
    factors_.assign(columns_, std::vector<long double>(columns_));
    for (size_t column = 0; column < columns_; ++column) factors_[column][column] = 1;
    for (const std::string& name : order_) {
        const auto& terms = definitions_[name].terms;
        const auto place_of = [&](const std::string& event) {
            return static_cast<size_t>(std::ranges::find(names, event) - names.begin());
        };
        const auto is_known = [&](const auto& term) { return place_of(term.first) < names.size(); };
        if (terms.empty() || place_of(name) < names.size()) continue;
        if (!std::ranges::all_of(terms, is_known)) continue;
        std::vector<long double> factors(columns_);
        for (const auto& [event, factor] : terms) {
            const std::vector<long double>& parts = factors_[place_of(event)];
            for (size_t i = 0; i < columns_; ++i) factors[i] += factor * parts[i];
        }
        factors_.push_back(std::move(factors));
        names.push_back(name);
    }
    metrics_.clear();
    for (const std::string& name : names) {
        profile::MetricId id = add_metric(name, builder, is_sondes);
        // Two columns of one name are still two metrics.
        if (std::ranges::find(metrics_, id) != metrics_.end()) {
            id = builder.metric(fmt::format("{}#{}", name, metrics_.size() + 1), "count");
        }
        metrics_.push_back(id);
    }
}

int64_t CallgrindEvents::computed(size_t metric, std::span<const int64_t> row) const {
    long double sum = 0;
    for (size_t i = 0; i < columns_; ++i) sum += factors_[metric][i] * row[i];
    return std::abs(sum) < 0x1p63L ? static_cast<int64_t>(sum) : INT64_MAX;
}

}  // namespace sonde::formats
