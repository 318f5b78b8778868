#include "formats/bounds.h"

#include <fmt/core.h>

#include <type_traits>

namespace sonde::formats {
namespace {

template <class Number>
uint64_t magnitude_of(Number number) {
    const auto bits = static_cast<uint64_t>(number);
    if constexpr (std::is_signed_v<Number>) return number < 0 ? -bits : bits;
    return bits;
}

class Excesses {
public:
    explicit Excesses(profile::Profile& profile) : profile_(profile) {}

    std::optional<std::string> drop() && {
        bound_run();
        bound_costs();
        bound_counts();
        bound_heap();
        bound_checks();
        return std::move(first_);
    }

private:
    // What each metric's total may still grow by.
    using Rooms = base::Table<profile::MetricId, uint64_t>;
    Rooms full_rooms() const { return Rooms(profile_.metrics.size(), largest_total); }

    template <class Number>
    [[gnu::cold]] void drop(Number& number, std::string clause) {
        number = 0;
        if (!first_) first_ = std::move(clause);
    }

    void bound_time(profile::Time& time) {
        if (magnitude_of(time) > latest_time) drop(time, "a time is past the limit of 73 years");
    }

    template <class... Numbers>
    void bound_figures(Numbers&... numbers) {
        for (uint64_t* number : {&numbers...}) {
            if (*number > largest_figure) drop(*number, "a size or a count is larger than 7.2e16");
        }
    }

    // False if there is no room for it.
    template <class Number>
    static bool take_room(uint64_t& room, Number number) {
        if (magnitude_of(number) > room) return false;
        room -= magnitude_of(number);
        return true;
    }

    void add_cost(Rooms& rooms, profile::MetricId metric, int64_t& value) {
        if (take_room(rooms[metric], value)) return;
        drop(value, fmt::format("the values of {} add up to more than 9.2e18",
                                profile_.metrics[metric].name));
    }

    template <class Number>
    void add_amount(uint64_t& room, Number& number) {
        if (!take_room(room, number)) drop(number, "sizes or counts add up to more than 4.6e18");
    }

    void bound_run() {
        profile::Run& run = profile_.run;
        for (profile::Time* time : {&run.begin, &run.paused, &run.duration, &run.profiler_cpu}) {
            bound_time(*time);
        }
        bound_figures(run.heap_sample);
        for (profile::Process& row : profile_.processes) {
            bound_time(row.start);
            bound_time(row.end);
            bound_figures(row.unknown_frees);
        }
        for (profile::Mark& row : profile_.marks) bound_time(row.time);
        for (profile::Usage& row : profile_.usage) {
            for (int64_t* time : {&row.time, &row.user_time, &row.system_time}) bound_time(*time);
            bound_figures(row.resident_anonymous, row.resident_files, row.resident_highest,
                          row.minor_faults, row.major_faults, row.voluntary_switches,
                          row.involuntary_switches, row.bytes_read, row.bytes_written,
                          row.read_calls, row.write_calls);
        }
        for (profile::MemorySplit& row : profile_.memory_splits) {
            bound_time(row.time);
            bound_figures(row.allocator, row.mappings, row.static_data, row.stacks, row.files,
                          row.profiler, row.requested);
        }
    }

    void bound_costs() {
        Rooms own = full_rooms();
        for (const profile::MetricId id : profile_.metrics.ids()) {
            add_cost(own, id, profile_.metrics[id].unattributed);
        }
        for (profile::Sample& row : profile_.samples) {
            bound_time(row.time);
            add_cost(own, row.metric, row.value);
        }
        Rooms inclusive = full_rooms();
        Rooms calls(profile_.metrics.size(), largest_amount);
        for (profile::Arc& row : profile_.arcs) {
            add_cost(inclusive, row.metric, row.value);
            add_amount(calls[row.metric], row.calls);
        }
    }

    void bound_counts() {
        uint64_t executions = largest_amount;
        for (profile::Execution& row : profile_.executions) {
            bound_time(row.time);
            add_amount(executions, row.count);
            add_amount(executions, row.jumps);
        }
        Rooms events = full_rooms();
        for (profile::InstructionEvent& row : profile_.instruction_events) {
            bound_time(row.time);
            add_cost(events, row.metric, row.value);
        }
        Rooms leftovers = full_rooms();
        for (profile::LeftoverArc& row : profile_.leftover_arcs) {
            bound_time(row.time);
            add_cost(leftovers, row.metric, row.self);
            add_cost(leftovers, row.metric, row.total);
        }
        for (profile::CallTimes& row : profile_.call_times) bound_time(row.time);
    }

    void bound_heap() {
        for (profile::HeapStep& row : profile_.heap_steps) bound_time(row.time);
        uint64_t allocated = largest_amount;
        uint64_t freed = largest_amount;
        for (profile::HeapRow& row : profile_.heap_rows) {
            add_amount(allocated, row.allocated);
            add_amount(freed, row.freed);
        }
        for (profile::LeakScan& row : profile_.leak_scans) {
            bound_time(row.time);
            bound_time(row.duration);
        }
        uint64_t leaked = largest_amount;
        for (profile::LeakRow& row : profile_.leak_rows) {
            add_amount(leaked, row.bytes);
            add_amount(leaked, row.blocks);
        }
    }

    void bound_checks() {
        uint64_t errors = largest_amount;
        for (profile::Error& row : profile_.errors) {
            bound_time(row.time);
            add_amount(errors, row.count);
        }
        for (profile::UnclosedDescriptor& row : profile_.unclosed_descriptors) bound_time(row.time);
        for (profile::CheckTotals& row : profile_.check_totals) {
            bound_time(row.time);
            bound_figures(row.allocations, row.frees, row.allocated_bytes, row.live_bytes,
                          row.live_blocks, row.suppressed_bytes, row.suppressed_blocks,
                          row.suppressed_errors, row.suppressed_contexts, row.unlisted_errors);
            for (profile::SuppressionUse& use : row.suppressions) {
                bound_figures(use.count, use.bytes, use.blocks);
            }
        }
    }

    profile::Profile& profile_;
    std::optional<std::string> first_;
};

}  // namespace

std::optional<std::string> drop_excesses(profile::Profile& profile) {
    return Excesses(profile).drop();
}

}  // namespace sonde::formats
