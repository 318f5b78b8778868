// The suppression that --gen-suppressions offers for a finding.
#pragma once

#include <string>
#include <vector>

#include "profile/findings.h"

namespace sonde::render {

struct NewSuppression {
    struct Frame {
        bool is_function = false;  // Or else an object.
        std::string name;
    };

    std::string kind;   // "Memcheck:Addr4"
    std::string extra;  // A line, or empty.
    std::vector<Frame> frames;

    // As it would stand in a file.
    std::string text() const;
};

NewSuppression suppression_for(const profile::Finding& finding);
NewSuppression suppression_for(const profile::LossRecord& record);

}  // namespace sonde::render
