#include "capture/shared_damage.h"

#include <fmt/core.h>

#include "base/text.h"

namespace sonde::capture {

void SharedDamage::note(std::string_view part, uint64_t places) {
    constexpr uint64_t most_places = 100;
    if (places_ == 0) first_part_ = part;
    places_ += places;
    is_fatal_ |= places_ > most_places;
}

void SharedDamage::note_fatal(std::string_view part) {
    note(part);
    is_fatal_ = true;
}

std::optional<profile::Warning> SharedDamage::warning(std::string_view lost) const {
    if (places_ == 0) return std::nullopt;
    const std::string effect =
        given_up_at_ ? fmt::format("Sonde stopped reading it after {}, so later {} are missing",
                                   base::format_duration(static_cast<double>(*given_up_at_)), lost)
                     : "Some of what it did is missing";
    return profile::Warning{
        "lost-events",
        fmt::format("the program wrote over the memory that it shares with Sonde, first over {}. "
                    "{}, and other figures may be wrong.",
                    first_part_, effect),
        "Look for a write through a wild pointer."};
}

}  // namespace sonde::capture
