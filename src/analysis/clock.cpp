#include "analysis/clock.h"

#include <charconv>
#include <cmath>

#include "base/quantity.h"
#include "base/text.h"

namespace sonde::analysis {

using profile::Clock;

std::string describe_moment(Clock clock, profile::Time time) {
    const auto amount = static_cast<double>(time);
    if (clock == Clock::bytes) return base::format_bytes(amount) + " allocated and freed";
    if (clock != Clock::instructions) return base::format_duration(amount);
    std::string text = base::format_bytes(amount);
    text.pop_back();
    return text + (text.ends_with(' ') ? "instructions" : " instructions");
}

std::optional<profile::Time> parse_moment(Clock clock, std::string_view text) {
    if (clock != Clock::instructions && clock != Clock::bytes) return base::to_duration(text);
    if (text.ends_with(unit_of(clock))) text.remove_suffix(1);
    const size_t prefix = text.empty() ? text.npos : std::string_view("kMGT").find(text.back());
    if (prefix != text.npos) text.remove_suffix(1);
    double count = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    if (prefix != text.npos) count *= std::pow(1000, prefix + 1);
    if (error != std::errc() || end != text.end() || !(count >= 0 && count < 9e18)) {
        return std::nullopt;
    }
    return std::llround(count);
}

std::string_view unit_of(Clock clock) {
    return clock == Clock::bytes ? "B" : clock == Clock::instructions ? "i" : "ms";
}

int64_t in_unit(Clock clock, profile::Time time) {
    return clock == Clock::nanoseconds ? time / 1'000'000 : time;
}

}  // namespace sonde::analysis
