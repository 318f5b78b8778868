// gprof's text. Self costs come from the flat profile, or from the call graph where there is none.
// The graph gives the calls. Its times are shares by call count, rounded, so the analysis works
// them out again.
#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <vector>

#include "base/error.h"
#include "formats/import/builder.h"
#include "formats/import/gprof_rows.h"
#include "formats/import/readers.h"
#include "formats/import/scan.h"

namespace sonde::formats {
namespace {

std::vector<std::string_view> first_words(std::string_view line) {
    constexpr size_t enough = 16;
    std::vector<std::string_view> words;
    for (size_t at = line.find_first_not_of(" \t\f"); at != line.npos && words.size() < enough;) {
        const size_t end = line.find_first_of(" \t\f", at);
        words.push_back(line.substr(at, end - at));
        at = line.find_first_not_of(" \t\f", end);
    }
    return words;
}

// " time   seconds   seconds    calls  ms/call  ms/call  name"
bool is_flat_heading(const std::vector<std::string_view>& words) {
    return words.size() >= 5 && words[1] == words[2] && words[3] == "calls" &&
           words.back() == "name";
}

bool is_graph_heading(const std::vector<std::string_view>& words) {
    return words.size() >= 6 && words[0] == "index" && words[1].starts_with('%');
}

class GprofReader {
public:
    explicit GprofReader(Lines& lines) : lines_(lines) {}

    profile::Profile read() && {
        for (std::string_view line; lines_.next(line);) {
            if (const auto row = parse_gprof_row(line)) {
                read_row(*row);
            } else {
                read_other(line);
            }
        }
        if (!has_heading_ && entries_.empty() && flat_.empty()) {
            lines_.fail("the file ends before gprof's first table");
        }
        if (is_cut()) builder_.mark_cut(lines_.name(), fmt::format("line {}", lines_.number()));
        if (!flat_.empty()) take_flat_costs();
        build();
        return std::move(builder_).finish();
    }

private:
    struct Entry {
        std::string name;
        std::string file;
        uint32_t line = 0;
        std::optional<uint64_t> index;
        long double self = 0;
        int64_t calls = 0;
        int64_t recursive_calls = 0;
        bool has_primary = false;
        bool has_time = false;  // Some call of it has.
    };
    struct Calls {
        int64_t count = 0;
        long double cost = 0;
    };

    static Entry entry_of(const GprofRow& row) {
        return {std::string(row.name), std::string(row.file), row.line, row.index};
    }

    size_t entry(const GprofRow& row) {
        const auto [found, is_new] = by_index_.try_emplace(*row.index, entries_.size());
        if (is_new) entries_.push_back(entry_of(row));
        return found->second;
    }

    void read_row(const GprofRow& row) {
        const bool is_flat = row.kind == GprofRow::Kind::flat;
        if (stray_line_ != 0 && is_flat == was_flat_) {
            base::fail("cannot read {}: line {}: it is not a row of gprof's {}", lines_.name(),
                       stray_line_, is_flat ? "flat profile" : "call graph");
        }
        const bool is_repeated = row.kind == GprofRow::Kind::primary && !row.is_whole_cycle() &&
                                 entries_[entry(row)].has_primary;
        if (is_repeated || (is_flat && has_flat_ended_)) {
            lines_.fail("a second report starts here. Give each in a file of its own");
        }
        stray_line_ = 0;
        is_in_table_ = true;
        was_flat_ = is_flat;
        decimals_ = std::max(decimals_, row.decimals);
        if (is_flat) {
            flat_.push_back(entry_of(row));
            flat_.back().self = row.self;
            flat_.back().calls = row.calls;
            flat_percent_ += row.percent;
            return;
        }
        is_in_entry_ = true;
        if (row.kind == GprofRow::Kind::primary) return read_primary(row);
        if (row.is_whole_cycle() || is_in_cycle_entry_) return;
        const size_t other = entry(row);
        const Calls calls{row.calls, row.self + row.children};
        if (!primary_) {
            parents_.emplace_back(other, calls);
            return;
        }
        arcs_.try_emplace({*primary_, other}, calls);
        entries_[other].has_time |= calls.cost > 0;
    }

    // The lines around a cycle's own entry repeat what its members' entries say.
    void read_primary(const GprofRow& row) {
        is_in_cycle_entry_ = row.is_whole_cycle();
        if (!is_in_cycle_entry_) {
            primary_ = entry(row);
            Entry& own = entries_[*primary_];
            own.self = row.self;
            own.calls = row.calls;
            own.recursive_calls = row.recursive_calls;
            own.has_primary = true;
            for (const auto& [caller, calls] : parents_) arcs_[{caller, *primary_}] = calls;
        }
        parents_.clear();
    }

    // Text that follows a table directly may be a shell's. It is damage if the table then goes on.
    void read_other(std::string_view line) {
        const std::vector<std::string_view> words = first_words(line);
        if (!words.empty() && words[0].starts_with("-----")) {
            is_in_entry_ = is_in_cycle_entry_ = false;
            primary_.reset();
            parents_.clear();
        } else if (words.empty()) {
            is_in_table_ = false;
        } else if (is_flat_heading(words) || is_graph_heading(words)) {
            if (is_flat_heading(words)) {
                has_flat_ended_ = !flat_.empty();
                if (period_ == 0) dimension_ = words[1];
            }
            has_heading_ = true;
            is_in_table_ = false;
            stray_line_ = 0;
        } else if (is_in_table_) {
            const bool is_spontaneous = words.size() == 1 && words[0].starts_with('<');
            if (!is_spontaneous && stray_line_ == 0) stray_line_ = lines_.number();
        } else {
            read_note(line, words);
        }
    }

    void read_note(std::string_view line, const std::vector<std::string_view>& words) {
        if (line.find("Each sample counts as") != line.npos && words.size() == 6) {
            std::from_chars(words[4].begin(), words[4].end(), period_);
            dimension_ = words[5].substr(0, words[5].size() - words[5].ends_with('.'));
            has_heading_ = true;
        } else if (words[0] == "granularity:" && words.size() == 12 && words[9] == "of") {
            dimension_ = words[11];
        } else if (line.starts_with("The source has no call counts")) {
            counts_calls_ = false;
        } else if (words.size() > 1 && words[0] == words[1] && words[0].size() == 3 &&
                   words[0].starts_with('(')) {
            prefix_ = words[0].substr(1, 1);  // Xtensa's gprof counts cycles in (K) or (M).
        }
    }

    bool is_cut() const {
        // Each percentage is rounded, in BSD to one decimal.
        const double least_percent = 99 - 0.05 * static_cast<double>(flat_.size());
        if (flat_percent_ > 0 && flat_percent_ < least_percent) return true;
        if (is_in_entry_ || (stray_line_ != 0 && lines_.is_unfinished() &&
                             stray_line_ == lines_.number() && was_flat_)) {
            return true;
        }
        return std::ranges::any_of(
            entries_, [](const Entry& each) { return each.has_time && !each.has_primary; });
    }

    // GNU's flat profile has no indexes, and two functions can have one name: then their figures
    // tell which is which.
    void take_flat_costs() {
        using Key = std::tuple<std::string_view, std::string_view, uint32_t, long double, int64_t>;
        entries_.reserve(entries_.size() + flat_.size());  // The keys are views of the entries.
        std::multimap<Key, size_t> unmatched;
        for (size_t i = 0; i < entries_.size(); ++i) {
            Entry& each = entries_[i];
            unmatched.emplace(Key(each.name, each.file, each.line, each.self, each.calls), i);
            each.self = 0;
        }
        const auto match = [&](const Entry& row) {
            if (const auto found = by_index_.find(row.index.value_or(0));
                found != by_index_.end()) {
                return found->second;
            }
            auto found = unmatched.find(Key(row.name, row.file, row.line, row.self, row.calls));
            if (found == unmatched.end()) {
                found = unmatched.lower_bound(Key(row.name, row.file, row.line, 0, 0));
            }
            if (found == unmatched.end() || entries_[found->second].name != row.name ||
                entries_[found->second].line != row.line) {
                entries_.push_back({row.name, row.file, row.line});
                return entries_.size() - 1;
            }
            return unmatched.extract(found).mapped();
        };
        for (const Entry& row : flat_) {
            Entry& own = entries_[match(row)];
            own.self += row.self;
            own.calls = std::max(own.calls, row.calls);
        }
    }

    // Sets `scale_`, which turns the file's numbers into the metric's.
    profile::MetricId add_cost_metric() {
        constexpr long double nanoseconds = 1e9;
        if (dimension_ == "seconds") {
            scale_ = nanoseconds;
            return builder_.metric("cpu", "ns", true);
        }
        const std::string name = prefix_.empty() ? dimension_ : prefix_ + '-' + dimension_;
        const profile::MetricId id = builder_.metric(name, name == "bytes" ? name : "count");
        if (std::ranges::any_of(
                entries_, [](const Entry& each) { return each.self != std::floor(each.self); })) {
            builder_.profile().metrics[id].decimals = decimals_;
            scale_ = std::pow(10.0L, decimals_);
        }
        return id;
    }

    int64_t scaled(long double amount) const {
        if (amount * scale_ >= 0x1p63L) lines_.fail("a cost is larger than fits in 64 bits");
        return std::llround(amount * scale_);
    }

    // Without a file, nothing but the index tells functions of one name apart.
    profile::FrameId add_frame(const Entry& each) {
        const profile::ModuleId module = builder_.module("");
        const profile::FileId file = builder_.file(each.file);
        const profile::FunctionId function =
            each.file.empty()
                ? builder_.profile().functions.add({.symbol = each.name, .module = module})
                : builder_.function(each.name, module, file, each.line);
        uint32_t& first_line = builder_.profile().functions[function].line;
        first_line = std::min(first_line, each.line);
        return builder_.frame(profile::SourceLine{function, file, each.line});
    }

    void build() {
        profile::Profile& profile = builder_.profile();
        profile.import.callers = profile::Callers::arcs;
        profile.import.shares_by_calls = counts_calls_;
        const profile::MetricId metric = add_cost_metric();
        const profile::ThreadId thread = builder_.thread();
        std::vector<profile::FrameId> frames;
        frames.reserve(entries_.size());
        for (const Entry& each : entries_) frames.push_back(add_frame(each));

        std::vector<long double> calls_in(entries_.size());
        for (const auto& [ends, calls] : arcs_) {
            if (calls.count == 0) continue;  // `gprof -c` lists calls that were never made.
            calls_in[ends.second] += calls.count;
            profile.arcs.push_back({frames[ends.first], frames[ends.second], metric,
                                    counts_calls_ ? calls.count : 0,
                                    counts_calls_ ? 0 : scaled(calls.cost)});
        }
        constexpr double usual_period = 0.01;
        const double period = period_ > 0 ? period_ : usual_period;
        for (size_t i = 0; i < entries_.size(); ++i) {
            const Entry& each = entries_[i];
            const profile::StackId stack = builder_.stack(profile::StackId::empty, frames[i]);
            if (each.name == "<unattributed>") {
                profile.metrics[metric].unattributed = scaled(each.self);
            } else if (each.self != 0) {
                const auto count =
                    std::min<long double>(std::round(each.self / period), UINT32_MAX);
                profile.samples.push_back(
                    {0, thread, stack, metric, static_cast<uint32_t>(count), scaled(each.self)});
            }
            const long double calls =
                std::max(calls_in[i], static_cast<long double>(each.calls) + each.recursive_calls);
            if (calls == 0 || !counts_calls_ || dimension_ == "calls") continue;
            profile.samples.push_back(
                {0, thread, stack, builder_.metric("calls", "count"), 1,
                 static_cast<int64_t>(std::min<long double>(calls, INT64_MAX))});
        }
    }

    Lines& lines_;
    Builder builder_{"gprof", profile::Clock::none};

    std::string dimension_ = "seconds";
    std::string prefix_;
    double period_ = 0;
    uint32_t decimals_ = 0;
    long double scale_ = 1;
    bool counts_calls_ = true;

    std::vector<Entry> flat_;
    double flat_percent_ = 0;
    std::vector<Entry> entries_;
    absl::flat_hash_map<uint64_t, size_t> by_index_;
    std::map<std::pair<size_t, size_t>, Calls> arcs_;

    bool has_heading_ = false;
    bool has_flat_ended_ = false;
    bool is_in_table_ = false;
    bool was_flat_ = false;
    size_t stray_line_ = 0;
    bool is_in_entry_ = false;
    bool is_in_cycle_entry_ = false;
    std::optional<size_t> primary_;
    std::vector<std::pair<size_t, Calls>> parents_;
};

}  // namespace

bool is_gprof(std::string_view head) {
    bool has_percent_heading = false;
    while (!head.empty()) {
        const std::string_view line = scan::take_until(head, '\n');
        const std::vector<std::string_view> words = first_words(line);
        if (words.empty()) continue;
        if (line.starts_with("Flat profile:") || line.starts_with("call graph profile:") ||
            is_flat_heading(words) || is_graph_heading(words)) {
            return true;
        }
        has_percent_heading |= words[0] == "%";
        const auto row = parse_gprof_row(line);
        if (row && row->kind == GprofRow::Kind::primary) return true;
        if (row && row->kind == GprofRow::Kind::flat && has_percent_heading) return true;
    }
    return false;
}

profile::Profile read_gprof(Lines& lines) { return GprofReader(lines).read(); }

}  // namespace sonde::formats
