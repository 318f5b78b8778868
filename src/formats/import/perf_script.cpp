// The text of `perf script`: for each sample a heading, and then the frames of its call chain.
#include <absl/container/flat_hash_set.h>

#include <limits>

#include "base/error.h"
#include "formats/import/gaps.h"
#include "formats/import/limits.h"
#include "formats/import/perf_script_stacks.h"
#include "formats/import/readers.h"
#include "formats/import/tally.h"

namespace sonde::formats {
namespace perf_text {
namespace {

struct Layout {
    Anchor anchor = Anchor::none;
    bool has_headings = true;  // With -F ip,sym only blank lines part the call chains.
};

// A thread's name can start in the same way.
bool is_comment(std::string_view line) {
    if (!line.starts_with("# ")) return line == "#";
    const auto heading = parse_heading(line, Anchor::time);
    return !heading || heading->tid.empty() || scan::contains(line, " : ");
}

bool has_padded_address(std::string_view line) {
    const auto heading = parse_heading(line, Anchor::none);
    return heading && !heading->rest.empty();
}

// The layout of the first sample: a heading and a frame, or a heading that is enough by itself.
std::optional<Layout> find_layout(std::string_view head) {
    std::optional<Layout> layout;
    std::string_view previous;
    while (!head.empty()) {
        const std::string_view line = scan::take_until(head, '\n');
        if (is_comment(line)) continue;
        if (const auto heading = parse_heading(line, Anchor::time)) {
            const auto next = parse_place(head.substr(0, head.find('\n')));
            const bool has_task = !heading->tid.empty() || heading->command.empty();
            if ((next && scan::is_blank(head.front())) || (has_task && !heading->event.empty()) ||
                !find_sampled_place(*heading).empty()) {
                return Layout{Anchor::time};
            }
        }
        if (is_padded_frame(line)) {
            const bool has_heading = !scan::trim(previous).empty() && !scan::is_chatter(previous);
            if (has_heading && !is_padded_frame(previous) && !parse_source(previous)) {
                return Layout{parse_heading(previous, Anchor::event) ? Anchor::event
                                                                     : Anchor::none};
            }
            layout = Layout{.has_headings = false};
        } else if (!layout && !scan::contains(line.substr(0, line.find('[')), ";")) {
            for (const Anchor anchor : {Anchor::event, Anchor::none}) {
                const auto heading = parse_heading(line, anchor);
                const auto place = heading ? parse_place(heading->rest) : std::nullopt;
                // Without call chains, perf pads the command, if it prints one.
                const bool is_perfs =
                    line.starts_with(' ') || (heading && heading->command.empty() &&
                                              !(heading->event.empty() && heading->period.empty()));
                if (place && is_perfs && (place->module || !place->symbol.empty()) &&
                    !scan::to_number(place->symbol) && has_padded_address(line)) {
                    return Layout{anchor};
                }
            }
        }
        previous = line;
    }
    return layout;
}

class Reader {
public:
    Reader(Lines& lines, Layout layout)
        : lines_(lines),
          layout_(layout),
          builder_("perf-script", layout.anchor == Anchor::time ? profile::Clock::nanoseconds
                                                                : profile::Clock::none) {}

    profile::Profile read() && {
        for (std::string_view line; lines_.next(line);) {
            if (lines_.is_unfinished() && is_stump(line)) {
                builder_.mark_cut(lines_.name(), fmt::format("line {}", lines_.number()));
                if (state_ == State::in_sample && line.starts_with('\t')) {
                    end_sample(truncated_root(builder_));
                }
                break;
            }
            read_line(line);
        }
        end_sample();
        start_times_at_zero();
        name_twin_events();
        if (!has_chains_ && !builder_.profile().samples.empty()) warn_of_no_callers(builder_);
        skipped_.warn(lines_, builder_);
        return std::move(builder_).finish();
    }

private:
    // `aside` is above the data, and in a record that is no sample.
    enum class State { aside, in_sample, between };

    void read_line(std::string_view line) {
        if (line.starts_with('\t') && read_frame(line)) return;
        if (scan::trim(line).empty()) return end_sample();
        if (is_comment(line)) return read_comment(line);
        // perf's own warning, where its standard error was saved too.
        if (line.starts_with("Processed ") && scan::contains(line, " and lost ")) {
            state_ = state_ == State::in_sample ? state_ : State::aside;
            return warn_of_losses();
        }
        if (layout_.anchor == Anchor::time) {
            if (const auto heading = parse_heading(line, Anchor::time)) {
                return start_sample(*heading);
            }
        }
        if (state_ == State::in_sample && read_detail(line)) return;
        const bool is_source_text = line.starts_with('|');  // From -F +srccode.
        if (is_source_text || scan::is_chatter(line) || line.starts_with("PERF_RECORD_")) return;
        if (layout_.anchor != Anchor::time && layout_.has_headings) {
            const auto heading = parse_heading(line, layout_.anchor);
            if (heading && (layout_.anchor == Anchor::event || !is_prose(line, *heading))) {
                return start_sample(*heading);
            }
        }
        if (state_ != State::aside) skipped_.add(lines_);
    }

    // A heading with neither a time nor an event ends in a space, or has an address.
    static bool is_prose(std::string_view line, const Heading& heading) {
        constexpr size_t longest_command = 16;
        return heading.command.size() > longest_command ||
               (heading.rest.empty() && heading.tid.empty() && !line.ends_with(' '));
    }

    bool read_frame(std::string_view line) {
        if (scan::trim(line).empty()) return false;
        if (state_ != State::in_sample && !layout_.has_headings) start_sample({});
        if (state_ == State::aside) return true;
        if (state_ == State::between) lines_.fail("a frame has no sample's heading above it");
        if (!stacks_.add_frame(line)) lines_.fail("a frame does not start with an address");
        if (stacks_.depth() > deepest_stack) lines_.fail(too_deep());
        has_chains_ = true;
        return true;
    }

    // What else can follow a heading: source, registers, or a frame whose tab became spaces.
    bool read_detail(std::string_view line) {
        if (const auto source = parse_source(line)) {
            add_sampled_place();
            if (stacks_.depth() > 0) stacks_.set_source(*source);
            return true;
        }
        for (const std::string_view start : {" ilen: ", " insn: ", " ABI:"}) {
            if (line.starts_with(start)) return true;
        }
        const bool may_be_heading = layout_.anchor != Anchor::time && !line.starts_with(' ');
        if (may_be_heading || !sampled_place_.empty()) return false;
        const auto place = parse_place(line);
        return place && (line.starts_with(' ') || place->module) && read_frame(line);
    }

    // Whether the file's last line, which has no newline, lacks what the lines before it had.
    bool is_stump(std::string_view line) const {
        if (scan::is_chatter(line) || state_ == State::aside) return false;
        if (scan::trim(line).empty()) return line.starts_with('\t');
        if (state_ == State::in_sample && parse_source(line)) return false;
        if (line.starts_with('\t') || (has_chains_ && line.starts_with(' '))) {
            const auto place = parse_place(line);
            return !place || (stacks_.has_modules() && !place->module);
        }
        const auto heading = parse_heading(line, layout_.anchor);
        if (!heading || has_chains_) return true;
        const auto place = parse_place(find_sampled_place(*heading));
        return stacks_.has_modules() && !(place && place->module);
    }

    void read_comment(std::string_view line) {
        const size_t colon = line.find(" : ");
        if (colon == line.npos) return;
        const std::string_view key = line.substr(0, colon);
        std::string_view value = scan::trim(line.substr(colon + 3));
        profile::Run& run = builder_.profile().run;
        if (key == "# hostname") run.host = value;
        if (key == "# cpudesc") run.cpu_model = value;
        if (key == "# unit") unit_ = find_unit(value);  // These two are Sonde's own additions.
        if (key == "# complete" && value == "no") builder_.mark_unfinished_source(lines_.name());
        if (key != "# cmdline" || !run.command.empty()) return;
        if (const size_t dashes = value.find(" -- "); dashes != value.npos) {
            value.remove_prefix(dashes + 4);
        }
        run.command = scan::split_words(value);
    }

    void warn_of_losses() {
        builder_.warn("lost-events", "perf lost samples while it recorded.",
                      "Record again with a lower -F or a larger -m.");
    }

    void start_sample(const Heading& heading) {
        end_sample();
        const std::string_view record =
            heading.event.empty() ? scan::trim(heading.rest) : heading.event;
        if (record.starts_with("PERF_RECORD_")) {
            if (record.starts_with("PERF_RECORD_LOST")) warn_of_losses();
            state_ = State::aside;
            return;
        }
        const auto time = heading.time.empty() ? 0 : parse_time(heading.time);
        const auto period = heading.period.empty() ? 1 : scan::to_integer<int64_t>(heading.period);
        if (!time) lines_.fail("the time is too large");
        if (!period) lines_.fail("the period is too large");
        sample_ = {.time = *time,
                   .thread = threads_.get(heading.task, [&] { return add_thread(heading); }),
                   .metric = (heading.period.empty() ? counted_ : weighed_).get(heading.event, [&] {
                       return add_metric(heading.event, !heading.period.empty());
                   })};
        value_ = *period * (unit_ ? unit_->factor : 1);
        sampled_place_ = heading.rest.size() > 1 ? find_sampled_place(heading) : "";
        state_ = State::in_sample;
    }

    // Where there is a call chain, an address in the heading is that of the data.
    void add_sampled_place() {
        if (stacks_.depth() == 0 && !sampled_place_.empty() && !stacks_.add_frame(sampled_place_)) {
            lines_.fail("a sample's address cannot be read");
        }
    }

    void end_sample(profile::StackId root = profile::StackId::empty) {
        if (state_ != State::in_sample) return;
        state_ = State::between;
        add_sampled_place();
        sample_.stack = stacks_.take_stack(root);
        if (!tally_.add(sample_, value_)) lines_.fail(Tally::overflow);
    }

    // By default perf prints no process id. Then the threads of one command count as a process.
    profile::ThreadId add_thread(const Heading& heading) {
        profile::Profile& profile = builder_.profile();
        const std::string name(heading.command);
        const uint32_t pid = scan::to_integer<uint32_t>(heading.pid).value_or(0);
        const uint32_t tid = scan::to_integer<uint32_t>(heading.tid).value_or(0);
        const profile::ProcessId process =
            (heading.pid.empty() ? by_command_ : by_pid_)
                .get(heading.pid.empty() ? heading.command : heading.pid,
                     [&] { return profile.processes.add({.pid = pid, .name = name}); });
        if (pid == tid) profile.processes[process].name = name;  // The last, after any exec.
        return profile.threads.add({process, tid, name});
    }

    profile::MetricId add_metric(std::string_view event, bool has_period) {
        const std::string_view plain = plain_event(event);
        const bool is_clock = plain == "cpu-clock" || plain == "task-clock";
        const bool is_exact = is_tracepoint(event) || (unit_ && !is_clock);
        std::string name(plain);
        std::string unit = unit_ ? unit_->name : is_clock && has_period ? "ns" : "count";
        if (is_clock || event.empty()) {
            name = !has_period ? "samples" : is_clock ? "cpu" : "period";
        } else if (!has_period && !is_exact) {
            unit = "samples";
            builder_.warn(
                "no-periods",
                fmt::format("{} has no periods, so its figures count samples, not events.",
                            lines_.name()),
                "To weigh them, print it with `perf script -F +period`.");
        }
        // Such as cycles:u beside cycles:k.
        if (names_.contains(name) && !event.empty()) name = event;
        if (!names_.insert(name).second) name += has_period ? "-periods" : "-samples";
        events_.add(std::string(event));
        return builder_.add_metric({.name = name, .unit = unit, .is_sampled = !is_exact});
    }

    // The first of them took the plain name, though it is only a part of what that stands for.
    void name_twin_events() {
        absl::flat_hash_map<std::string_view, profile::MetricId> first;
        for (const profile::MetricId id : events_.ids()) {
            const profile::MetricId twin =
                first.try_emplace(plain_event(events_[id]), id).first->second;
            if (events_[twin] != events_[id] && names_.insert(events_[twin]).second) {
                builder_.profile().metrics[twin].name = events_[twin];
            }
        }
    }

    void start_times_at_zero() {
        profile::Profile& profile = builder_.profile();
        profile::Time first = std::numeric_limits<profile::Time>::max();
        for (const profile::Sample& sample : profile.samples) first = std::min(first, sample.time);
        for (profile::Sample& sample : profile.samples) {
            sample.time -= first;
            profile.run.duration = std::max(profile.run.duration, sample.time);
        }
    }

    Lines& lines_;
    Layout layout_;
    Builder builder_;
    Tally tally_{builder_};
    StackMaker stacks_{builder_};
    scan::TextMap<profile::ThreadId> threads_;
    scan::TextMap<profile::ProcessId> by_pid_;
    scan::TextMap<profile::ProcessId> by_command_;
    scan::TextMap<profile::MetricId> weighed_;
    scan::TextMap<profile::MetricId> counted_;
    absl::flat_hash_set<std::string> names_;
    base::Table<profile::MetricId, std::string> events_;
    std::optional<Unit> unit_;

    State state_ = State::aside;
    profile::Sample sample_;
    long double value_ = 0;
    std::string sampled_place_;
    bool has_chains_ = false;
    SkippedLines skipped_;
};

}  // namespace
}  // namespace perf_text

bool is_perf_script(std::string_view head) { return perf_text::find_layout(head).has_value(); }

profile::Profile read_perf_script(Lines& lines) {
    const auto layout = perf_text::find_layout(lines.head()).value_or(perf_text::Layout());
    return perf_text::Reader(lines, layout).read();
}

}  // namespace sonde::formats
