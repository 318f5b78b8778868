// What the recorder has found overwritten in the memory that it shares with the program.
//
// Data that makes no sense is skipped, and the recorder reads on. Damage is fatal if it is to a
// word by which the two sides wait for each other, or if it keeps coming. The recorder then closes
// the session, which lets every thread go on, and reads no more of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "profile/run.h"

namespace sonde::capture {

class SharedDamage {
public:
    // `part` is a literal that names what was overwritten, such as "a ring of events".
    void note(std::string_view part, uint64_t places = 1);
    void note_fatal(std::string_view part);

    uint64_t places() const { return places_; }
    bool is_fatal() const { return is_fatal_; }

    // The recorder has closed the session for it.
    void give_up(profile::Time now) { given_up_at_ = now; }
    bool has_given_up() const { return given_up_at_.has_value(); }

    // `lost` names what the recording lacks once the recorder has given up.
    std::optional<profile::Warning> warning(std::string_view lost) const;

private:
    std::string_view first_part_;
    uint64_t places_ = 0;
    bool is_fatal_ = false;
    std::optional<profile::Time> given_up_at_;
};

}  // namespace sonde::capture
