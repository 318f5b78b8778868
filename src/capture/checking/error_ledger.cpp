#include "capture/checking/error_ledger.h"

#include <fmt/format.h>

#include <algorithm>

#include "capture/checking/fault_words.h"

namespace sonde::capture {
namespace {

using wire::Fault;

constexpr size_t telling_frames = 4;  // As in Memcheck.
constexpr size_t most_reported = 1000;

// Where a stack enters the user's code: its first frame with a line of the user's own or, if there
// is none, its first in a module that is not the system's.
std::optional<size_t> first_own_frame(FrameNames& names, const ImageStacks& stacks,
                                      std::span<const SpotId> stack) {
    std::optional<size_t> in_own_module;
    for (size_t i = 0; i < stack.size(); ++i) {
        const NamedSpot& spot = names.name(stacks.spot(stack[i]));
        if (spot.own_line) return i;
        if (spot.is_in_own_module && spot.hook == nullptr && !in_own_module) in_own_module = i;
    }
    return in_own_module;
}

// Loops that were unrolled or vectorised have one line at several addresses.
void append_lines(std::string& key, const NamedSpot& spot, uint64_t address) {
    for (const profile::NamedFrame& function : spot.functions) {
        key += function.line != 0
                   ? fmt::format(" {}/{}:{}", function.directory, function.file, function.line)
                   : fmt::format(" {:x}", address);
    }
}

// What the errors within one call into a library share, if they have one cause. Otherwise empty.
std::string cause_of(const wire::ErrorMessage& error) {
    if (is_of_undefined_data(error.fault)) return "undefined";
    const bool is_access =
        error.fault == Fault::invalid_read || error.fault == Fault::invalid_write;
    if (!is_access || error.whereabouts.allocated == 0) return "";
    return fmt::format("block {} {} from", static_cast<int>(error.fault),
                       error.whereabouts.allocated);
}

profile::SuppressionUse unused(const Suppression& suppression) {
    return {suppression.name, suppression.file, suppression.line};
}

}  // namespace

bool ErrorLedger::is_ignored(const wire::ErrorMessage& error) const {
    const Checking& checking = context_.checking;
    switch (error.fault) {
        case Fault::mismatched_free:
        case Fault::mismatched_size:
        case Fault::mismatched_alignment:
            return !checking.shows_mismatched_frees;
        case Fault::realloc_to_zero:
            return !checking.shows_realloc_to_zero;
        case Fault::invalid_read:
        case Fault::invalid_write:
            return std::ranges::any_of(checking.ignored_ranges, [&](wire::AddressRange range) {
                return error.address >= range.start && error.address < range.end;
            });
        default:
            return false;
    }
}

// Errors that share any key are one. Each key has the user's own line.
std::vector<std::string> ErrorLedger::keys_of(const wire::ErrorMessage& error,
                                              const std::string& text) {
    const std::span<const SpotId> stack = stacks_.stack(error.stack);
    const std::optional<size_t> own = first_own_frame(context_.names, stacks_, stack);
    const bool has_width = error.fault == Fault::invalid_read ||
                           error.fault == Fault::invalid_write ||
                           error.fault == Fault::undefined_value;
    const std::string fault =
        fmt::format("{} {} {}", static_cast<int>(error.fault), has_width ? error.size : 0, text);
    std::string by_address = "at " + fault;
    // One line can make two faults, with two blocks.
    std::string by_line =
        fmt::format("in {} {} {} {}", fault, static_cast<int>(error.whereabouts.kind),
                    error.whereabouts.allocated, error.origin.stack);
    for (size_t i = 0; i < stack.size(); ++i) {
        if (i >= telling_frames && i > own.value_or(0)) break;
        if (i >= telling_frames && i != own) continue;
        const Spot& spot = stacks_.spot(stack[i]);
        by_address += fmt::format(" {}", base::index(stack[i]));
        append_lines(by_line, context_.names.name(spot), spot.address);
    }
    std::vector<std::string> keys = {by_address};
    if (has_width || is_of_undefined_data(error.fault)) keys.push_back(by_line);
    std::string by_call = cause_of(error);
    if (context_.checking.merges_within_libraries && !by_call.empty() && own.value_or(0) != 0) {
        for (const SpotId id : stack.subspan(*own, std::min(stack.size() - *own, telling_frames))) {
            by_call += fmt::format(" {}", base::index(id));
        }
        keys.push_back(by_call);
    }
    return keys;
}

const Suppression* ErrorLedger::find_suppression(const profile::Finding& finding,
                                                 const wire::ErrorMessage& error) {
    const std::span<const SpotId> stack = stacks_.stack(error.stack);
    // How much memcpy and its kin take at once is each tool's own choice.
    const bool has_any_width = finding.suppression_kind.starts_with("Addr") && !stack.empty() &&
                               stacks_.spot(stack[0]).hook != nullptr;
    // Memcheck stores a vector in words.
    const bool is_wide_write = error.fault == Fault::invalid_write && error.size > 8;
    return context_.find_suppression(stacks_, stack, [&](const Suppression& each) {
        return (each.kind == finding.suppression_kind && each.extra == finding.suppression_extra) ||
               (has_any_width && each.kind.starts_with("Addr")) ||
               (is_wide_write && each.kind == "Addr8");
    });
}

bool ErrorLedger::add(const wire::ErrorMessage& error, const std::string& text,
                      const Sender& sender, uint32_t stack_owner) {
    if (is_ignored(error)) return false;
    profile::Finding finding = word_fault(error, text);
    const Suppression* suppression = find_suppression(finding, error);
    const std::vector<std::string> keys = keys_of(error, text);
    auto index = static_cast<uint32_t>(contexts_.size());
    for (const std::string& key : keys) {
        const auto known = by_key_.find(std::pair(suppression, key));
        if (known != by_key_.end()) index = std::min(index, known->second);
    }
    for (const std::string& key : keys) by_key_.try_emplace({suppression, key}, index);
    by_number_[error.number] = index;
    if (index < contexts_.size()) return false;

    Context& context = contexts_.emplace_back(Context{.suppression = suppression});
    if (suppression != nullptr) return false;
    if (context_.checking.has_error_limit && reported_count_ == most_reported) {
        if (!std::exchange(has_met_limit_, true)) {
            context_.sink.note(sender.speaker.pid,
                               "More than 1000 different errors detected.  The rest are counted, "
                               "but not shown: --error-limit=no shows them all.");
        }
        return false;
    }
    report(context, std::move(finding), error, sender, stack_owner);
    return true;
}

void ErrorLedger::report(Context& context, profile::Finding finding,
                         const wire::ErrorMessage& error, const Sender& sender,
                         uint32_t stack_owner) {
    finding.speaker = sender.speaker;
    finding.number = context_.next_number();
    finding.stack = context_.name(stacks_, error.stack);
    profile::Error row{.time = context_.tool.now(),
                       .thread = context_.tool.processes.thread_id(sender.process, sender.tid),
                       .stack = context_.record(stacks_, error.stack),
                       .kind = finding.kind,
                       .text = finding.text,
                       .address = error.address,
                       .size = error.size,
                       .number = finding.number};
    for (const Remark& remark : context_.explainer.explain(error, sender.tid, stack_owner)) {
        finding.related.push_back({remark.text, context_.name(stacks_, remark.stack)});
        row.related.push_back({remark.text, context_.record(stacks_, remark.stack)});
    }
    context_.tool.journal.batch().errors.push_back(std::move(row));
    ++reported_count_;
    context_.sink.error(context.finding.emplace(std::move(finding)));
}

void ErrorLedger::begin_leak_search() {
    for (auto& [suppression, use] : leak_uses_) use.bytes = use.blocks = 0;
}

void ErrorLedger::add_suppressed_leak(const Suppression& suppression, profile::LeakAmount amount,
                                      bool is_error) {
    profile::SuppressionUse& use =
        leak_uses_.try_emplace(&suppression, unused(suppression)).first->second;
    ++use.count;
    use.bytes += amount.bytes;
    use.blocks += amount.blocks;
    suppressed_leak_errors_ += is_error ? 1 : 0;
}

uint64_t ErrorLedger::read_count(const std::atomic<uint64_t>& count) {
    constexpr uint64_t most = uint64_t{1} << 46;  // No run makes so many, and no sum overflows.
    const uint64_t value = count;
    if (value <= most) return value;
    if (!std::exchange(is_damaged_, true))
        context_.tool.session.damage().note("the errors' counts");
    return 0;
}

void ErrorLedger::recount() {
    for (Context& context : contexts_) context.count = 0;
    for (const auto& [number, index] : by_number_) {
        contexts_[index].count += std::max<uint64_t>(read_count(shared_.counts[number]), 1);
    }
    numberless_ = read_count(shared_.unlisted_errors);
    for (Context& context : contexts_) {
        if (!context.finding || context.finding->count == context.count) continue;
        context.finding->count = context.count;
        context_.tool.journal.batch().error_counts.push_back(
            {context.finding->number, context.count});
    }
}

profile::ErrorSummary ErrorLedger::totals() const {
    profile::ErrorSummary summary{.errors = leak_errors_ + numberless_,
                                  .contexts = leak_errors_ + reported_count_,
                                  .suppressed_errors = suppressed_leak_errors_,
                                  .suppressed_contexts = suppressed_leak_errors_,
                                  .unlisted_errors = numberless_};
    std::map<const Suppression*, profile::SuppressionUse> uses = leak_uses_;
    for (const auto& [finding, suppression, count] : contexts_) {
        if (suppression == nullptr) {
            summary.errors += count;
            summary.unlisted_errors += finding ? 0 : count;
            continue;
        }
        summary.suppressed_errors += count;
        ++summary.suppressed_contexts;
        uses.try_emplace(suppression, unused(*suppression)).first->second.count += count;
    }
    for (auto& [suppression, use] : uses) summary.suppressions.push_back(std::move(use));
    return summary;
}

std::vector<profile::Finding> ErrorLedger::findings() const {
    std::vector<profile::Finding> findings;
    for (const Context& context : contexts_) {
        if (context.finding) findings.push_back(*context.finding);
    }
    return findings;
}

}  // namespace sonde::capture
