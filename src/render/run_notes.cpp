#include "render/run_notes.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/c_library.h"
#include "analysis/errors.h"
#include "analysis/heaviest_stack.h"
#include "analysis/own_code.h"
#include "analysis/stack_lines.h"
#include "base/text.h"
#include "render/code_text.h"
#include "render/heading.h"
#include "render/text.h"

namespace sonde::render {
namespace {

constexpr size_t least_stack_lines = 6;

// A line that repeats takes one row. Of a stack that is still too long, the middle goes.
std::vector<Row> stack_rows(const profile::Profile& profile, const CodeText& code,
                            profile::StackId stack, size_t limit) {
    std::vector<std::pair<profile::SourceLine, int64_t>> calls;
    analysis::StackLines lines(profile, stack);
    for (bool has_more = !lines.is_done(); has_more; has_more = lines.step_within_program()) {
        if (calls.empty() || calls.back().first != lines.line())
            calls.emplace_back(lines.line(), 0);
        ++calls.back().second;
    }
    std::vector<Row> rows;
    constexpr size_t outermost = 2;
    for (size_t i = 0; i < calls.size(); ++i) {
        if (calls.size() > limit && i + outermost + 1 == limit) {
            rows.push_back(
                {{"... " + base::format_count(static_cast<int64_t>(calls.size() - limit + 1)) +
                      " more",
                  Style::faint},
                 {},
                 {}});
            i = calls.size() - outermost;
        }
        const auto& [line, times] = calls[i];
        rows.push_back({code.name(line.function),
                        code.place(line),
                        {times > 1 ? format_plural(times, "time") : "", Style::faint}});
    }
    return rows;
}

// The user's calls, each function once, then what the last of them called and where that ends.
// With none of the user's, the named functions past the runtime's start-up stand in.
std::vector<size_t> telling_calls(const analysis::Origins& origins,
                                  std::span<const analysis::HeavyCall> path) {
    const profile::Profile& profile = origins.profile();
    const auto function = [&](size_t i) -> const profile::Function& {
        return profile.functions[path[i].line.function];
    };
    size_t end = 1;
    while (end < path.size() && (end == 1 || !analysis::enters_kernel(function(end - 1).name)))
        ++end;
    const bool has_own = std::ranges::any_of(
        path.first(end), [&](const auto& call) { return origins.is_own(call.line.function); });
    std::vector<size_t> calls;
    for (size_t i = 0; i < end; ++i) {
        const bool tells =
            has_own ? origins.is_own(path[i].line.function)
                    : function(i).is_named && function(i).symbol != "_start" &&
                          !analysis::is_runtime_module(profile.modules[function(i).module]);
        if (!tells) continue;
        if (!calls.empty() && path[calls.back()].line.function == path[i].line.function) {
            calls.pop_back();
        }
        calls.push_back(i);
    }
    const size_t next = calls.empty() ? 0 : calls.back() + 1;
    if (has_own && next + 1 < end) calls.push_back(next);
    if (next < end) calls.push_back(end - 1);
    return calls;
}

}  // namespace

void add_heaviest_stack(Page& page, const analysis::Origins& origins,
                        const analysis::Costs& costs) {
    constexpr size_t most_rows = 6;
    std::vector<analysis::HeavyCall> path = analysis::heaviest_stack(origins.profile(), costs);
    // In a flat profile the path ends in a sample or two, which say nothing.
    constexpr double least_call_share = 0.01;
    std::erase_if(path, [&](const analysis::HeavyCall& call) {
        return analysis::share(call.total, costs.measure.total) < least_call_share;
    });
    if (path.size() < 2) return;
    std::vector<size_t> calls = telling_calls(origins, path);
    if (calls.size() < 2) return;
    constexpr ptrdiff_t most_candidates = 50;
    if (std::ssize(calls) > most_candidates)
        calls.erase(calls.begin() + 1, calls.end() - most_candidates + 1);
    // First to go are the calls that pass on nearly all that they get, from the outermost.
    while (calls.size() > most_rows) {
        const auto kept = [&](size_t i) {
            return analysis::share(path[calls[i + 1]].total, path[calls[i]].total);
        };
        size_t dullest = 1;
        for (size_t i = 2; i + 3 < calls.size() && kept(dullest) < 0.95; ++i) {
            if (kept(i) > kept(dullest)) dullest = i;
        }
        calls.erase(calls.begin() + static_cast<ptrdiff_t>(dullest));
    }
    const CodeText code(origins);
    std::vector<Row> rows;
    for (size_t i = 0; i < calls.size(); ++i) {
        const analysis::HeavyCall& call = path[calls[i]];
        const size_t skipped = i == 0 ? 0 : calls[i] - calls[i - 1] - 1;
        const Cell name = code.name(call.line.function);
        const Cell place = code.place(call.line);
        // A group of lines is named by its place.
        rows.push_back(
            {{format_share(call.total, costs.measure.total)},
             name,
             name.text.ends_with(place.text) ? Cell() : place,
             {skipped == 0 ? "" : "through " + format_plural(skipped, "more call"), Style::faint}});
    }
    page.gap();
    page.line({{"Heaviest stack", Style::heading},
               {fmt::format(" by {}, from the outermost call", costs.measure.name), Style::faint}});
    const std::vector<Column> layout = {{"", Column::number}, {}, {"", Column::precious}, {}};
    page.table(layout, std::move(rows));
}

void add_crashes(Page& page, const analysis::Selection& selection, size_t most_lines) {
    const profile::Profile& profile = selection.profile();
    std::vector<const profile::Error*> crashes;
    for (const profile::Error& error : profile.errors) {
        if (analysis::is_crash(error) && selection.has(error)) crashes.push_back(&error);
    }
    if (crashes.empty()) return;
    const analysis::Origins origins(profile);
    const CodeText code(origins);
    const size_t shown =
        std::clamp<size_t>(most_lines / (least_stack_lines + 2), 1, crashes.size());
    // The latest, since that is usually the command's own.
    for (const profile::Error* crash : std::span(crashes).last(shown)) {
        const profile::Thread& thread = profile.threads[crash->thread];
        const bool is_main = thread.tid == profile.processes[thread.process].pid;
        page.gap();
        page.paragraph({"Crash      ", Style::warning},
                       fmt::format("{}, in {}{}", crash->text,
                                   is_main ? "" : fmt::format("thread {} of ", thread.tid),
                                   describe_process(profile, thread.process)));
        const std::vector<Column> columns = {{}, {"", Column::precious}, {}};
        page.table(columns, stack_rows(profile, code, crash->stack,
                                       std::max(most_lines / shown, least_stack_lines + 2) - 2));
    }
    if (shown < crashes.size())
        page.line({{fmt::format("  --json has {} earlier crashes.", crashes.size() - shown),
                    Style::faint}});
}

}  // namespace sonde::render
