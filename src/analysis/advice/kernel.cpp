// Rules about time in the kernel. What shows of it depends on the sampler: whole stacks, one frame
// that stands alone, or the time of the function that made the call.
#include <fmt/core.h>

#include <cmath>

#include "analysis/advice/rules.h"
#include "base/text.h"

namespace sonde::analysis::advice {
namespace {

constexpr double least_io_share = 0.1;
// Above this size, copying the bytes costs about as much as making the call.
constexpr double small_io_bytes = 1024;
constexpr uint64_t least_io_calls = 1000;
// For recordings without counts of calls. A call costs 100 ns or more, and a byte well under one.
constexpr double small_io_byte_ns = 5;
// Of a large transfer's time, next to none is spent outside the kernel.
constexpr double small_io_user_share = 0.2;

constexpr double least_paging_share = 0.15;
constexpr uint64_t least_faults = 10'000;
constexpr double page_bytes = 4096;
// With clearing the page, and taking it back later.
constexpr double fault_ns = 1500;
constexpr double fault_spread = 3;  // Machines differ by about this factor, either way.
constexpr uint64_t least_major_faults = 500;
constexpr double major_fault_ns = 100'000;  // From a solid-state disk.

constexpr double least_kernel_share = 0.3;
constexpr int64_t shortest_system_time = 50'000'000;

std::string count_text(uint64_t count) { return base::format_count(static_cast<int64_t>(count)); }

// System time that no stack leads to, since the kernel would not let it be sampled.
int64_t lone_kernel_time(const Facts& facts) {
    const Tally kernel = facts.time_in({trait::in_kernel});
    int64_t lone = kernel.value;
    for (const OriginCost& place : kernel.places) {
        const profile::Function& function = facts.profile.functions[place.place.function];
        if (facts.profile.modules[function.module].kind != profile::ModuleKind::label) {
            lone = difference(lone, place.value);
        }
    }
    return lone;
}

bool has_kernel_stacks(const Facts& facts) {
    return facts.time_sum({trait::in_kernel}) > 2 * lone_kernel_time(facts);
}

// A finding whose cost is an estimated part of the CPU time that the kernel counted.
Finding costing_system_time(const Facts& facts, const profile::Usage& usage, double nanoseconds) {
    Measure measure = facts.lack_of_time
                          ? Measure{"cpu", "ns", 0, usage.user_time + usage.system_time}
                          : facts.time.measure;
    const auto cost = std::min({part_of(1, nanoseconds), usage.system_time, measure.total});
    const double weight = share(cost, measure.total);
    return {.measure = std::move(measure), .cost = cost, .is_estimate = true, .weight = weight};
}

// Without stacks in the kernel, the best guess: who allocated that much, or else who took the time.
std::vector<OriginCost> guess_faulting_places(const Facts& facts, double bytes, int64_t cost) {
    const bool is_heap = static_cast<double>(facts.selection.total("allocated")) >= bytes / 2;
    if (!is_heap && facts.profile.run.sampler != "timer") return {};
    const Costs costs = is_heap ? facts.selection.costs("allocated") : facts.time_costs;
    std::vector<OriginCost> places = top_origins(facts.origins, costs, 1);
    std::erase_if(places, [&](auto& place) { return place.value < costs.measure.total / 2; });
    for (OriginCost& place : places) place = part_of(place, share(cost, costs.measure.total));
    return places;
}

// The timer charges a system call to its caller, so the system time that is left is the faults'.
double estimate_fault_time(const Facts& facts, const profile::Usage& usage) {
    const double usual = static_cast<double>(usage.minor_faults) * fault_ns;
    if (facts.lack_of_time || facts.profile.run.sampler != "timer") return usual;
    const auto left =
        static_cast<double>(difference(usage.system_time, facts.time_sum({trait::calls_kernel})));
    return std::clamp(left, usual / fault_spread, usual * fault_spread);
}

double resident_at_most(const Facts& facts) {
    base::Table<profile::ProcessId, double> highest(facts.profile.processes.size());
    for (const profile::Usage& row : facts.profile.usage) {
        if (!facts.selection.tasks().processes[row.process]) continue;
        highest[row.process] =
            std::max(highest[row.process], static_cast<double>(row.resident_highest));
    }
    double sum = 0;
    for (const double bytes : highest) sum += bytes;
    return sum;
}

std::optional<Finding> weigh_transfers(const Facts& facts, Traits direction) {
    Tally tally = facts.time_in({direction});
    const int64_t seen = tally.value;
    // Lone system time is shared out by the time that system calls took outside the kernel.
    const int64_t lone = facts.profile.import.format.empty() ? lone_kernel_time(facts) : 0;
    if (!facts.matters(seen, lone > seen ? least_share / 2 : least_share)) return std::nullopt;
    const double scale = 1 + share(lone, facts.time_sum({trait::calls_kernel}));
    tally.value = part_of(seen, scale);
    for (OriginCost& place : tally.places) place = part_of(place, scale);
    Finding finding = facts.costing_time(std::move(tally));
    if (finding.weight < least_io_share) return std::nullopt;
    finding.is_estimate = lone > 0;

    const bool reads = direction == trait::reads;
    finding.evidence =
        fmt::format("Calls of {} take {}{}", reads ? "read" : "write",
                    finding.is_estimate ? "about " : "", facts.describe_time(finding.cost));
    const profile::Usage usage = facts.usage.value_or(profile::Usage());
    const auto bytes = static_cast<double>(reads ? usage.bytes_read : usage.bytes_written);
    if (const uint64_t calls = reads ? usage.read_calls : usage.write_calls; calls > 0) {
        const double size = bytes / static_cast<double>(calls);
        if (calls < least_io_calls || size >= small_io_bytes) return std::nullopt;
        finding.evidence += fmt::format(". There were {}, of {} on average.", count_text(calls),
                                        base::format_bytes(std::round(size)));
    } else if (facts.usage) {
        if (static_cast<double>(finding.cost) < bytes * small_io_byte_ns) return std::nullopt;
        finding.evidence +=
            fmt::format(", and move only {}: the time goes on the calls, not the bytes.",
                        base::format_bytes(bytes));
    } else {
        const double outside =
            share(facts.time_sum({.any = direction, .none = trait::in_kernel}), seen);
        if (!has_kernel_stacks(facts) || outside < small_io_user_share) return std::nullopt;
        finding.evidence += fmt::format(
            ", and {} of that is outside the kernel: the time goes on the calls, not the bytes.",
            percent(outside));
    }
    finding.title = reads ? "Many small reads" : "Many small writes";
    const Language language = facts.language_of(finding);
    if (!reads && facts.time_sum({trait::writes, trait::flushes}) > seen / 2) {
        finding.remedy = fmt::format(
            "The stream is flushed each time. {}lush it once, at the end.",
            language == Language::cpp ? "Write '\\n' instead of std::endl, and f" : "F");
        finding.hint = language == Language::cpp ? "no std::endl or flush" : "flush less often";
    } else if (language == Language::rust) {
        finding.remedy = reads ? "Wrap the source in a BufReader."
                               : "Wrap the destination in a BufWriter. Standard output needs one "
                                 "too: it writes out every line.";
        finding.hint = reads ? "use a BufReader" : "use a BufWriter";
    } else {
        finding.remedy = reads ? "Read 64 kB or so at a time into a buffer, as fread and getc do."
                               : "Gather 64 kB or so in a buffer, as fwrite does, or use writev. "
                                 "Standard error has no buffer until setvbuf gives it one.";
        finding.hint = "use a buffer";
    }
    return finding;
}

}  // namespace

Verdict judge_small_io(const Facts& facts, Earlier) {
    if (facts.lack_of_time) return unjudged(*facts.lack_of_time);
    std::optional<Finding> reading = weigh_transfers(facts, trait::reads);
    std::optional<Finding> writing = weigh_transfers(facts, trait::writes);
    if (!reading && !writing) return facts.usage ? Verdict() : partly_judged(Lack::counts);
    if (!reading || !writing) return {reading ? std::move(reading) : std::move(writing)};
    Tally both{reading->cost, std::move(reading->places)};
    for (const OriginCost& place : writing->places) both.places.push_back(place);
    add(both.value, writing->cost);
    both.sort_places();
    Finding finding = facts.costing_time(std::move(both));
    finding.is_estimate = reading->is_estimate;
    finding.title = "Many small reads and writes";
    finding.evidence = reading->evidence + ' ' + writing->evidence;
    finding.remedy = reading->remedy + ' ' + writing->remedy;
    finding.hint = "use buffers";
    return {std::move(finding)};
}

Verdict judge_paging(const Facts& facts, Earlier earlier) {
    const std::optional<profile::Usage>& usage = facts.usage;
    if (usage && usage->minor_faults < least_faults) return {};
    const double bytes = usage ? static_cast<double>(usage->minor_faults) * page_bytes : 0;
    Finding finding;
    if (has_kernel_stacks(facts) && (!usage || facts.time_sum({trait::faults}) > 0)) {
        finding = facts.costing_time(facts.time_in({trait::faults}));
        if (!facts.matters(finding.cost, least_paging_share)) return {};
    } else if (usage) {
        finding = costing_system_time(facts, *usage, estimate_fault_time(facts, *usage));
        if (finding.weight < least_paging_share || finding.cost < shortest_system_time / 2)
            return {};
        finding.places = guess_faulting_places(facts, bytes, finding.cost);
    } else {
        return unjudged(Lack::counts);
    }
    if (!finding.places.empty() &&
        is_named_by(earlier, container_growth_id, finding.places.front().place)) {
        return {.is_explained = true};
    }

    finding.title = "Time in page faults";
    finding.evidence =
        finding.is_estimate
            ? "Page faults take about " + percent(finding.weight) + " of the CPU time."
            : "Page faults take " + facts.describe_time(finding.cost) + ".";
    const double resident = resident_at_most(facts);
    if (usage) {
        finding.evidence +=
            fmt::format(" There were {}, for {} of pages, and {} was resident at most.",
                        count_text(usage->minor_faults), base::format_bytes(bytes),
                        base::format_bytes(resident));
    }
    if (bytes > 3 * resident && facts.profile.processes.size() == 1) {
        finding.remedy =
            "Memory is given back to the kernel and taken again: keep large buffers and reuse "
            "them. If it is malloc that gives it back, raise MALLOC_TRIM_THRESHOLD_ and "
            "MALLOC_MMAP_THRESHOLD_ in the environment.";
        finding.hint = "reuse large buffers";
    } else {
        finding.remedy =
            "Each new page faults at its first touch. Touch less memory, reuse it, or ask for huge "
            "pages: madvise(MADV_HUGEPAGE), or GLIBC_TUNABLES=glibc.malloc.hugetlb=1.";
        finding.hint = "touch less memory";
    }
    return {std::move(finding)};
}

Verdict judge_major_faults(const Facts& facts, Earlier) {
    if (!facts.usage) return unjudged(Lack::counts);
    const uint64_t faults = facts.usage->major_faults;
    const double weight = share(part_of(static_cast<int64_t>(faults), major_fault_ns),
                                length_of(facts.profile, facts.selection.window()));
    if (faults < least_major_faults || weight < least_paging_share) return {};
    const auto cost = static_cast<int64_t>(faults);
    Finding finding{
        .title = "Pages are read from disk",
        .evidence =
            fmt::format("{} page faults had to wait for a file or for swap.", count_text(faults)),
        .remedy =
            "If memory is short, use less of it. For a mapped file, go through it in order, "
            "or fetch it ahead with madvise(MADV_WILLNEED). After a cold start, run it again.",
        .hint = "use less, or read ahead",
        .measure = {"faults", "count", 0, static_cast<int64_t>(faults + facts.usage->minor_faults)},
        .cost = cost,
        .weight = std::min(weight, 1.0)};
    const Tally time = facts.time_in({trait::faults});
    if (faults >= facts.usage->minor_faults) {
        for (const OriginCost& place : time.places) {
            finding.places.push_back(part_of(place, share(cost, time.value)));
        }
    }
    return {std::move(finding)};
}

Verdict judge_kernel_time(const Facts& facts, Earlier earlier) {
    Finding finding;
    const bool is_recording = facts.profile.import.format.empty();
    if (facts.time_sum({trait::in_kernel}) > 0) {
        finding = facts.costing_time(facts.time_in({trait::in_kernel}));
        // In a profile of a whole machine, what stands alone is the idle loop and kernel threads.
        if (!is_recording) finding.cost = difference(finding.cost, lone_kernel_time(facts));
        finding.weight = share(finding.cost, finding.measure.total);
        if (!facts.matters(finding.cost, least_kernel_share)) return {};
        finding.evidence = "The kernel takes " + facts.describe_time(finding.cost) + ".";
    } else if (facts.usage) {
        const profile::Usage& usage = *facts.usage;
        finding = costing_system_time(facts, usage, static_cast<double>(usage.system_time));
        // The kernel's count includes Sonde's own waits for the recorder.
        finding.weight =
            std::min(finding.weight, share(usage.system_time, usage.user_time + usage.system_time));
        if (finding.weight < least_kernel_share || finding.cost < shortest_system_time) return {};
        finding.evidence =
            "The kernel takes about " + percent(finding.weight) + " of the CPU time.";
    } else {
        return unjudged(Lack::counts);
    }
    double explained = 0;
    for (const std::string_view id : {small_io_id, paging_id, locks_id, container_growth_id}) {
        const Finding* cause = find_earlier(earlier, id);
        if (cause == nullptr) continue;
        explained += cause->weight * (id == paging_id && cause->is_estimate ? fault_spread : 1);
    }
    if (explained >= finding.weight / 2) return {.is_explained = true};

    if (!has_kernel_stacks(facts)) {
        finding.places = facts.time_in({trait::calls_kernel}).places;
        if (!finding.places.empty() &&
            !facts.matters(finding.places.front().value, least_share / 2)) {
            finding.places.clear();
        }
    } else if (const int64_t faults = facts.time_sum({trait::faults}); faults > finding.cost / 10) {
        finding.evidence +=
            " Page faults are " + percent(share(faults, finding.cost)) + " of that.";
    }
    std::erase_if(finding.places, [&](const OriginCost& place) {
        return facts.profile.functions[place.place.function].name.starts_with('[');
    });
    finding.title = "Time in the kernel";
    finding.remedy =
        "Faster code of your own will not shorten this. Make fewer system calls: keep their "
        "results, keep files open, and move less data. `strace -c` counts them.";
    finding.hint = "make fewer system calls";
    return {std::move(finding)};
}

}  // namespace sonde::analysis::advice
