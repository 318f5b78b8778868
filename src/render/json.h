#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analysis/call_tree.h"
#include "analysis/residency.h"
#include "analysis/selection.h"

namespace sonde::render {

// The object of `report --json`. It has the key `tree` if one is given, and ends in `view_keys`.
std::string json_report(const analysis::Selection& selection, const analysis::Costs& costs,
                        std::span<const analysis::TreeNode> tree = {},
                        std::string_view view_keys = {});

// An object, or null.
std::string residency_json(const analysis::Selection& selection,
                           const std::optional<analysis::Residency>& residency);

}  // namespace sonde::render
