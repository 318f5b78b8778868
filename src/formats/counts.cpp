#include "formats/counts.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "base/text.h"

namespace sonde::formats {
namespace {

using profile::MetricId;
using profile::ModuleId;
using profile::Profile;
using profile::Sample;
using profile::Time;

// The stretches of time that each process zeroed.
class ZeroedTimes {
public:
    explicit ZeroedTimes(const Profile& profile)
        : profile_(profile), stretches_(profile.processes.size()) {
        for (const profile::Zeroing& row : profile.zeroings) {
            stretches_[row.process].emplace_back(row.from, row.to);
        }
        // With each end raised to the latest so far, only one stretch need be looked at.
        for (auto& stretches : stretches_) {
            std::ranges::sort(stretches);
            for (size_t i = 1; i < stretches.size(); ++i) {
                stretches[i].second = std::max(stretches[i].second, stretches[i - 1].second);
            }
        }
    }

    bool has(profile::ThreadId thread, Time time) const {
        const auto& stretches = stretches_[profile_.threads[thread].process];
        const auto next = std::ranges::upper_bound(stretches, time, {}, &Stretch::first);
        return next != stretches.begin() && time <= next[-1].second;
    }

private:
    using Stretch = std::pair<Time, Time>;

    const Profile& profile_;
    base::Table<profile::ProcessId, std::vector<Stretch>> stretches_;
};

void drop_zeroed(Profile& profile) {
    if (profile.zeroings.empty()) return;
    const ZeroedTimes zeroed(profile);
    const auto drop = [&](auto&... tables) {
        (std::erase_if(tables, [&](auto& row) { return zeroed.has(row.thread, row.time); }), ...);
    };
    drop(profile.samples, profile.executions, profile.instruction_events, profile.leftover_arcs,
         profile.call_times);
}

std::optional<MetricId> find_metric(const Profile& profile, std::string_view name) {
    const auto found = std::ranges::find(profile.metrics, name, &profile::Metric::name);
    if (found == profile.metrics.end()) return std::nullopt;
    return static_cast<MetricId>(found - profile.metrics.begin());
}

// The probes' mean cost is taken off each call, so a short stretch can come out below 0. That is
// taken off the same stack's other rows, and what they cannot cover is forgiven.
void net_negative_times(Profile& profile, MetricId metric) {
    base::Table<profile::StackId, uint64_t> debts(profile.stacks.size());
    for (Sample& sample : profile.samples) {
        if (sample.metric != metric || sample.value >= 0) continue;
        debts[sample.stack] -= static_cast<uint64_t>(std::exchange(sample.value, 0));
    }
    for (Sample& sample : profile.samples) {
        if (sample.metric != metric) continue;
        const uint64_t paid = std::min<uint64_t>(sample.value, debts[sample.stack]);
        sample.value -= static_cast<int64_t>(paid);
        debts[sample.stack] -= paid;
    }
}

void derive_application_time(Profile& profile, MetricId elapsed, MetricId blocked) {
    const MetricId application = profile.metrics.add({"application", "ns"});
    const auto key_of = [](const Sample& row) {
        return std::tuple(row.time, row.thread, row.stack);
    };
    absl::flat_hash_map<std::tuple<Time, profile::ThreadId, profile::StackId>, size_t> waits;
    std::vector<Sample> added;
    for (const Sample& sample : profile.samples) {
        if (sample.metric != blocked || sample.value == 0) continue;
        waits[key_of(sample)] = added.size();
        added.push_back({sample.time, sample.thread, sample.stack, application, 0, -sample.value});
    }
    for (const Sample& sample : profile.samples) {
        if (sample.metric != elapsed || sample.value == 0) continue;
        if (const auto wait = waits.extract(key_of(sample))) {
            added[wait.mapped()].value += sample.value;
        } else {
            added.emplace_back(sample).metric = application;
        }
    }
    profile.samples.insert(profile.samples.end(), added.begin(), added.end());
    net_negative_times(profile, application);

    for (size_t i = 0, count = profile.leftover_arcs.size(); i < count; ++i) {
        profile::LeftoverArc arc = profile.leftover_arcs[i];
        if (arc.metric != elapsed && arc.metric != blocked) continue;
        if (std::exchange(arc.metric, application) == blocked) {
            arc.self = static_cast<int64_t>(-static_cast<uint64_t>(arc.self));
            arc.total = static_cast<int64_t>(-static_cast<uint64_t>(arc.total));
        }
        profile.leftover_arcs.push_back(arc);
    }
}

void settle_times(Profile& profile) {
    const auto elapsed = find_metric(profile, "elapsed");
    const auto blocked = find_metric(profile, "blocked");
    if (!elapsed || !blocked) return;
    net_negative_times(profile, *elapsed);
    net_negative_times(profile, *blocked);
    if (!find_metric(profile, "application")) derive_application_time(profile, *elapsed, *blocked);
}

// Finds the lines of an instruction, which it has moved to `Profile::lines`.
class SpanIndex {
public:
    struct Span {
        ModuleId module{};
        uint64_t start = 0;
        uint64_t end = 0;
        uint32_t first_line = 0;
        uint32_t line_count = 0;

        bool has(ModuleId in, uint64_t offset) const {
            return module == in && start <= offset && offset < end;
        }
    };

    explicit SpanIndex(Profile& profile) : profile_(profile), unnamed_(profile.modules.size()) {
        auto next_line = static_cast<uint32_t>(profile.lines.size());
        spans_.reserve(profile.code_spans.size());
        for (const profile::CodeSpan& span : std::exchange(profile.code_spans, {})) {
            spans_.push_back(
                {span.module, span.offset, span.offset + span.size, next_line, span.line_count});
            next_line += span.line_count;
        }
        const auto lines = std::exchange(profile.span_lines, {});
        profile.lines.insert(profile.lines.end(), lines.begin(), lines.end());
        std::ranges::sort(spans_, {}, place_of);
        // A span that ends no later than one before it could only hide that one from a search.
        size_t kept = 0;
        for (const Span& span : spans_) {
            if (kept == 0 || !spans_[kept - 1].has(span.module, span.end - 1))
                spans_[kept++] = span;
        }
        spans_.resize(kept);
    }

    const Span& find(ModuleId module, uint64_t offset) {
        // Instructions are asked for in runs.
        for (size_t i = last_; i < std::min(last_ + 2, spans_.size()); ++i) {
            if (spans_[i].has(module, offset)) return spans_[last_ = i];
        }
        const auto next = std::ranges::upper_bound(spans_, std::pair(module, offset), {}, place_of);
        const Span* before =
            next != spans_.begin() && next[-1].module == module ? &next[-1] : nullptr;
        if (before == nullptr || offset >= before->end) {
            return uncovered(module, before != nullptr ? before->end : 0, offset);
        }
        return spans_[last_ = before - spans_.data()];
    }

private:
    static std::pair<ModuleId, uint64_t> place_of(const Span& span) {
        return {span.module, span.start};
    }

    // Code without a symbol or an unwind record has no span. Stacks name it after the address that
    // was called, which is taken to be the last such since `gap_start`.
    const Span& uncovered(ModuleId module, uint64_t gap_start, uint64_t offset) {
        if (!entries_) find_entries();
        const auto next =
            std::ranges::upper_bound(*entries_, std::pair(module, offset), {}, place_of);
        const bool is_found =
            next != entries_->begin() && next[-1].module == module && next[-1].start >= gap_start;
        return is_found ? next[-1] : unnamed(module);
    }

    void find_entries() {
        base::Table<profile::FrameId, uint8_t> is_entry(profile_.frames.size());
        for (const Sample& sample : profile_.samples) {
            if (sample.stack != profile::StackId::empty)
                is_entry[profile_.stacks[sample.stack].frame] = 1;
        }
        for (const profile::LeftoverArc& arc : profile_.leftover_arcs) is_entry[arc.callee] = 1;
        entries_.emplace();
        for (const profile::FrameId id : is_entry.ids()) {
            const profile::Frame& frame = profile_.frames[id];
            if (is_entry[id] == 0 || frame.line_count == 0) continue;
            entries_->push_back({frame.module, frame.offset, frame.offset,
                                 frame.first_line + frame.line_count - 1, 1});
        }
        std::ranges::sort(*entries_, {}, place_of);
    }

    // The recording ended before this code was named, or it is in no file.
    const Span& unnamed(ModuleId id) {
        Span& span = unnamed_[id];
        if (span.line_count != 0) return span;
        const profile::Module& module = profile_.modules[id];
        const bool is_file = module.kind == profile::ModuleKind::file;
        const profile::FunctionId function = profile_.functions.add(
            {.symbol =
                 is_file ? '[' + std::string(base::file_name(module.path)) + ']' : "[unknown]",
             .module = id,
             .is_named = false});
        span = {.first_line = static_cast<uint32_t>(profile_.lines.size()), .line_count = 1};
        profile_.lines.push_back({function});
        // The stacks have that function too.
        for (profile::Frame& frame : profile_.frames) {
            if (is_file || frame.module != id || frame.line_count != 0) continue;
            frame.first_line = span.first_line;
            frame.line_count = 1;
        }
        return span;
    }

    Profile& profile_;
    std::vector<Span> spans_;
    std::optional<std::vector<Span>> entries_;
    base::Table<ModuleId, Span> unnamed_;
    size_t last_ = 0;
};

void add_instruction_frames(Profile& profile) {
    SpanIndex spans(profile);
    profile.frames.reserve(profile.frames.size() + profile.instructions.size());
    profile.instruction_frames.reserve(profile.instructions.size());
    auto instruction = profile.instructions.begin();
    for (const profile::CodeRun& run : profile.code_runs) {
        uint64_t offset = run.offset;
        for (uint32_t i = 0; i < run.instruction_count; ++i, offset += instruction++->size) {
            const SpanIndex::Span& span = spans.find(run.module, offset);
            profile.instruction_frames.push_back(
                profile.frames.add({run.module, offset, span.first_line, span.line_count}));
        }
    }
}

}  // namespace

void settle_counts(Profile& profile) {
    profile.usage.clear();  // Much of it is the translator's.
    drop_zeroed(profile);
    settle_times(profile);
    add_instruction_frames(profile);
}

}  // namespace sonde::formats
