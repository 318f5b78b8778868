// The terminal's views.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.h"
#include "analysis/timeline.h"
#include "render/terminal.h"

namespace sonde::render {

enum class Palette : uint8_t { origin, module, metric };

struct FlameOptions {
    std::string title;  // Empty for one made from the command and the metric.
    bool inverted = false;
    bool time_ordered = false;
    Palette palette = Palette::origin;
};

// For call graphs. `ViewOptions::threshold` is that of the nodes.
struct GraphOptions {
    std::optional<double> edge_threshold;  // A fraction of the total.
    std::string root;                      // Only this function and what it calls.
    std::string leaf;                      // Only this function and what calls it.
    bool colour_by_self = false;
};

struct ViewOptions {
    Terminal terminal;
    std::vector<std::string> files;  // Where the profile came from.
    std::string metric;              // Empty for the default or, in the summary, for all.
    // Leave out what has less than this fraction of the total. Each view has a default.
    std::optional<double> threshold;
    std::optional<size_t> limit;  // The most lines in a list.
    std::optional<size_t> depth;  // The most callers of each.
    analysis::TimelineOptions timeline;
    std::string at;                 // The timeline's chosen moment, as `find_point` reads it.
    bool suggest_commands = false;  // End the summary with what to try next.
    std::string function;           // For details or a listing. Empty for the hottest.
    FlameOptions flame;
    GraphOptions graph;
    std::string source_root;  // The folder that SARIF's paths are relative to.
};

// The summary has no more lines than this, whatever the profile holds.
inline constexpr size_t summary_height = 70;

std::string summary_view(const analysis::Selection& selection, const ViewOptions& options);
std::string flat_view(const analysis::Selection& selection, const ViewOptions& options);
std::string tree_view(const analysis::Selection& selection, const ViewOptions& options);
std::string inverted_view(const analysis::Selection& selection, const ViewOptions& options);

// These throw base::Error if the recording has no heap, or if they cannot show the metric.
std::string heap_view(const analysis::Selection& selection, const ViewOptions& options);
std::string timeline_view(const analysis::Selection& selection, const ViewOptions& options);
std::string sizes_view(const analysis::Selection& selection, const ViewOptions& options);
std::string lifetimes_view(const analysis::Selection& selection, const ViewOptions& options);
std::string growth_view(const analysis::Selection& selection, const ViewOptions& options);
std::string leaks_view(const analysis::Selection& selection, const ViewOptions& options);

// The lists that the heap and leaks views hold under a --metric, which can be empty.
std::vector<std::string_view> heap_lists(const analysis::Selection& selection,
                                         const std::string& metric);
struct LeakLists {
    std::vector<profile::LeakKind> kinds;
    bool has_unfreed = false;
};
LeakLists leak_lists(const analysis::Selection& selection, const std::string& metric);

}  // namespace sonde::render
