#pragma once

#include <span>
#include <string>

#include "analysis/call_tree.h"
#include "analysis/selection.h"

namespace sonde::render {

// The object of `report --json`. It has the key `tree` if one is given.
std::string json_report(const analysis::Selection& selection, const analysis::Costs& costs,
                        std::span<const analysis::TreeNode> tree = {});

}  // namespace sonde::render
