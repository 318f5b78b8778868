// The differential flame graph has NEW's shape, and each frame's colour says how it changed. Stacks
// that NEW lacks would have no width, so they stand in a tower of their own, at OLD's width.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/diff/change_tree.h"
#include "render/diff_views.h"
#include "render/diff_words.h"
#include "render/export/flame_palette.h"
#include "render/export/flame_picture.h"
#include "render/names.h"

namespace sonde::render {
namespace {

class DiffFlameBuilder {
public:
    explicit DiffFlameBuilder(const DiffReport& report)
        : report_(report),
          comparison_(report.comparison),
          tree_(analysis::change_tree(comparison_, report.options.flame.inverted,
                                      most_flame_frames / 2)),
          label_ids_(comparison_.pairing.functions.size()) {}

    FlamePicture build() && {
        picture_.measure = comparison_.measure;
        picture_.labels.push_back({"all", "all", "", flame_grey});
        find_what_is_gone();
        add_legend();
        add_present();
        add_gone();
        add_heading_text();
        return std::move(picture_);
    }

private:
    static constexpr std::array<const char*, 7> ramp = {"#5b9bd1", "#92c5de", "#c5e0f2", "#e0e0e0",
                                                        "#fdd2b8", "#f4a582", "#e8705a"};
    static constexpr uint8_t unchanged = 3;
    static constexpr std::array steps = {0.1, 0.4};  // Fractions of the largest change.

    static bool is_gone(const analysis::ChangeNode& node) {
        return node.depth > 0 && node.total.after == 0;
    }

    // A stack that had a sample or two, and now has none, has not gone anywhere.
    void find_what_is_gone() {
        const auto& nodes = tree_.nodes;
        gone_.resize(nodes.size());
        for (size_t i = 0; i < nodes.size();) {
            const bool counts = is_gone(nodes[i]) && !nodes[i].total.is_noise();
            for (size_t j = i; counts && j < nodes[i].end; ++j) gone_[j] = nodes[j].total.before;
            i = is_gone(nodes[i]) ? nodes[i].end : i + 1;
        }
        for (size_t i = nodes.size(); i-- > 0;) {
            if (is_gone(nodes[i])) continue;
            for (size_t child = i + 1; child < nodes[i].end; child = nodes[child].end) {
                gone_[i] += gone_[child];
            }
        }
    }

    void add_legend() {
        for (const analysis::ChangeNode& node : tree_.nodes) {
            if (!node.total.is_noise())
                largest_ = std::max(largest_, std::abs(node.total.growth()));
        }
        const auto bound = [&](double sign, double step) {
            return format_growth({.after = sign * step * largest_}, comparison_.measure);
        };
        const std::array<std::string, ramp.size()> texts = {
            "to " + bound(-1, 1),        "to " + bound(-1, steps[1]),
            "to " + bound(-1, steps[0]), comparison_.total.noise > 0 ? "within noise" : "none",
            "to " + bound(1, steps[0]),  "to " + bound(1, steps[1]),
            "to " + bound(1, 1)};
        picture_.legend_title = "Change:";
        for (size_t i = 0; i < ramp.size(); ++i) {
            if (largest_ > 0 || i == unchanged) picture_.legend.push_back({ramp[i], texts[i]});
        }
    }

    uint8_t key_of(const analysis::Change& change) const {
        if (largest_ == 0) return 0;
        if (change.is_noise() || change.growth() == 0) return unchanged;
        const double size = std::abs(change.growth()) / largest_;
        const auto depth =
            1 + std::ranges::count_if(steps, [&](double step) { return size > step; });
        return static_cast<uint8_t>(unchanged + (change.growth() > 0 ? depth : -depth));
    }

    uint32_t label_of(const analysis::ChangeNode& node) {
        if (node.depth == 0) return 0;
        uint32_t& id = label_ids_[node.function];
        if (id != 0) return id;
        const analysis::PairedFunction& function = comparison_.pairing.functions[node.function];
        if (function.unpaired == analysis::PairedFunction::is_paired) {
            picture_.labels.push_back({function.name, short_name(function), place_of(function)});
        } else {
            const std::string name = unpaired_name(comparison_.pairing.unpaired[function.unpaired]);
            picture_.labels.push_back({name, shorten(name), "several functions, not paired"});
        }
        return id = static_cast<uint32_t>(picture_.labels.size() - 1);
    }

    void add_frame(FlameFrame frame, const analysis::Change& change, double own_growth,
                   uint8_t key) {
        picture_.frames.push_back(frame);
        picture_.changes.push_back({std::llround(change.before), std::llround(change.after),
                                    std::llround(own_growth), change.is_noise(), key});
    }

    void add_present() {
        for (size_t i = 0; i < tree_.nodes.size();) {
            const analysis::ChangeNode& node = tree_.nodes[i];
            if (is_gone(node)) {
                i = node.end;
                continue;
            }
            const double width = node.total.after + (i == 0 ? gone_[0] : 0);
            add_frame({node.depth, label_of(node), std::llround(width)}, node.total,
                      node.self.growth(), key_of(node.total));
            ++i;
        }
    }

    void add_gone() {
        if (gone_[0] <= 0) return;
        const auto& nodes = tree_.nodes;
        const analysis::Change whole{.before = gone_[0]};
        picture_.labels.push_back({"[only in OLD]", "[only in OLD]"});
        add_frame({1, static_cast<uint32_t>(picture_.labels.size() - 1), std::llround(gone_[0]),
                   std::llround(nodes[0].self.after)},
                  whole, 0, key_of({}));
        for (size_t i = 1; i < nodes.size(); ++i) {
            if (gone_[i] <= 0) continue;
            const FlameFrame frame{nodes[i].depth + 1, label_of(nodes[i]), std::llround(gone_[i])};
            if (is_gone(nodes[i])) {
                add_frame(frame, nodes[i].total, nodes[i].self.growth(), key_of(nodes[i].total));
            } else {
                // Its change is told where it stands in NEW.
                add_frame(frame, {}, 0, key_of({}));
            }
        }
    }

    void add_heading_text() {
        using analysis::Side;
        const FlameOptions& form = report_.options.flame;
        picture_.title = !form.title.empty()
                             ? form.title
                             : fmt::format("From {} to {}", describe_side(report_, Side::before),
                                           describe_side(report_, Side::after));
        const bool is_estimate = std::ranges::any_of(comparison_.trials, [](auto& trial) {
            return trial.profile.import.callers != profile::Callers::stacks;
        });
        picture_.notes = {
            fmt::format("{}{}.", is_estimate ? "An estimate, made from callers and callees. " : "",
                        describe_total_change(report_)),
            fmt::format("Widths are NEW's{}. Red grew and blue shrank.{}",
                        gone_[0] > 0 ? ", and OLD's for the stacks at the right that are gone" : "",
                        describe_flame_form(form.inverted, tree_.threshold))};
        for (const profile::Warning& warning : report_.warnings) {
            picture_.warnings.push_back(warning.text);
        }
    }

    const DiffReport& report_;
    const analysis::Comparison& comparison_;
    analysis::ChangeTree tree_;
    std::vector<double> gone_;  // For each node, OLD's cost in the stacks under it that are gone.
    double largest_ = 0;
    base::Table<profile::FunctionId, uint32_t> label_ids_;
    FlamePicture picture_;
};

}  // namespace

void write_diff_flame(const DiffReport& report, const Sink& sink) {
    draw_flames(DiffFlameBuilder(report).build(), sink);
}

}  // namespace sonde::render
