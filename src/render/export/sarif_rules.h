#pragma once

#include <string>
#include <string_view>

namespace sonde::render {

// What a SARIF file says of a kind of result.
struct SarifRule {
    std::string_view id;
    std::string_view title;
    std::string_view help;
    int weakness = 0;  // Its number in MITRE's list, or 0.
    std::string_view level = "error";

    std::string json() const;
};

// A kind that has no rule of its own gets a general one. `kind` must outlive the rule.
SarifRule sarif_rule(std::string_view kind);

}  // namespace sonde::render
