// The instructions at which undefined data met a rule that errs on the side of a report.
#pragma once

#include <map>
#include <optional>

#include "profile/run.h"
#include "wire/checks.h"

namespace sonde::capture {

class ImpreciseRules {
public:
    // Once for each image, at its end.
    void add(const wire::ImageChecks& image);
    std::optional<profile::Warning> warning() const;

private:
    std::map<std::string_view, uint64_t> counts_;  // By mnemonic.
};

}  // namespace sonde::capture
