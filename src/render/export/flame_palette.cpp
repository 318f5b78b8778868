#include "render/export/flame_palette.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/arithmetic.h"
#include "analysis/functions.h"
#include "analysis/own_code.h"
#include "base/text.h"

namespace sonde::render {
namespace {

using CostRows = std::vector<analysis::FunctionCost>;

// Warm for the user's code and cool for libraries. A name keeps its shade from run to run.
std::string shade_of(std::string_view name, bool is_warm) {
    uint32_t hash = 2166136261;  // FNV-1a.
    for (const char byte : name) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619;
    const uint32_t shade = (hash >> 8) % 64;
    const uint32_t tint = (hash >> 16) % 24;
    return is_warm ? fmt::format("#{:02x}{:02x}{:02x}", 255 - tint / 2, 146 + shade, 80 + tint)
                   : fmt::format("#{:02x}{:02x}{:02x}", 140 + shade * 3 / 4, 190 + shade / 2,
                                 222 + tint);
}

void colour_by_origin(const profile::Profile& profile, const CostRows& rows,
                      FlameColours& colours) {
    const auto own = analysis::own_functions(profile);
    const bool has_own = std::ranges::any_of(rows, [&](auto& row) { return own[row.function]; });
    std::array<bool, 3> is_used{};
    for (const analysis::FunctionCost& row : rows) {
        const profile::Function& function = profile.functions[row.function];
        const profile::Module& module = profile.modules[function.module];
        const bool is_warm = has_own ? own[row.function] : !analysis::is_runtime_module(module);
        const bool is_file = module.kind == profile::ModuleKind::file;
        colours.of_function[row.function] = is_file ? shade_of(function.name, is_warm) : flame_grey;
        is_used[!is_file ? 2 : is_warm ? 0 : 1] = true;
    }
    colours.legend_title = "Origin:";
    if (is_used[0]) colours.legend.push_back({"#f9b25c", has_own ? "your code" : "the program"});
    if (is_used[1]) {
        colours.legend.push_back({"#a4ceea", has_own ? "libraries" : "the C and C++ runtimes"});
    }
    if (is_used[2]) colours.legend.push_back({flame_grey, "the kernel, or no file"});
}

void colour_by_module(const profile::Profile& profile, const CostRows& rows,
                      FlameColours& colours) {
    // From Paul Tol's "light" scheme, which was made for labelled cells.
    static constexpr std::array hues = {"#ee8866", "#77aadd", "#eedd88", "#44bb99",
                                        "#ffaabb", "#99ddff", "#aaaa00"};
    const auto module_of = [&](const analysis::FunctionCost& row) {
        return base::file_name(profile.modules[profile.functions[row.function].module].path);
    };
    // The sum of a module's totals is the area that it covers.
    std::map<std::string_view, double> areas;
    for (const auto& row : rows) areas[module_of(row)] += static_cast<double>(row.total);
    const bool has_unnamed = areas.erase("") > 0;
    std::vector<std::string_view> ranked;
    ranked.reserve(areas.size());
    for (const auto& entry : areas) ranked.push_back(entry.first);
    std::ranges::stable_sort(ranked, std::greater(), [&](auto name) { return areas.at(name); });
    const bool has_others = ranked.size() > hues.size();
    ranked.resize(std::min(ranked.size(), hues.size()));

    for (const analysis::FunctionCost& row : rows) {
        const auto rank = std::ranges::find(ranked, module_of(row));
        colours.of_function[row.function] =
            rank == ranked.end() ? flame_grey : hues[rank - ranked.begin()];
    }
    colours.legend_title = "Module:";
    for (size_t i = 0; i < ranked.size(); ++i) {
        colours.legend.push_back({hues[i], std::string(ranked[i])});
    }
    if (has_others || has_unnamed) {
        colours.legend.push_back({flame_grey, has_others ? "others" : "not named in the file"});
    }
}

// The hue says what is measured, so that a graph of memory is not taken for one of time. Its depth
// says how much of the cost is a function's own, wherever that is called.
void colour_by_metric(const analysis::Measure& measure, const CostRows& rows,
                      FlameColours& colours) {
    using Ramp = std::array<const char*, 5>;
    static constexpr Ramp work = {"#fbe6bf", "#fdd083", "#fdb258", "#fb9140", "#f2663b"};
    static constexpr Ramp memory = {"#dff0d2", "#bfe5b2", "#96d497", "#68c18b", "#35a67c"};
    static constexpr Ramp waiting = {"#dde9f7", "#bfd8f0", "#9cc3e6", "#76aedb", "#5494d2"};
    constexpr std::array steps = {0.001, 0.01, 0.05, 0.2};
    constexpr std::array texts = {"under 0.1%", "to 1%", "to 5%", "to 20%", "more"};
    const std::string& name = measure.name;
    const bool is_memory = measure.unit == "bytes" || name == "allocations" || name == "temporary";
    const bool is_waiting = name == "blocked" || name == "preempted" || name == "wall";
    const Ramp& ramp = is_memory ? memory : is_waiting ? waiting : work;
    for (const analysis::FunctionCost& row : rows) {
        const double part = analysis::share(row.self, measure.total);
        colours.of_function[row.function] =
            ramp[std::ranges::count_if(steps, [&](double step) { return part > step; })];
    }
    colours.legend_title = "The function's own share:";
    for (size_t i = 0; i < ramp.size(); ++i) colours.legend.push_back({ramp[i], texts[i]});
}

}  // namespace

FlameColours choose_flame_colours(const profile::Profile& profile, const analysis::Costs& costs,
                                  Palette palette) {
    const CostRows rows = analysis::function_costs(profile, costs);
    FlameColours colours;
    colours.of_function.resize(profile.functions.size(), flame_grey);
    switch (palette) {
        case Palette::origin:
            colour_by_origin(profile, rows, colours);
            break;
        case Palette::module:
            colour_by_module(profile, rows, colours);
            break;
        case Palette::metric:
            colour_by_metric(costs.measure, rows, colours);
            break;
    }
    return colours;
}

}  // namespace sonde::render
