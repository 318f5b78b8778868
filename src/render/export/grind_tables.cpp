#include "render/export/grind_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "analysis/arithmetic.h"
#include "base/error.h"
#include "base/text.h"

namespace sonde::render {
namespace {

// Letters, digits and underscores, starting with a letter.
std::string grind_event_name(const std::string& metric, const std::vector<std::string>& taken) {
    std::string name = metric == "instructions" ? "Ir" : metric;
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    if (name.empty() || std::isalpha(name[0]) == 0) name.insert(0, "e");
    while (std::ranges::find(taken, name) != taken.end()) name += '_';
    return name;
}

// Readers take "(7)" at the start for a reference to an earlier name, and drop spaces there.
std::string grind_text(std::string_view name) {
    if (name.empty()) return "???";
    const bool is_ambiguous =
        name[0] == ' ' || (name.size() > 1 && name[0] == '(' && name[1] >= '0' && name[1] <= '9');
    if (!is_ambiguous) return printable(name);
    return fmt::format("\\x{:02x}{}", static_cast<int>(name[0]), printable(name.substr(1)));
}

}  // namespace

GrindTables::GrindTables(const analysis::Selection& selection, const std::string& chosen,
                         std::initializer_list<std::string_view> left_out)
    : selection_(selection), profile_(selection.profile()) {
    if (selection.measures().empty()) base::fail("the recording has no metric to export");
    measures_.push_back(chosen.empty() ? selection.measures().front() : selection.measure(chosen));
    for (const analysis::Measure& measure : selection.measures()) {
        if (measure.name != measures_.front().name &&
            std::ranges::count(left_out, measure.name) == 0) {
            measures_.push_back(measure);
        }
    }
    std::map<std::tuple<profile::ModuleId, profile::FileId, std::string_view>, profile::FunctionId>
        known;
    for (const profile::FunctionId id : profile_.functions.ids()) {
        const profile::Function& function = profile_.functions[id];
        firsts_.add(
            known.try_emplace({function.module, function.file, function.name}, id).first->second);
    }
    for (const analysis::Measure& measure : measures_) {
        events_.push_back(grind_event_name(measure.name, events_));
    }
}

GrindTables::OwnCosts GrindTables::own_costs() const {
    OwnCosts rows;
    for (size_t column = 0; column < measures_.size(); ++column) {
        add_own_costs(selection_.costs(measures_[column].name), column, rows);
    }
    return rows;
}

void GrindTables::add_own_costs(const analysis::Costs& costs, size_t column, OwnCosts& rows) const {
    const auto add_at = [&](const GrindPlace& at, int64_t value) {
        if (value == 0) return;
        analysis::add(rows.try_emplace(at, measures_.size()).first->second[column], value);
    };
    base::Table<profile::FrameId, int64_t> by_frame(profile_.frames.size());
    int64_t placed = 0;
    for (const analysis::Charge& charge : costs.charges) {
        if (charge.stack == profile::StackId::empty) continue;
        analysis::add(by_frame[profile_.stacks[charge.stack].frame], charge.value);
        analysis::add(placed, charge.value);
    }
    for (const profile::FrameId id : by_frame.ids()) {
        add_at(place(profile_.lines_of(id).front()), by_frame[id]);
    }
    add_at({}, analysis::difference(costs.measure.total, placed));
}

std::string GrindTables::function_name(profile::FunctionId function) const {
    return function == GrindPlace::no_stack ? "[no stack]"
                                            : grind_text(profile_.functions[function].name);
}

std::string GrindTables::file_name(profile::FileId file) const {
    return grind_text(profile_.files[file]);
}

std::string GrindTables::cache_lines() const {
    std::string text;
    for (const std::string_view cache : base::split(profile_.run.caches, "; ")) {
        const size_t colon = std::min(cache.find(':'), cache.size());
        text += fmt::format("desc: {} cache{}\n", printable(cache.substr(0, colon)),
                            printable(cache.substr(colon)));
    }
    return text;
}

std::string GrindTables::command_line(std::span<const std::string> command) const {
    if (command.empty()) command = profile_.run.command;
    std::string text = "cmd:";
    for (const std::string& word : command) text += ' ' + printable(word);
    return text + (command.empty() ? " \n" : "\n");
}

std::string GrindTables::definition_lines(std::string_view key) const {
    std::string text;
    for (size_t i = 0; i < measures_.size(); ++i) {
        const analysis::Measure& measure = measures_[i];
        text += fmt::format("{} {} : {} ({}{})\n", key, events_[i], printable(measure.name),
                            measure.decimals == 0 ? "" : fmt::format("1e-{} ", measure.decimals),
                            printable(measure.unit));
    }
    return text;
}

std::string GrindTables::events_line() const {
    std::string text = "events:";
    for (const std::string& event : events_) text += ' ' + event;
    return text + '\n';
}

std::string GrindTables::totals_line(std::string_view key) const {
    std::string text(key);
    for (const analysis::Measure& measure : measures_) text += fmt::format(" {}", measure.total);
    return text + '\n';
}

}  // namespace sonde::render
