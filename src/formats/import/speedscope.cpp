// speedscope's JSON. Each of its profiles becomes a thread, and each kind of unit a metric.
#include <cmath>
#include <limits>

#include "base/error.h"
#include "formats/import/gaps.h"
#include "formats/import/readers.h"
#include "formats/import/scan.h"
#include "formats/import/speedscope_document.h"
#include "formats/import/tally.h"

namespace sonde::formats {
namespace speedscope {
namespace {

// Only events have real times. Samples are laid end to end, whenever they were taken.
bool has_times(const Document& document) {
    return std::ranges::all_of(document.tracks, [](const Track& track) {
        return track.nodes.empty() || (track.start && find_unit(track.unit).name == "ns");
    });
}

profile::FrameId make_frame(Builder& builder, const Frame& frame) {
    const profile::ModuleId module = builder.module("");
    const profile::FileId file = builder.file(frame.file);
    // Some tools write a frame for each line of a function.
    return builder.frame({frame.name.empty()
                              ? unnamed_function(builder, module)
                              : builder.function(frame.name, module, file, frame.line),
                          file, frame.line});
}

std::vector<profile::StackId> make_stacks(Builder& builder, const Document& document,
                                          const std::string& name) {
    std::vector<std::optional<profile::FrameId>> frames(document.frames.size());
    std::vector<profile::StackId> stacks = {profile::StackId::empty};
    for (const Node& node : std::span(document.nodes).subspan(1)) {
        profile::FrameId frame{};
        if (node.frame < frames.size()) {
            auto& known = frames[node.frame];
            if (!known) known = make_frame(builder, document.frames[node.frame]);
            frame = *known;
        } else if (document.cut_at) {
            frame = builder.frame(fmt::format("[frame {}]", node.frame));
        } else {
            base::fail("cannot read {}: a stack has frame {}, but there are only {} frames", name,
                       node.frame, frames.size());
        }
        stacks.push_back(builder.stack(stacks[node.caller], frame));
    }
    return stacks;
}

profile::MetricId find_metric(Builder& builder, const Track& track, const std::string& unit) {
    const std::string usual = unit == "ns" ? "time" : unit == "count" ? "samples" : unit;
    const profile::MetricId metric =
        builder.metric(track.metric.empty() ? usual : track.metric, unit);
    return builder.profile().metrics[metric].unit == unit ? metric
                                                          : builder.metric("in " + unit, unit);
}

profile::Profile make_profile(const Document& document, const std::string& name) {
    const bool is_timed = has_times(document);
    Builder builder("speedscope", is_timed ? profile::Clock::nanoseconds : profile::Clock::none);
    if (document.cut_at) builder.mark_cut(name, fmt::format("offset {}", *document.cut_at));
    const std::vector<profile::StackId> stacks = make_stacks(builder, document, name);
    long double origin = std::numeric_limits<long double>::infinity();
    for (const Track& track : document.tracks) {
        if (track.start) origin = std::min(origin, *track.start * find_unit(track.unit).factor);
    }

    Tally tally(builder);
    profile::Time& duration = builder.profile().run.duration;
    uint32_t number = 0;
    for (const Track& track : document.tracks) {
        const Unit unit = find_unit(track.unit);
        ++number;
        profile::Sample sample{
            .thread = builder.thread(track.pid, track.tid != 0 ? track.tid : number, track.name),
            .metric = find_metric(builder, track, unit.name)};
        long double time = track.start.value_or(0) * unit.factor - origin;
        for (size_t i = 0; i < std::min(track.nodes.size(), track.weights.size()); ++i) {
            const long double value = track.weights[i] * unit.factor;
            time += value;
            sample.stack = stacks[track.nodes[i]];
            if (sample.stack == profile::StackId::empty) continue;  // Idle.
            if (is_timed) sample.time = std::llrint(std::min(time, 9e18L));
            duration = std::max(duration, sample.time);
            if (!tally.add(sample, value)) base::fail("cannot read {}: {}", name, Tally::overflow);
        }
    }
    return std::move(builder).finish();
}

}  // namespace
}  // namespace speedscope

bool is_speedscope(std::string_view head) {
    const size_t start = speedscope::find_start(head);
    if (start == head.npos) return false;
    head.remove_prefix(start);
    const auto has = [&](std::string_view part) { return scan::contains(head, part); };
    return has("www.speedscope.app") || (has("\"shared\"") && has("\"frames\"")) ||
           (has("\"profiles\"") && (has("\"events\"") || has("\"samples\"")));
}

profile::Profile read_speedscope(Lines& lines) {
    const speedscope::Document document = speedscope::parse(lines);
    if (document.tracks.empty() && document.cut_at) {
        base::fail("cannot read {}: it is cut short at offset {}, before its first profile",
                   lines.name(), *document.cut_at);
    }
    if (document.tracks.empty()) base::fail("cannot read {}: it has no profiles", lines.name());
    return speedscope::make_profile(document, lines.name());
}

}  // namespace sonde::formats
