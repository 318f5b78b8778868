#include "render/check/errors_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/source_index.h"
#include "base/text.h"
#include "render/check/phrases.h"
#include "render/check/stack_text.h"
#include "render/code_text.h"
#include "render/heading.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::DistinctError;
using analysis::Selection;

constexpr size_t usual_errors = 100;
constexpr size_t most_summary_errors = 8;
constexpr size_t most_summary_calls = 4;

std::string counted(uint64_t count, std::string_view noun) {
    return format_plural(static_cast<int64_t>(count), noun);
}

std::vector<DistinctError> errors_but_crashes(const Selection& selection) {
    std::vector<DistinctError> errors = analysis::distinct_errors(selection);
    std::erase_if(errors, [](auto& error) { return analysis::is_crash(error.first()); });
    return errors;
}

// Such as "3 times, first after 1.20 s, in thread 12 of app (10) and 2 more processes".
std::string describe_occasions(const profile::Profile& profile, const DistinctError& error) {
    const profile::Thread& thread = profile.threads[error.first().thread];
    std::set<profile::ProcessId> processes;
    for (const profile::Error* row : error.rows)
        processes.insert(profile.threads[row->thread].process);
    std::string text = error.count == 1 ? "once, " : counted(error.count, "time") + ", first ";
    text += "after " + format_time(error.first().time);
    if (thread.tid != profile.processes[thread.process].pid) {
        text += fmt::format(", in thread {} ({}) of {}", thread.tid, thread.name,
                            describe_process(profile, thread.process));
    } else {
        text += in_process(profile, thread.process);
    }
    if (const size_t more = processes.size() - 1) {
        text += fmt::format(" and {} more process{}", more, more == 1 ? "" : "es");
    }
    return text;
}

class ErrorText {
public:
    // Without a depth, only long stretches of library code are left out.
    ErrorText(const analysis::Origins& origins, std::optional<size_t> depth, bool folds)
        : origins_(origins),
          profile_(origins.profile()),
          sources_(profile_),
          depth_(depth.value_or(SIZE_MAX)),
          folds_(folds) {}

    void add_error(Page& page, const DistinctError& error) const {
        const profile::Error& first = error.first();
        const std::string title = (analysis::is_crash(first) ? "Crash: " : "") + first.text;
        for (std::string& line : wrap(printable(title), page.width())) {
            page.line({{std::move(line), Style::error}});
        }
        page.line({{' ' + describe_occasions(profile_, error), Style::faint}});
        add_stack(page, first.stack);
        for (const profile::Error::Related& related : first.related) {
            for (const std::string& line : wrap(printable(related.text), page.width() - 1)) {
                page.line({{' ' + line, Style::heading}});
            }
            add_stack(page, related.stack);
        }
    }

    void add_stack(Page& page, profile::StackId stack) const {
        std::vector<ShownFrame> frames;
        bool wants_source = true;
        for (const profile::SourceLine& line : analysis::program_stack(profile_, stack)) {
            const std::string place = place_of(profile_, line);
            ShownFrame& frame = frames.emplace_back(
                ShownFrame{short_name(profile_.functions[line.function]),
                           line.line != 0 || place.empty() ? place : "in " + place, line.line,
                           origins_.is_own(line.function)});
            if (frame.is_own && std::exchange(wants_source, false))
                frame.source = sources_.text(line);
        }
        add_error_stack(page, frames, folds_, depth_);
    }

private:
    const analysis::Origins& origins_;
    const profile::Profile& profile_;
    analysis::SourceIndex sources_;
    size_t depth_;
    bool folds_;
};

std::string describe_error_totals(const Selection& selection, const analysis::CheckSums& sums) {
    const std::vector<DistinctError> errors = errors_but_crashes(selection);
    uint64_t count = 0;
    for (const DistinctError& error : errors) count += error.count;
    std::string text = errors.empty() ? "none found" : counted(errors.size(), "error");
    if (count > errors.size()) text += ", made " + counted(count, "time") + " in all";
    if (sums.unlisted_errors != 0) {
        text += ", and " + counted(sums.unlisted_errors, "error") + " that could only be counted";
    }
    if (sums.suppressed_errors != 0) {
        text += fmt::format("; {} suppressed",
                            base::format_count(static_cast<int64_t>(sums.suppressed_errors)));
    }
    if (!selection.profile().run.checks_definedness)
        text += "; uninitialised values were not checked";
    return text;
}

void add_blind_spots(Page& page, const Selection& selection) {
    if (!analysis::has_unexplained_crash(selection)) return;
    page.paragraph({}, blind_spots(selection.profile().run.checks_definedness));
}

void add_descriptors(Page& page, const Selection& selection, const ErrorText& text, size_t limit) {
    const auto rows = analysis::unclosed_descriptors(selection);
    for (const profile::UnclosedDescriptor* row :
         std::span(rows).first(std::min(limit, rows.size()))) {
        page.gap();
        page.line(
            {{fmt::format("Open file descriptor {}: {}", row->number, row->name), Style::warning},
             {in_process(selection.profile(), row->process), Style::faint}});
        text.add_stack(page, row->stack);
    }
    if (rows.size() <= limit) return;
    page.gap();
    page.line(
        {{counted(rows.size() - limit, "more descriptor") + ": --limit shows more", Style::faint}});
}

void add_suppression_uses(Page& page, const analysis::CheckSums& sums) {
    if (sums.suppressions.empty()) return;
    std::vector<Row> rows;
    for (const profile::SuppressionUse& use : sums.suppressions) {
        rows.push_back({{counted(use.count, "time")},
                        {use.name},
                        {fmt::format("{}:{}", use.file, use.line), Style::faint},
                        {use.blocks == 0 ? "" : bytes_in_blocks({use.bytes, use.blocks})}});
    }
    page.gap();
    page.line({{"Suppressed", Style::heading}});
    page.table(std::vector<Column>{{"", Column::number}, {"", Column::precious}, {}, {}},
               std::move(rows));
}

}  // namespace

void add_check_totals(Page& page, const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    if (!profile.run.is_checked) return;
    const analysis::CheckSums sums = analysis::check_sums(selection);
    const auto size = [](uint64_t bytes) { return format_size(static_cast<int64_t>(bytes)); };
    page.note({"Errors", describe_error_totals(selection, sums)});
    if (std::ranges::none_of(profile.processes, &profile::Process::heap_seen)) {
        page.note({"Heap", "not seen, so its blocks were not checked"});
    } else if (sums.processes != 0) {
        page.note({"Heap", fmt::format("{} of {} in all, {}; {} in {} in use at exit",
                                       counted(sums.allocations, "allocation"),
                                       size(sums.allocated_bytes), counted(sums.frees, "free"),
                                       size(sums.live_bytes), counted(sums.live_blocks, "block"))});
    }
    if (profile.run.tracks_descriptors && sums.processes != 0) {
        const size_t open = analysis::unclosed_descriptors(selection).size();
        page.note(
            {"Open", (open == 0 ? "no descriptor" : counted(open, "descriptor")) + " left open"});
    }
}

void add_error_table(Page& page, const Selection& selection, const analysis::Origins& origins) {
    const std::vector<DistinctError> errors = errors_but_crashes(selection);
    if (errors.empty()) return;
    const CodeText code(origins);
    std::vector<Row> rows;
    for (const DistinctError& error : errors) {
        if (rows.size() == most_summary_errors) break;
        Row& row = rows.emplace_back(
            Row{{base::format_count(static_cast<int64_t>(error.count))}, {error.first().text}});
        const uint32_t origin = origins[error.first().stack].line;
        if (origin == analysis::Origins::none) continue;
        const profile::SourceLine& line = selection.profile().lines[origin];
        row.insert(row.end(), {code.name(line.function), code.place(line)});
    }
    page.gap();
    page.line({{"Errors", Style::heading}, {", in the order in which they came", Style::faint}});
    page.table(
        std::vector<Column>{
            {"times", Column::number}, {"error"}, {"function"}, {"line", Column::precious}},
        std::move(rows));
    if (errors.size() <= most_summary_errors) return;
    page.line({{fmt::format("  --view errors has {} more.", errors.size() - most_summary_errors),
                Style::faint}});
}

void add_first_error(Page& page, const Selection& selection, const analysis::Origins& origins) {
    const std::vector<DistinctError> errors = errors_but_crashes(selection);
    if (errors.empty()) return add_blind_spots(page, selection);
    ErrorText(origins, most_summary_calls, /*folds=*/true).add_error(page, errors.front());
}

std::string errors_view(const Selection& selection, const ViewOptions& options) {
    const analysis::Origins origins(selection.profile());
    const ErrorText text(origins, options.depth, /*folds=*/!options.depth);
    Page page = open_page(selection, options, Notes::errors);
    const std::vector<DistinctError> errors = analysis::distinct_errors(selection);
    const size_t limit = options.limit.value_or(usual_errors);
    for (const DistinctError& error : std::span(errors).first(std::min(limit, errors.size()))) {
        page.gap();
        text.add_error(page, error);
    }
    page.gap();
    if (errors.size() > limit) {
        page.line({{counted(errors.size() - limit, "more error") + ": --limit shows more",
                    Style::faint}});
    }
    if (!selection.profile().run.is_checked) {
        page.paragraph({},
                       "Memory accesses were not checked in this run. `sonde check` does that.");
    } else if (errors.empty()) {
        page.line({{"No errors were found."}});
    } else {
        add_blind_spots(page, selection);
    }
    add_descriptors(page, selection, text, limit);
    add_suppression_uses(page, analysis::check_sums(selection));
    if (selection.total("definite") > 0) {
        page.gap();
        page.line({{"--view leaks shows where the lost blocks were allocated.", Style::faint}});
    }
    return page.text();
}

}  // namespace sonde::render
