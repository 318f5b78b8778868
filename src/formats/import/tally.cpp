#include "formats/import/tally.h"

#include <array>
#include <cmath>
#include <limits>

#include "formats/bounds.h"
#include "formats/import/scan.h"

namespace sonde::formats {
namespace {

constexpr auto tally_scales =
    std::to_array<long double>({1, 1e1L, 1e2L, 1e3L, 1e4L, 1e5L, 1e6L, 1e7L, 1e8L, 1e9L});

struct UnitSpellings {
    std::string_view words;
    std::string_view name;
    long double factor;
};

// The tools that print "KB" mean 1024.
constexpr auto known_units = std::to_array<UnitSpellings>({
    {"ns nanosecond nanoseconds", "ns", 1},
    {"us \u00b5s \u03bcs microsecond microseconds", "ns", 1e3L},
    {"ms millisecond milliseconds", "ns", 1e6L},
    {"s sec second seconds", "ns", 1e9L},
    {"min minute minutes", "ns", 60e9L},
    {"h hour hours", "ns", 3600e9L},
    {"B byte bytes Byte Bytes", "bytes", 1},
    {"KB KiB kb kilobyte kilobytes", "bytes", 0x1p10L},
    {"MB MiB mb megabyte megabytes", "bytes", 0x1p20L},
    {"GB GiB gb gigabyte gigabytes", "bytes", 0x1p30L},
    {"TB TiB", "bytes", 0x1p40L},
    {"cycle cycles", "cycles", 1},
    {"Kc", "cycles", 1e3L},
    {"Mc", "cycles", 1e6L},
    {"Gc", "cycles", 1e9L},
    {"Tc", "cycles", 1e12L},
    {"none", "count", 1},
});

// Whole, but for the error of the double that it came from.
bool is_nearly_whole(long double value) {
    return std::abs(value - std::rint(value)) <=
           std::abs(value) * 4 * std::numeric_limits<double>::epsilon();
}

}  // namespace

Unit find_unit(std::string_view spelling) {
    long double scale = 1;
    if (const size_t at = spelling.find("*1e-"); at != spelling.npos) {
        if (const auto decimals = scan::to_integer<uint8_t>(spelling.substr(at + 4))) {
            scale = std::pow(10.0L, -*decimals);
            spelling = spelling.substr(0, at);
        }
    }
    for (const UnitSpellings& unit : known_units) {
        for (std::string_view words = unit.words; !words.empty();) {
            if (scan::take_word(words) == spelling) {
                return {std::string(unit.name), unit.factor * scale};
            }
        }
    }
    return {spelling.empty() ? "count" : std::string(spelling), scale};
}

bool Tally::add(profile::Sample sample, long double value) {
    if (!magnitudes_.has(sample.metric)) magnitudes_.resize(profile_.metrics.size());
    const long double magnitude = magnitudes_[sample.metric] += std::abs(value);
    if (!(magnitude <= largest_total)) return false;

    const profile::Metric& metric = profile_.metrics[sample.metric];
    const auto has_room = [&](uint32_t decimals) {
        return decimals < tally_scales.size() &&
               magnitude * tally_scales[decimals] <= largest_total;
    };
    uint32_t decimals = metric.decimals;
    while (!is_nearly_whole(value * tally_scales[decimals]) && has_room(decimals + 1) &&
           metric.unit != "ns") {
        ++decimals;
    }
    while (!has_room(decimals)) --decimals;
    if (decimals != metric.decimals) set_decimals(sample.metric, decimals);
    sample.value = std::llrint(value * tally_scales[decimals]);
    profile_.samples.push_back(sample);
    return true;
}

// Room only shrinks, so this happens at most 18 times to a metric.
void Tally::set_decimals(profile::MetricId metric, uint32_t decimals) {
    const long double before = tally_scales[profile_.metrics[metric].decimals];
    profile_.metrics[metric].decimals = decimals;
    for (profile::Sample& sample : profile_.samples) {
        if (sample.metric != metric) continue;
        sample.value = std::llrint(sample.value * tally_scales[decimals] / before);
    }
}

}  // namespace sonde::formats
