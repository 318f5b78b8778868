#include "formats/import/perf/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/import/source_dates.h"

namespace sonde::formats::perf {
namespace {

constexpr uint32_t deferred_chain_record = 22;
constexpr uint16_t dropped_by_filter = 1U << 15;

bool is_software_event(const perf_event_attr& attributes, uint64_t config) {
    return attributes.type == PERF_TYPE_SOFTWARE && attributes.config == config;
}

bool counts_cpu_time(const perf_event_attr& attributes) {
    return is_software_event(attributes, PERF_COUNT_SW_CPU_CLOCK) ||
           is_software_event(attributes, PERF_COUNT_SW_TASK_CLOCK);
}

// For samples that do not give their own.
uint64_t usual_period(const perf_event_attr& attributes) {
    if (attributes.freq == 0) return attributes.sample_period;
    const bool is_timed = counts_cpu_time(attributes) && attributes.sample_freq != 0;
    return is_timed ? 1'000'000'000 / attributes.sample_freq : 1;
}

// Names are written last, so an unfinished file has none.
std::string name_of_event(const Event& event) {
    constexpr std::array<std::string_view, 10> hardware = {"cycles",
                                                           "instructions",
                                                           "cache-references",
                                                           "cache-misses",
                                                           "branches",
                                                           "branch-misses",
                                                           "bus-cycles",
                                                           "stalled-cycles-frontend",
                                                           "stalled-cycles-backend",
                                                           "ref-cycles"};
    constexpr std::array<std::string_view, 7> software = {
        "cpu-clock",      "task-clock",   "page-faults", "context-switches",
        "cpu-migrations", "minor-faults", "major-faults"};
    if (!event.name.empty()) return event.name;
    const uint32_t type = event.attributes.type;
    const uint64_t config = event.attributes.config;
    if (type == PERF_TYPE_HARDWARE && config < hardware.size())
        return std::string(hardware[config]);
    if (type == PERF_TYPE_SOFTWARE && config < software.size())
        return std::string(software[config]);
    return fmt::format("event-{}-{:#x}", type, config);
}

// "cycles" for "cycles:ppp" or "cycles/period=9/u". A tracepoint's name has a colon of its own.
std::string without_event_options(const Event& event) {
    std::string name = name_of_event(event);
    const size_t slash = name.find('/');
    if (slash != name.npos && event.attributes.type <= PERF_TYPE_SOFTWARE &&
        !name.starts_with("cpu_") && !name.starts_with("cpu/")) {
        return name.substr(0, slash);
    }
    const size_t colon = name.rfind(':');
    if (colon != name.npos && name.find_first_not_of("ukhpPGHSDIWeb", colon + 1) == name.npos &&
        (event.attributes.type != PERF_TYPE_TRACEPOINT || colon != name.find(':'))) {
        name.resize(colon);
    }
    return name;
}

// With such an option the command, as in "-p 12 -- sleep 5", only says for how long to record.
bool chooses_other_tasks(std::string_view word) {
    constexpr std::array<std::string_view, 5> long_forms = {"--all-cpus", "--pid", "--tid", "--cpu",
                                                            "--uid"};
    if (word.starts_with("--")) {
        return std::ranges::count(long_forms, word.substr(0, word.find('='))) != 0;
    }
    const size_t first = word.find_first_not_of("gqz", 1);
    return word.starts_with('-') && first != word.npos &&
           std::string_view("aptCu").find(word[first]) != word.npos;
}

// The profiled command is the end of perf's own. Where there is none, perf's says the most.
std::vector<std::string> find_workload(const std::vector<std::string>& words,
                                       std::string_view program) {
    constexpr size_t longest_task_name = 15;
    for (size_t i = 2; i < words.size() && !chooses_other_tasks(words[i - 1]); ++i) {
        const bool is_program = !program.empty() && words[i - 1] != "-o" &&
                                words[i - 1] != "--output" && !words[i].starts_with('-') &&
                                base::file_name(words[i]).substr(0, longest_task_name) == program;
        if (words[i - 1] == "--" || is_program) {
            return {words.begin() + static_cast<ptrdiff_t>(i), words.end()};
        }
    }
    if (words.empty() && !program.empty()) return {std::string(program)};
    return words;
}

}  // namespace

Run::Run(std::string name, Builder& builder, Binaries& binaries, const Header& header)
    : name_(std::move(name)),
      builder_(builder),
      header_(header),
      modules_(builder, binaries, header, written_unix_ns(name_)),
      tasks_(builder.profile(), modules_),
      stacks_(builder, modules_, header) {}

void Run::add(const Record& record) {
    if (read(record)) return;
    fail_at(name_, record.offset,
            fmt::format("a record of type {} is shorter than its fields", record.head.type));
}

bool Run::read(const Record& record) {
    if (first_time_ == 0) first_time_ = record.time;
    const auto time = static_cast<profile::Time>(std::max(record.time, first_time_) - first_time_);
    profile::Time& duration = builder_.profile().run.duration;
    duration = std::max(duration, time);
    const auto word = [&](size_t index) {
        return symbols::read_at<uint64_t>(record.body, index * sizeof(uint64_t)).value_or(0);
    };
    switch (record.head.type) {
        case PERF_RECORD_SAMPLE:
            return add_sample(record, time);
        case PERF_RECORD_MMAP:
        case PERF_RECORD_MMAP2:
            return tasks_.map(record);
        case PERF_RECORD_COMM:
            return tasks_.rename(record, time);
        case PERF_RECORD_FORK:
        case PERF_RECORD_EXIT:
            return tasks_.fork_or_exit(record, time);
        case PERF_RECORD_LOST:
            lost_records_ += word(1);
            return true;
        case PERF_RECORD_LOST_SAMPLES:
            if ((record.head.misc & dropped_by_filter) == 0) lost_samples_ += word(0);
            return true;
        default:
            was_throttled_ |= record.head.type == PERF_RECORD_THROTTLE;
            has_deferred_chains_ |= record.head.type == deferred_chain_record;
            return true;
    }
}

// Until the end, a sample's metric is the index of its event.
bool Run::add_sample(const Record& record, profile::Time time) {
    const perf_event_attr& attributes = header_.events[record.event].attributes;
    const std::optional<Sample> sample = parse_sample(attributes, record);
    if (!sample) return false;
    const auto [thread, code] = tasks_.find(sample->pid, sample->tid);
    const bool has_period = (attributes.sample_type & PERF_SAMPLE_PERIOD) != 0;
    const profile::Sample row{
        .time = time,
        .thread = thread,
        .stack = stacks_.of(attributes, *sample, code),
        .metric = profile::MetricId{record.event},
        .value = static_cast<int64_t>(has_period ? sample->period : usual_period(attributes))};
    if (sample->counters.size != 0 && (attributes.read_format & PERF_FORMAT_ID) != 0) {
        add_counters(attributes, *sample, row);
    } else {
        builder_.profile().samples.push_back(row);
    }
    return true;
}

// With "{a,b}:S", each sample of the first event has the totals of all.
void Run::add_counters(const perf_event_attr& attributes, const Sample& sample,
                       profile::Sample row) {
    for (symbols::ByteReader counters(sample.counters); !counters.at_end();) {
        const Counter counter = take_counter(attributes, counters);
        const auto event = header_.event_by_id.find(counter.id);
        uint64_t& last = counter_totals_[{counter.id, attributes.inherit != 0 ? sample.tid : 0}];
        if (event == header_.event_by_id.end() || counter.total <= last) continue;
        row.metric = profile::MetricId{event->second};
        row.value = static_cast<int64_t>(counter.total - std::exchange(last, counter.total));
        builder_.profile().samples.push_back(row);
    }
}

void Run::add_metrics() {
    profile::Profile& profile = builder_.profile();
    std::vector<std::string> names;
    absl::flat_hash_map<std::string, int> uses;
    for (const Event& event : header_.events)
        ++uses[names.emplace_back(without_event_options(event))];
    // Of cpu-clock:u and cpu-clock:k, neither is the CPU time.
    for (size_t i = 0; i < names.size(); ++i) {
        if (!counts_cpu_time(header_.events[i].attributes) || uses[names[i]] > 1) continue;
        names[i] = "cpu";
        break;
    }
    std::vector<bool> has_samples(names.size());
    for (const profile::Sample& row : profile.samples) has_samples[base::index(row.metric)] = true;
    std::vector<profile::MetricId> metrics(names.size());
    absl::flat_hash_map<std::string, int> taken;
    for (size_t i = 0; i < names.size(); ++i) {
        const Event& event = header_.events[i];
        if (is_software_event(event.attributes, PERF_COUNT_SW_DUMMY) && !has_samples[i]) continue;
        const bool is_time = counts_cpu_time(event.attributes);
        const bool is_ambiguous = uses[names[i]] > 1 || (is_time && names[i] != "cpu");
        std::string name = is_ambiguous ? name_of_event(event) : names[i];
        if (const int count = ++taken[name]; count > 1) name += fmt::format("#{}", count);
        const bool is_sampled = event.attributes.freq != 0 || event.attributes.sample_period > 1;
        metrics[i] = builder_.add_metric(
            {.name = name, .unit = is_time ? "ns" : "count", .is_sampled = is_sampled});
        if (name == "cpu") {
            profile.run.frequency =
                1'000'000'000 / std::max<uint64_t>(usual_period(event.attributes), 1);
        }
    }
    for (profile::Sample& row : profile.samples) row.metric = metrics[base::index(row.metric)];
}

void Run::describe_run() {
    profile::Profile& profile = builder_.profile();
    profile.run.command = find_workload(header_.command, tasks_.first_program());
    profile.run.host = header_.host;
    profile.run.cpu_model = header_.cpu_model;
    profile.run.sampler = "perf";
    // Listings show no source that is newer than this.
    profile.run.start_unix_ns = written_unix_ns(name_);
    if (first_time_ == 0) profile.import.clock = profile::Clock::none;
}

void Run::warn_of_losses(uint64_t unknown_samples) {
    // perf adds the kernel's count of lost samples at the end, which repeats the lost records.
    const uint64_t lost = std::max(lost_records_, lost_samples_) + unknown_samples;
    if (lost != 0) {
        builder_.warn("lost-events",
                      fmt::format("perf lost {} samples or other records, so costs are too low.",
                                  base::format_count(static_cast<int64_t>(lost))),
                      "Give `perf record` a lower -F or a larger -m.");
    }
    if (was_throttled_) {
        builder_.warn("lost-events",
                      "the kernel limited the rate of samples, so costs are too low.",
                      "Give `perf record` a lower -F.");
    }
    if (has_deferred_chains_) {
        builder_.warn("no-callers",
                      "Sonde does not read deferred call chains, so callers are missing.",
                      "Record with `perf record --call-graph fp` or `dwarf`.");
    }
}

void Run::finish(uint64_t unknown_samples) {
    add_metrics();
    describe_run();
    warn_of_losses(unknown_samples);
    stacks_.add_warnings();
    modules_.name_frames();
}

}  // namespace sonde::formats::perf
