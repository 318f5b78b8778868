#include "analysis/errors.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/stack_lines.h"
#include "profile/findings.h"
#include "profile/suppression_uses.h"

namespace sonde::analysis {
namespace {

using profile::StackId;

// Addresses differ from one process to the next.
std::string without_addresses(std::string text) {
    for (size_t at = 0; (at = text.find("0x", at)) != text.npos;) {
        text.erase(at, text.find_first_not_of("0123456789abcdefABCDEF", at + 2) - at);
    }
    return text;
}

// Summed files have frames and stacks of their own, but share their modules.
auto identity_of(const profile::Profile& profile, const profile::Error& error) {
    std::vector<std::pair<profile::ModuleId, uint64_t>> places;
    for (StackId id = error.stack; id != StackId::empty; id = profile.stacks[id].caller) {
        const profile::Frame& frame = profile.frames[profile.stacks[id].frame];
        places.emplace_back(frame.module, frame.offset);
    }
    return std::tuple(error.kind, error.size, without_addresses(error.text), std::move(places));
}

}  // namespace

std::vector<DistinctError> distinct_errors(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::vector<const profile::Error*> rows;
    for (const profile::Error& error : profile.errors) {
        if (selection.has(error)) rows.push_back(&error);
    }
    std::ranges::stable_sort(rows, {}, &profile::Error::time);

    std::vector<DistinctError> errors;
    std::map<decltype(identity_of(profile, {})), size_t> known;
    for (const profile::Error* row : rows) {
        size_t index = errors.size();
        if (!is_crash(*row)) index = known.emplace(identity_of(profile, *row), index).first->second;
        if (index == errors.size()) errors.emplace_back();
        errors[index].rows.push_back(row);
        errors[index].count += row->count;
    }
    return errors;
}

bool has_unexplained_crash(const Selection& selection) {
    const std::vector<profile::Error>& errors = selection.profile().errors;
    return selection.filter().keeps_all() && !errors.empty() &&
           std::ranges::all_of(errors, [](const profile::Error& error) {
               return is_crash(error) &&
                      error.text.find(profile::stack_overflow_words) == std::string::npos;
           });
}

CheckSums check_sums(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    base::Table<profile::ProcessId, const profile::CheckTotals*> latest(profile.processes.size());
    for (const profile::CheckTotals& row : profile.check_totals) {
        if (selection.tasks().processes[row.process] && row.time <= selection.window().to) {
            latest[row.process] = &row;
        }
    }
    CheckSums sums;
    for (const profile::CheckTotals* row : latest) {
        if (row == nullptr) continue;
        ++sums.processes;
        using Totals = profile::CheckTotals;
        for (const auto field :
             {&Totals::allocations, &Totals::frees, &Totals::allocated_bytes, &Totals::live_bytes,
              &Totals::live_blocks, &Totals::suppressed_bytes, &Totals::suppressed_blocks,
              &Totals::suppressed_errors, &Totals::suppressed_contexts, &Totals::unlisted_errors}) {
            sums.*field += row->*field;
        }
        for (const auto& use : row->suppressions) profile::add_use(sums.suppressions, use);
    }
    return sums;
}

std::vector<const profile::UnclosedDescriptor*> unclosed_descriptors(const Selection& selection) {
    std::vector<const profile::UnclosedDescriptor*> rows;
    for (const profile::UnclosedDescriptor& row : selection.profile().unclosed_descriptors) {
        if (selection.tasks().processes[row.process] && selection.window().has(row.time)) {
            rows.push_back(&row);
        }
    }
    return rows;
}

std::vector<profile::SourceLine> whole_stack(const profile::Profile& profile, StackId stack) {
    std::vector<profile::SourceLine> lines;
    for (StackLines walk(profile, stack); !walk.is_done(); walk.step())
        lines.push_back(walk.line());
    return lines;
}

std::vector<profile::SourceLine> program_stack(const profile::Profile& profile, StackId stack) {
    std::vector<profile::SourceLine> lines;
    StackLines walk(profile, stack);
    for (bool has_more = !walk.is_done(); has_more; has_more = walk.step_within_program()) {
        lines.push_back(walk.line());
    }
    return lines;
}

std::vector<profile::FrameId> error_frames(const profile::Profile& profile) {
    base::Table<StackId, bool> is_seen(profile.stacks.size());
    std::vector<profile::FrameId> frames;
    const auto add_stack = [&](StackId id) {
        for (; id != StackId::empty && !is_seen[id]; id = profile.stacks[id].caller) {
            is_seen[id] = true;
            frames.push_back(profile.stacks[id].frame);
        }
    };
    for (const profile::Error& error : profile.errors) {
        add_stack(error.stack);
        for (const profile::Error::Related& related : error.related) add_stack(related.stack);
    }
    for (const profile::UnclosedDescriptor& row : profile.unclosed_descriptors)
        add_stack(row.stack);
    return frames;
}

}  // namespace sonde::analysis
