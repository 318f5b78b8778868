// A flame graph of any form, ready to be drawn.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.h"
#include "render/text.h"

namespace sonde::render {

// A browser cannot hold every frame of the largest profiles.
inline constexpr size_t most_flame_frames = 300'000;

struct FlameLabel {
    std::string name;
    std::string short_name;
    std::string place;
    std::string colour;
};

struct FlameFrame {
    uint32_t depth = 0;
    uint32_t label = 0;
    int64_t width = 0;  // A cost.
    int64_t gap = 0;    // The cost between it and its elder sibling, or its caller's left edge.
};

// Of a frame of a differential graph.
struct FlameChange {
    int64_t before = 0;
    int64_t after = 0;
    int64_t own_growth = 0;
    bool is_noise = false;
    uint8_t key = 0;  // Its colour is that of this entry of the legend.

    // It is drawn only as a caller of others.
    bool is_signpost() const { return before == 0 && after == 0; }
};

struct FlameKey {
    std::string colour;
    std::string text;
};

struct FlamePicture {
    analysis::Measure measure;
    std::string title;
    std::vector<std::string> notes;
    std::vector<std::string> warnings;
    std::string legend_title;
    std::vector<FlameKey> legend;
    std::vector<FlameLabel> labels;  // The first is the root's.
    std::vector<FlameFrame> frames;  // In preorder, from the root.
    // Each is empty, or has a row for each frame.
    std::vector<FlameChange> changes;
    std::vector<profile::Time> times;  // When it started.
};

// One SVG file. It is a finished picture without scripts; with them it fills the window, zooms and
// searches.
void draw_flames(const FlamePicture& picture, const Sink& sink);

// For the notes: what an inverted graph is, and what a threshold leaves out. Either can be empty.
std::string describe_flame_form(bool is_inverted, double threshold);

}  // namespace sonde::render
