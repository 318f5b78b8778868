#include "formats/import/callgrind_costs.h"

#include <algorithm>

#include "base/text.h"
#include "formats/import/gaps.h"

namespace sonde::formats {
namespace {

// A sum that overflows stays at the largest value, for which loading refuses the file.
void add_to_row(int64_t* row, std::span<const int64_t> costs) {
    for (size_t i = 0; i < costs.size(); ++i) {
        if (row[i] == INT64_MAX || __builtin_add_overflow(row[i], costs[i], &row[i])) {
            row[i] = INT64_MAX;
        }
    }
}

// Each place has one frame and one stack, made together.
profile::StackId stack_of_place(profile::FrameId place) {
    return static_cast<profile::StackId>(base::index(place) + 1);
}

}  // namespace

profile::FrameId CallgrindCosts::place(uint32_t mention, profile::FileId file, uint32_t line) {
    const profile::SourceLine source{static_cast<profile::FunctionId>(mention), file, line};
    if (!places_.empty() && source == last_line_) return last_place_;
    const auto [entry, is_new] =
        places_.try_emplace({uint64_t{mention} << 32 | line, base::index(file)});
    if (is_new) {
        entry->second = profile_.frames.add(
            {.first_line = static_cast<uint32_t>(profile_.lines.size()), .line_count = 1});
        profile_.lines.push_back(source);
        profile_.stacks.add({profile::StackId::empty, entry->second});
        own_rows_.add(0);
    }
    last_line_ = source;
    return last_place_ = entry->second;
}

int64_t* CallgrindCosts::own_row(profile::FrameId place) {
    uint32_t& row = own_rows_[place];
    if (row == 0) {
        own_.keys.push_back(place);
        own_.numbers.resize(own_.numbers.size() + width());
        row = static_cast<uint32_t>(own_.keys.size());
    }
    return &own_.numbers[(row - 1) * width()];
}

void CallgrindCosts::add_own(profile::FrameId place, std::span<const int64_t> costs) {
    add_to_row(own_row(place), costs);
}

void CallgrindCosts::add_call(profile::FrameId from, profile::FrameId to, int64_t calls,
                              std::span<const int64_t> costs) {
    const auto [entry, is_new] = call_rows_.try_emplace({from, to}, calls_.numbers.size());
    if (is_new) {
        calls_.keys.emplace_back(from, to);
        calls_.numbers.resize(calls_.numbers.size() + width());
    }
    int64_t* row = &calls_.numbers[entry->second];
    add_to_row(row, costs);
    add_to_row(row + events_.columns(), {&calls, 1});
    if (calls != 0) add_to_row(own_row(to) + events_.columns(), {&calls, 1});
}

void CallgrindCosts::flush(uint32_t pid, uint32_t tid) {
    if (own_.keys.empty() && calls_.keys.empty()) return;
    const std::vector<std::string>& command = profile_.run.command;
    const profile::ThreadId thread =
        builder_.thread(pid, tid, command.empty() ? "" : base::file_name(command.front()));
    const std::vector<profile::MetricId>& metrics = events_.metrics();
    const bool has_calls_as_event = std::ranges::any_of(
        metrics, [&](profile::MetricId id) { return profile_.metrics[id].name == "calls"; });
    if (profile_.samples.empty()) {
        profile_.samples.reserve(own_.numbers.size() - std::ranges::count(own_.numbers, 0));
    }
    for (size_t i = 0; i < own_.keys.size(); ++i) {
        const auto row = std::span(own_.numbers).subspan(i * width(), width());
        const auto add_sample = [&](profile::MetricId metric, int64_t value) {
            if (value < 0) warn_of_negative_values(builder_);
            profile_.samples.push_back({0, thread, stack_of_place(own_.keys[i]), metric, 1, value});
        };
        for (size_t metric = 0; metric < metrics.size(); ++metric) {
            if (const int64_t value = events_.value(metric, row))
                add_sample(metrics[metric], value);
        }
        if (row.back() != 0 && !has_calls_as_event) {
            add_sample(builder_.metric("calls", "count"), row.back());
        }
        own_rows_[own_.keys[i]] = 0;
    }
    for (size_t i = 0; i < calls_.keys.size(); ++i) {
        const auto row = std::span(calls_.numbers).subspan(i * width(), width());
        const auto [from, to] = calls_.keys[i];
        for (size_t metric = 0; metric < metrics.size(); ++metric) {
            const int64_t value = events_.value(metric, row);
            if (value == 0 && metric != 0) continue;
            profile_.arcs.push_back({from, to, metrics[metric], row.back(), value});
        }
    }
    own_ = {};
    calls_ = {};
    call_rows_.clear();
}

void CallgrindCosts::finish(std::span<const profile::FunctionId> functions) {
    for (profile::Frame& frame : profile_.frames) {
        profile::SourceLine& line = profile_.lines[frame.first_line];
        line.function = functions[base::index(line.function)];
        if (line.file == profile::FileId::unknown) line.line = 0;
        frame.module = profile_.functions[line.function].module;
        if (line.line != 0) profile_.modules[frame.module].symbols = profile::SymbolLevel::lines;
    }
}

}  // namespace sonde::formats
