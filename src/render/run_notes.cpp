#include "render/run_notes.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/machine_use.h"
#include "analysis/stack_lines.h"
#include "base/text.h"
#include "render/code_text.h"
#include "render/heading.h"

namespace sonde::render {
namespace {

constexpr size_t least_stack_lines = 6;

std::string count(uint64_t number) { return base::format_count(static_cast<int64_t>(number)); }
std::string bytes(uint64_t number) { return base::format_bytes(static_cast<double>(number)); }
std::string duration(int64_t time) { return base::format_duration(static_cast<double>(time)); }

// A line that repeats takes one row. Of a stack that is still too long, the middle goes.
std::vector<Row> stack_rows(const profile::Profile& profile, const CodeText& code,
                            profile::StackId stack, size_t limit) {
    std::vector<std::pair<profile::SourceLine, uint64_t>> calls;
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
                {{fmt::format("... {} more", count(calls.size() - limit + 1)), Style::faint},
                 {},
                 {}});
            i = calls.size() - outermost;
        }
        const auto& [line, times] = calls[i];
        rows.push_back({code.name(line.function),
                        code.place(line),
                        {times > 1 ? count(times) + " times" : "", Style::faint}});
    }
    return rows;
}

}  // namespace

void add_crashes(Page& page, const analysis::Selection& selection, size_t most_lines) {
    const profile::Profile& profile = selection.profile();
    std::vector<const profile::Error*> crashes;
    for (const profile::Error& error : profile.errors) {
        if (error.kind == "crash" && selection.tasks().threads[error.thread] &&
            selection.window().has(error.time))
            crashes.push_back(&error);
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

void add_machine_use_line(Page& page, const analysis::Selection& selection) {
    const auto whole = analysis::machine_use(selection, 1);
    if (whole.empty() ||
        whole[0].minor_faults + whole[0].voluntary_switches + whole[0].involuntary_switches +
                whole[0].bytes_read + whole[0].bytes_written ==
            0 ||
        !selection.filter().thread.empty())
        return;
    const profile::Usage& use = whole[0];
    std::string text = fmt::format("{} page faults", count(use.minor_faults + use.major_faults));
    if (use.major_faults != 0) text += fmt::format(" ({} from disk)", count(use.major_faults));
    text += fmt::format(", {} waits, {} preemptions, {} read, {} written",
                        count(use.voluntary_switches), count(use.involuntary_switches),
                        bytes(use.bytes_read), bytes(use.bytes_written));
    page.line({{"System     ", Style::faint}, {text}});
}

void add_machine_use_table(Page& page, const analysis::Selection& selection) {
    // The kernel counts CPU time in hundredths of a second.
    constexpr profile::Time shortest_stretch = 200'000'000;
    const profile::Time length = std::min(selection.window().to, selection.profile().run.duration) -
                                 std::max<profile::Time>(selection.window().from, 0);
    std::vector<Row> rows;
    for (const profile::Usage& use : analysis::machine_use(
             selection, std::clamp<profile::Time>(length / shortest_stretch, 1, 20))) {
        rows.push_back({{duration(use.time)},
                        {duration(use.user_time)},
                        {duration(use.system_time)},
                        {bytes(use.resident_anonymous + use.resident_files)},
                        {count(use.minor_faults)},
                        {count(use.major_faults)},
                        {count(use.voluntary_switches)},
                        {count(use.involuntary_switches)},
                        {bytes(use.bytes_read)},
                        {bytes(use.bytes_written)}});
    }
    if (rows.empty()) return;
    std::vector<Column> columns;
    for (const char* title : {"up to", "user", "system", "resident", "faults", "from disk", "waits",
                              "preemptions", "read", "written"}) {
        columns.push_back({title, Column::number});
    }
    page.gap();
    page.line({{"Use of the machine", Style::heading}});
    page.table(columns, std::move(rows));
}

}  // namespace sonde::render
