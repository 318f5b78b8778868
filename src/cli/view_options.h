// The views by name, and the options that `report` and `export` share for them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/call_tree.h"
#include "cli/choice.h"
#include "cli/input.h"
#include "render/views.h"

namespace sonde::cli {

struct View {
    using Render = std::string (*)(const analysis::Selection&, const render::ViewOptions&);

    std::string_view name;
    Render text = nullptr;
    Render json = nullptr;                      // The keys that it adds.
    Render csv = nullptr;                       // Null if it is no table.
    std::string_view default_metric;            // Empty for the recording's.
    std::optional<analysis::TreeOptions> tree;  // The tree that it adds to the JSON.

    // Empty for the recording's default.
    std::string choose_metric(const analysis::Selection& selection, const std::string& asked) const;
};

Words view_names();
Words csv_view_names();

// Both throw base::Error, listing the views that there are.
const View& find_view(const std::string& name);
const View& find_csv_view(const std::string& name);

// As they were typed. Each is empty for the view's default.
struct ViewWords {
    std::string threshold;  // A percentage, with or without its sign.
    std::string limit;
    std::string depth;
    std::string at;
    std::string time_unit;
    bool stacks = false;
    std::string title;
    bool inverted = false;
    bool time_ordered = false;
    std::string palette;
    std::string edge_threshold;
    std::string root;
    std::string leaf;
    bool colour_by_self = false;
};

// In the order of their enumerations.
Words time_unit_names();
Words palette_names();

// Throws base::Error for a bad value, or for a timeline's option where there is no timeline.
render::ViewOptions parse_view_options(const InputOptions& input, const ViewWords& words,
                                       bool has_timeline);

}  // namespace sonde::cli
