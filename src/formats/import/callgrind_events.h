// The columns of a Callgrind file, as metrics.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/import/builder.h"

namespace sonde::formats {

class CallgrindEvents {
public:
    // An `event:` line: "Ir : Instructions", or "Misses = I1mr + 10 ILmr".
    void define(std::string_view text);
    // An `events:` line. Sonde's own files give each metric's real name in its definition.
    void choose(std::string_view text, Builder& builder, bool is_sondes);

    size_t columns() const { return columns_; }
    // The columns' metrics, and then those that are computed from them.
    const std::vector<profile::MetricId>& metrics() const { return metrics_; }
    // INT64_MAX if it does not fit.
    int64_t value(size_t metric, std::span<const int64_t> row) const {
        return metric < columns_ ? row[metric] : computed(metric, row);
    }

private:
    struct Definition {
        std::string long_name;
        std::vector<std::pair<std::string, uint64_t>> terms;
    };

    profile::MetricId add_metric(const std::string& name, Builder& builder, bool is_sondes) const;
    int64_t computed(size_t metric, std::span<const int64_t> row) const;

    std::map<std::string, Definition> definitions_;
    std::vector<std::string> order_;  // Of the definitions.
    size_t columns_ = 0;
    std::vector<profile::MetricId> metrics_;
    std::vector<std::vector<long double>> factors_;  // For each metric, of each column.
};

// What no real file comes near.
inline constexpr size_t most_callgrind_events = 100;

}  // namespace sonde::formats
