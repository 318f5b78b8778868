#include "tui/menus.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/arithmetic.h"
#include "analysis/processes.h"
#include "render/metric_text.h"
#include "render/text.h"
#include "tui/pages.h"

namespace sonde::tui {
namespace {

struct MenuEntry {
    Line line;
    std::function<Outcome()> act;
    bool is_current = false;
};

class MenuPane : public Pane {
public:
    MenuPane(std::string title, std::vector<MenuEntry> entries)
        : title_(std::move(title)), entries_(std::move(entries)) {
        const auto current = std::ranges::find(entries_, true, &MenuEntry::is_current);
        if (current != entries_.end()) jump_to(current - entries_.begin());
    }

    void refresh(size_t) override {}
    std::string title() const override { return title_; }
    std::string hints() const override { return "Enter choose  / search"; }
    bool is_menu() const override { return true; }
    size_t size() const override { return entries_.size(); }

    Line row(size_t index) const override {
        Line line = entries_[index].line;
        line.spans.insert(line.spans.begin(), Span{entries_[index].is_current ? " * " : "   "});
        line.shift(sideways());
        return line;
    }

    std::optional<Outcome> press(Key pressed) override {
        if (pressed != key::enter || entries_.empty()) return std::nullopt;
        Outcome outcome = entries_[chosen()].act();
        outcome.closes = true;
        return outcome;
    }

private:
    std::string title_;
    std::vector<MenuEntry> entries_;
};

// A thread or a process, over all the images that `exec` gave it.
struct MenuTask {
    std::string name;
    int64_t cost = 0;
};

// By what a filter takes: the id or, where the source gives none, the name.
using MenuTasks = std::map<std::string, MenuTask>;

std::string task_pattern(uint32_t id, const std::string& name) {
    return id != 0 ? std::to_string(id) : name;
}

std::vector<std::pair<std::string, MenuTask>> costliest_first(const MenuTasks& tasks) {
    std::vector<std::pair<std::string, MenuTask>> rows(tasks.begin(), tasks.end());
    std::ranges::stable_sort(rows, std::greater(), [](auto& row) { return row.second.cost; });
    return rows;
}

struct TaskCosts {
    analysis::Measure measure;
    MenuTasks processes;
    std::map<std::string, MenuTasks> threads;  // By process.
};

TaskCosts sum_tasks(const Session& session) {
    const profile::Profile& profile = session.profile();
    analysis::Filter filter = session.selection().filter();
    filter.process = filter.thread = "";
    const analysis::Selection all(profile, filter);
    const analysis::Costs costs = all.costs(session.measure().name);
    const bool is_peak = costs.measure.name == "peak" || costs.measure.name == "mapped";
    const auto pattern_of = [&](profile::ProcessId id) {
        return task_pattern(profile.processes[id].pid, profile.processes[id].name);
    };

    TaskCosts sums{costs.measure};
    for (const profile::ProcessId id : profile.processes.ids()) {
        sums.processes[pattern_of(id)].name = profile.processes[id].name;
    }
    // The images of one process never hold their memory at the same time.
    const auto add_image = [&](int64_t& cost, int64_t value) {
        analysis::add(cost, is_peak ? std::max(cost, value) - cost : value);
    };
    for (const auto& [id, value] : analysis::process_costs(all, costs)) {
        add_image(sums.processes[pattern_of(id)].cost, value);
    }
    base::Table<profile::ThreadId, int64_t> values(profile.threads.size());
    for (const auto& [id, value] : analysis::thread_costs(all, costs)) values[id] = value;
    for (const profile::ThreadId id : profile.threads.ids()) {
        const profile::Thread& thread = profile.threads[id];
        MenuTask& task =
            sums.threads[pattern_of(thread.process)][task_pattern(thread.tid, thread.name)];
        task.name = thread.name;
        add_image(task.cost, values[id]);
    }
    return sums;
}

}  // namespace

std::unique_ptr<Pane> metric_menu(Session& session) {
    const std::vector<analysis::Measure>& measures = session.selection().measures();
    size_t widest = 0;
    for (const auto& measure : measures) widest = std::max(widest, measure.name.size());
    std::vector<MenuEntry> entries;
    for (const analysis::Measure& measure : measures) {
        std::string text = render::describe_measure(session.selection(), measure);
        if (text.starts_with(measure.name + ": ")) text.erase(0, measure.name.size() + 2);
        entries.push_back(
            {Line().add(measure.name, render::Style::heading).pad(widest + 2).add(text),
             [&session, name = measure.name] {
                 session.choose_metric(name);
                 return Outcome();
             },
             measure.name == session.measure().name});
    }
    return std::make_unique<MenuPane>("Choose a metric", std::move(entries));
}

std::unique_ptr<Pane> task_menu(Session& session) {
    session.expect_wait();
    TaskCosts sums = sum_tasks(session);
    const analysis::Measure& measure = sums.measure;
    const size_t value_width =
        std::max<size_t>(render::format_value(measure.total, measure).size(), 8);
    const analysis::Filter& filter = session.selection().filter();
    std::vector<MenuEntry> entries;
    const auto add = [&](std::string_view label, const MenuTask& task, const std::string& process,
                         const std::string& thread) {
        Line line;
        if (task.cost != 0) {
            line.add(fmt::format("{:>6} {:>{}}", render::format_share(task.cost, measure.total),
                                 render::format_value(task.cost, measure), value_width));
        }
        line.pad(value_width + 9).add(label).add(task.name, render::Style::heading);
        const auto act = [&session, process, thread] {
            const std::string metric = session.measure().name;
            session.choose_tasks(process, thread);
            if (metric == session.measure().name) return Outcome();
            return Outcome{fmt::format("The metric {} was not measured there.", metric)};
        };
        entries.push_back({line, act, filter.process == process && filter.thread == thread});
    };
    add("everything", {"", measure.total}, "", "");
    const bool has_several = sums.processes.size() > 1;
    for (const auto& [pid, process] : costliest_first(sums.processes)) {
        if (has_several) add(fmt::format("  process {}  ", pid), process, pid, "");
        const MenuTasks& threads = sums.threads[pid];
        if (threads.size() < 2) continue;
        for (const auto& [tid, thread] : costliest_first(threads)) {
            add(fmt::format("{}  thread {}  ", has_several ? "  " : "", tid), thread,
                has_several ? pid : "", tid);
        }
    }
    return std::make_unique<MenuPane>("Choose a process or thread, by " + measure.name,
                                      std::move(entries));
}

std::unique_ptr<Pane> view_menu(Session& session) {
    constexpr size_t name_width = 12;
    std::vector<MenuEntry> entries;
    for (const TextView& view : session.subject().views) {
        entries.push_back(
            {Line().add(view.name, render::Style::heading).pad(name_width).add(view.purpose),
             [&session, &view] { return Outcome{.opens = view_page(session, view.name, "")}; }});
    }
    return std::make_unique<MenuPane>("Choose a view", std::move(entries));
}

}  // namespace sonde::tui
