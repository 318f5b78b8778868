// Massif's --alloc-fn and --ignore-fn.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/function_name.h"
#include "cli/check/choices.h"

namespace sonde::cli {

class MassifSites {
public:
    using Frames = std::span<const profile::NamedFrame>;

    explicit MassifSites(const MassifChoices& choices);

    // `frames` start at the caller of malloc or its kin. The result starts after the allocators.
    Frames trim(Frames frames) const;

    bool ignores_some() const { return !ignored_.empty(); }
    bool is_ignored(Frames frames) const;

private:
    struct Pattern {
        std::string text;
        base::FunctionName name;
    };

    static bool matches(const std::vector<Pattern>& patterns, const profile::NamedFrame& frame);

    std::vector<Pattern> allocators_;
    std::vector<Pattern> ignored_;
};

}  // namespace sonde::cli
