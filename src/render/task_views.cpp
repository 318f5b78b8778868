#include "render/task_views.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/origins.h"
#include "analysis/processes.h"
#include "render/export/csv.h"
#include "render/heading.h"
#include "render/json_parts.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

enum class TaskKind { process, thread };

// A process image or a thread.
struct TaskRow {
    uint32_t index = 0;  // Into its table.
    profile::ProcessId process{};
    std::vector<int64_t> values;  // One for each of `TaskTable::measures`.
};

struct TaskTable {
    std::vector<analysis::Measure> measures;  // The rows are in order of the first.
    std::vector<TaskRow> rows;
};

std::vector<std::pair<uint32_t, int64_t>> rank_tasks(const analysis::Selection& selection,
                                                     const analysis::Costs& costs, TaskKind kind) {
    std::vector<std::pair<uint32_t, int64_t>> ranks;
    if (kind == TaskKind::process) {
        for (const auto& row : analysis::process_costs(selection, costs)) {
            ranks.emplace_back(base::index(row.process), row.value);
        }
    } else {
        for (const auto& row : analysis::thread_costs(selection, costs)) {
            ranks.emplace_back(base::index(row.thread), row.value);
        }
    }
    return ranks;
}

// Without --metric, the main metric of each other source stands beside the default.
TaskTable tabulate_tasks(const analysis::Selection& selection, const std::string& metric,
                         TaskKind kind) {
    const profile::Profile& profile = selection.profile();
    const analysis::Costs first = selection.costs(metric);
    TaskTable table{{first.measure}};
    std::vector<size_t> places(std::max(profile.threads.size(), profile.processes.size()));
    for (const auto& [index, value] : rank_tasks(selection, first, kind)) {
        places[index] = table.rows.size();
        const profile::ProcessId process =
            kind == TaskKind::process
                ? static_cast<profile::ProcessId>(index)
                : profile.threads[static_cast<profile::ThreadId>(index)].process;
        table.rows.push_back({index, process, {value}});
    }
    std::vector<std::string_view> others = {"blocked", "peak", "allocations"};
    if (profile.run.is_counted) others = {"calls", "elapsed", "blocked"};
    for (const std::string_view name : others) {
        if (!metric.empty() || name == first.measure.name || !selection.find(name)) continue;
        const analysis::Costs costs = selection.costs(name);
        table.measures.push_back(costs.measure);
        for (const auto& [index, value] : rank_tasks(selection, costs, kind)) {
            table.rows[places[index]].values.push_back(value);
        }
    }
    return table;
}

const profile::Thread& thread_in(const profile::Profile& profile, const TaskRow& row) {
    return profile.threads[static_cast<profile::ThreadId>(row.index)];
}

uint32_t parent_pid(const profile::Profile& profile, const profile::Process& process) {
    const profile::Process* image = &process;
    while (image->parent && image->pid == process.pid) image = &profile.processes[*image->parent];
    return image->pid == process.pid ? 0 : image->pid;
}

std::string id_text(uint32_t id) { return id == 0 ? "" : std::to_string(id); }

std::string lifetime_text(const profile::Profile& profile, const profile::Process& process) {
    if (!profile.import.format.empty()) return "";
    const std::string start = format_time(process.start);
    if (process.ending == profile::Ending::none) return "from " + start;
    return fmt::format("{} to {}{}", start, format_time(process.end),
                       process.ending == profile::Ending::exec ? ", exec" : "");
}

// The costliest line of each of the first rows' threads.
std::vector<std::string> top_lines(const analysis::Selection& selection, const TaskTable& table) {
    const profile::Profile& profile = selection.profile();
    const analysis::Costs all =
        analysis::costs_of_every_process(selection, selection.costs(table.measures.front().name));
    base::Table<profile::ThreadId, analysis::Costs> parts(profile.threads.size());
    for (const analysis::Charge& charge : all.charges)
        parts[charge.thread].charges.push_back(charge);
    const analysis::Origins origins(profile);
    std::vector<std::string> lines;
    for (const TaskRow& row : table.rows) {
        const auto top =
            analysis::top_origins(origins, parts[static_cast<profile::ThreadId>(row.index)], 1);
        lines.push_back(top.empty() ? ""
                                    : short_name(profile.functions[top[0].place.function]) + "  " +
                                          place_of(profile, top[0].place));
    }
    return lines;
}

std::string tasks_view(const analysis::Selection& selection, const ViewOptions& options,
                       TaskKind kind) {
    constexpr size_t usual_rows = 100;
    const profile::Profile& profile = selection.profile();
    TaskTable table = tabulate_tasks(selection, options.metric, kind);
    const analysis::Measure& measure = table.measures.front();
    Page page = open_view(selection, measure, options);
    const size_t count = table.rows.size();
    const double least = options.threshold.value_or(0) * static_cast<double>(measure.total);
    std::erase_if(table.rows, [&](const TaskRow& row) {
        return options.threshold && static_cast<double>(row.values[0]) < least;
    });
    table.rows.resize(std::min(table.rows.size(), options.limit.value_or(usual_rows)));

    const bool is_thread = kind == TaskKind::thread;
    std::vector<Column> layout = {{is_thread ? "thread" : "process", Column::number},
                                  {"name", Column::precious},
                                  {is_thread ? "process" : "parent", Column::number},
                                  {"", Column::number}};
    for (const analysis::Measure& each : table.measures)
        layout.push_back({each.name, Column::number});
    layout.push_back({is_thread ? "costliest line" : "ran", Column::precious});
    if (!is_thread) layout.push_back({"command"});

    // Each process has a peak of its own, so those are no shares of one whole.
    const bool has_shares =
        profile.processes.size() == 1 || (measure.name != "peak" && measure.name != "mapped");
    const auto lines = is_thread ? top_lines(selection, table) : std::vector<std::string>();
    std::vector<Row> rows;
    for (const TaskRow& task : table.rows) {
        const profile::Process& process = profile.processes[task.process];
        Row row = {{id_text(is_thread ? thread_in(profile, task).tid : process.pid)},
                   {is_thread ? thread_in(profile, task).name : process.name, Style::own},
                   {id_text(is_thread ? process.pid : parent_pid(profile, process)), Style::faint},
                   {has_shares ? format_share(task.values[0], measure.total) : ""}};
        for (size_t i = 0; i < task.values.size(); ++i) {
            row.push_back({format_value(task.values[i], table.measures[i])});
        }
        row.push_back({is_thread ? lines[rows.size()] : lifetime_text(profile, process)});
        if (!is_thread) row.push_back({format_command(process.command), Style::faint});
        rows.push_back(std::move(row));
    }
    page.table(layout, std::move(rows));
    if (count > table.rows.size()) {
        page.line({{fmt::format("  {} more: --limit all and --threshold 0 show them.",
                                count - table.rows.size()),
                    Style::faint}});
    }
    page.gap();
    page.line({{is_thread ? "--thread takes a thread's id or name."
                          : "--process takes a process's id or name.",
                Style::faint}});
    return page.text();
}

std::string totals_json(const TaskTable& table, const TaskRow& row) {
    std::string totals;
    for (size_t i = 0; i < row.values.size(); ++i) {
        totals += fmt::format("{}{}: {}", i == 0 ? "" : ", ", json_string(table.measures[i].name),
                              format_exact(row.values[i], table.measures[i].decimals));
    }
    return fmt::format(R"("total": {}, "totals": {{{}}})",
                       format_exact(row.values[0], table.measures[0].decimals), totals);
}

// `cells` gives the cells of a row that come before its values.
template <class Cells>
std::string tasks_csv(const TaskTable& table, std::string text, Cells cells) {
    for (const analysis::Measure& measure : table.measures) {
        text += ',' + csv_text(measure.name + (measure.is_estimate ? " (estimated)" : ""));
    }
    for (const TaskRow& row : table.rows) {
        text += "\r\n" + cells(row);
        for (size_t i = 0; i < row.values.size(); ++i) {
            text += ',' + format_exact(row.values[i], table.measures[i].decimals);
        }
    }
    return text + "\r\n";
}

}  // namespace

std::string processes_view(const analysis::Selection& selection, const ViewOptions& options) {
    return tasks_view(selection, options, TaskKind::process);
}

std::string threads_view(const analysis::Selection& selection, const ViewOptions& options) {
    return tasks_view(selection, options, TaskKind::thread);
}

std::string threads_json(const analysis::Selection& selection, const ViewOptions& options) {
    const profile::Profile& profile = selection.profile();
    const TaskTable table = tabulate_tasks(selection, options.metric, TaskKind::thread);
    return json_key("threads", json_array(table.rows, [&](const TaskRow& row) {
                        const profile::Thread& thread = thread_in(profile, row);
                        return fmt::format(R"({{"tid": {}, "name": {}, "pid": {}, {}}})",
                                           thread.tid, json_string(thread.name),
                                           profile.processes[row.process].pid,
                                           totals_json(table, row));
                    }));
}

std::string processes_csv(const analysis::Selection& selection, const ViewOptions& options) {
    const profile::Profile& profile = selection.profile();
    return tasks_csv(tabulate_tasks(selection, options.metric, TaskKind::process),
                     "pid,name,parent,command", [&](const TaskRow& row) {
                         const profile::Process& process = profile.processes[row.process];
                         return fmt::format("{},{},{},{}", process.pid, csv_text(process.name),
                                            id_text(parent_pid(profile, process)),
                                            csv_text(format_command(process.command)));
                     });
}

std::string threads_csv(const analysis::Selection& selection, const ViewOptions& options) {
    const profile::Profile& profile = selection.profile();
    return tasks_csv(tabulate_tasks(selection, options.metric, TaskKind::thread), "tid,name,pid",
                     [&](const TaskRow& row) {
                         const profile::Thread& thread = thread_in(profile, row);
                         return fmt::format("{},{},{}", thread.tid, csv_text(thread.name),
                                            profile.processes[row.process].pid);
                     });
}

}  // namespace sonde::render
