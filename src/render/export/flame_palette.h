// The colours of flame graphs. All are light enough for dark text, and stay apart for people who
// cannot tell red from green.
#pragma once

#include <string>

#include "analysis/selection.h"
#include "render/export/flame_picture.h"
#include "render/views.h"

namespace sonde::render {

inline constexpr const char* flame_grey = "#d9d9d9";

struct FlameColours {
    std::string legend_title;
    std::vector<FlameKey> legend;
    base::Table<profile::FunctionId, std::string> of_function;
};

FlameColours choose_flame_colours(const profile::Profile& profile, const analysis::Costs& costs,
                                  Palette palette);

}  // namespace sonde::render
