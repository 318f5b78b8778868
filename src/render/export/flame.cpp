#include "render/export/flame.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/call_tree.h"
#include "analysis/time_order.h"
#include "analysis/warnings.h"
#include "base/error.h"
#include "render/export/flame_palette.h"
#include "render/export/flame_picture.h"
#include "render/heading.h"
#include "render/metric_text.h"
#include "render/names.h"

namespace sonde::render {
namespace {

class FlameBuilder {
public:
    FlameBuilder(const analysis::Selection& selection, const ViewOptions& options)
        : selection_(selection),
          profile_(selection.profile()),
          options_(options),
          costs_(selection.costs(options.metric)),
          colours_(choose_flame_colours(profile_, costs_, options.flame.palette)),
          label_ids_(profile_.functions.size()) {}

    FlamePicture build() && {
        picture_.measure = costs_.measure;
        picture_.labels.push_back({"all", "all", "", flame_grey});
        add_heading_text(options_.flame.time_ordered ? add_in_order_of_time() : add_merged());
        picture_.legend_title = std::move(colours_.legend_title);
        picture_.legend = std::move(colours_.legend);
        return std::move(picture_);
    }

private:
    uint32_t add_label(FlameLabel label) {
        picture_.labels.push_back(std::move(label));
        return static_cast<uint32_t>(picture_.labels.size() - 1);
    }

    uint32_t label_of(profile::FunctionId id) {
        if (label_ids_[id] != 0) return label_ids_[id];
        const profile::Function& function = profile_.functions[id];
        return label_ids_[id] = add_label({function.name, short_name(function),
                                           place_of(profile_, id), colours_.of_function[id]});
    }

    uint32_t label_of(profile::ThreadId id) {
        const profile::Thread& thread = profile_.threads[id];
        std::string name = thread.tid == 0 ? "thread" : fmt::format("thread {}", thread.tid);
        if (!thread.name.empty()) name += fmt::format(" ({})", thread.name);
        return add_label({name, name, "", flame_grey});
    }

    // These two return a note on the form.
    std::string add_merged() {
        analysis::TreeOptions tree{.inverted = options_.flame.inverted, .by_name = true};
        std::vector<analysis::TreeNode> nodes;
        for (const double threshold : {0.0, 1e-6, 1e-5, 1e-4, 1e-3}) {
            // An inverted tree has a branch for every leaf, so a whole one can take gigabytes.
            constexpr size_t few_stacks = 20'000;
            if (threshold < 1e-5 && tree.inverted && profile_.stacks.size() > few_stacks) continue;
            tree.threshold = std::max(threshold, options_.threshold.value_or(0));
            nodes = analysis::call_tree(profile_, costs_, tree);
            if (nodes.size() <= most_flame_frames) break;
        }
        for (const analysis::TreeNode& node : nodes) {
            picture_.frames.push_back(
                {node.depth, node.depth == 0 ? 0 : label_of(node.function), node.total});
        }
        const bool omits =
            std::ranges::any_of(nodes, [](auto& node) { return node.omitted_count > 0; });
        return describe_flame_form(tree.inverted, omits ? tree.threshold : 0);
    }

    std::string add_in_order_of_time() {
        // Each frame has a time too, and few are wide enough to see.
        const auto order = analysis::time_order(selection_, costs_, most_flame_frames / 3);
        const auto& stretches = order.stretches;
        const bool shows_threads = !selection_.filter().shape.by_thread &&
                                   std::ranges::count(stretches, 0, &analysis::Stretch::depth) > 1;
        picture_.frames.push_back({0, 0, costs_.measure.total});
        picture_.times.push_back(0);
        std::vector<int64_t> reached = {0, 0};  // By depth, where the last frame ended.
        for (const analysis::Stretch& stretch : stretches) {
            const uint32_t depth = stretch.depth + (shows_threads ? 1 : 0);
            if (depth == 0) continue;
            reached.resize(depth + 1);
            picture_.frames.push_back(
                {depth, stretch.depth == 0 ? label_of(stretch.thread) : label_of(stretch.function),
                 stretch.total, analysis::difference(stretch.start, reached.back())});
            picture_.times.push_back(stretch.time);
            reached.back() = stretch.start;
            analysis::add(reached.back(), stretch.total);
            reached.push_back(stretch.start);
        }
        std::string note = shows_threads ? " In order of time, one thread after another."
                                         : " In order of time, from left to right.";
        if (order.slices != 0) {
            note += fmt::format(" Thinned to {}.", format_plural(order.slices, "sample"));
        }
        return note;
    }

    void add_heading_text(const std::string& form) {
        const std::vector<std::string>& command = profile_.run.command;
        picture_.title = !options_.flame.title.empty()
                             ? options_.flame.title
                             : format_command(command.empty() ? options_.files : command);
        std::string note =
            describe_measure(selection_, costs_.measure) + describe_filter(selection_) + ".";
        if (profile_.import.callers != profile::Callers::stacks) {
            note = "An estimate, made from callers and callees. " + note;
        }
        if (profile_.run.is_attached && costs_.measure.unit == "bytes") {
            note += " Blocks from before the attach are not seen.";
        }
        picture_.notes.push_back(note + form);
        for (const profile::Warning& warning : analysis::warnings(selection_)) {
            picture_.warnings.push_back(warning.text);
        }
    }

    const analysis::Selection& selection_;
    const profile::Profile& profile_;
    const ViewOptions& options_;
    analysis::Costs costs_;
    FlameColours colours_;
    base::Table<profile::FunctionId, uint32_t> label_ids_;
    FlamePicture picture_;
};

}  // namespace

void write_flame(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink) {
    if (options.flame.time_ordered && options.flame.inverted) {
        base::fail("--time-ordered keeps samples apart and --inverted merges them: choose one");
    }
    draw_flames(FlameBuilder(selection, options).build(), sink);
}

}  // namespace sonde::render
