#include "render/check/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text.h"

namespace sonde::render {
namespace {

std::string with_commas(uint64_t number) {
    return base::format_count(static_cast<int64_t>(std::min<uint64_t>(number, INT64_MAX)));
}

struct FaultPhrase {
    int signal;
    int code;
    std::string_view text;
};

constexpr auto fault_phrases = std::to_array<FaultPhrase>({
    {SIGSEGV, SEGV_MAPERR, "Access not within mapped region"},
    {SIGSEGV, SEGV_ACCERR, "Bad permissions for mapped region"},
    {SIGSEGV, SI_KERNEL, "General Protection Fault"},
    {SIGILL, ILL_ILLOPC, "Illegal opcode"},
    {SIGILL, ILL_ILLOPN, "Illegal operand"},
    {SIGILL, ILL_PRVOPC, "Privileged opcode"},
    {SIGFPE, FPE_INTDIV, "Integer divide by zero"},
    {SIGFPE, FPE_INTOVF, "Integer overflow"},
    {SIGFPE, FPE_FLTDIV, "FP divide by zero"},
    {SIGFPE, FPE_FLTOVF, "FP overflow"},
    {SIGFPE, FPE_FLTUND, "FP underflow"},
    {SIGFPE, FPE_FLTRES, "FP inexact"},
    {SIGFPE, FPE_FLTINV, "FP invalid operation"},
    {SIGBUS, BUS_ADRALN, "Invalid address alignment"},
    {SIGBUS, BUS_ADRERR, "Non-existent physical address"},
    {SIGBUS, BUS_OBJERR, "Hardware error"},
});

}  // namespace

std::string_view leak_phrase(profile::LeakKind kind) {
    constexpr std::array<std::string_view, 4> phrases = {"definitely lost", "indirectly lost",
                                                         "possibly lost", "still reachable"};
    return phrases[static_cast<size_t>(kind)];
}

std::string bytes_in_blocks(const profile::LeakAmount& amount) {
    return fmt::format("{} bytes in {} blocks", with_commas(amount.bytes),
                       with_commas(amount.blocks));
}

std::string loss_phrase(const profile::LossRecord& record, uint32_t record_count) {
    const auto figure = [&](uint64_t value, int64_t change) {
        if (!record.change) return with_commas(value);
        return fmt::format("{} ({}{})", with_commas(value), change < 0 ? "" : "+",
                           base::format_count(change));
    };
    const auto change = record.change.value_or(profile::LossRecord::Change());
    std::string bytes =
        figure(record.bytes + record.indirect_bytes, change.bytes + change.indirect_bytes);
    if (record.indirect_bytes != 0) {
        bytes += fmt::format(" ({} direct, {} indirect)", figure(record.bytes, change.bytes),
                             figure(record.indirect_bytes, change.indirect_bytes));
    }
    return fmt::format("{} bytes in {} blocks are {} in loss record {} of {}", bytes,
                       figure(record.blocks, change.blocks), leak_phrase(record.kind),
                       with_commas(record.position), with_commas(record_count));
}

std::string_view fault_phrase(const profile::FatalSignal& signal) {
    for (const FaultPhrase& phrase : fault_phrases) {
        if (phrase.signal == signal.signal && phrase.code == signal.code) return phrase.text;
    }
    return "";
}

bool has_fault_address(const profile::FatalSignal& signal) {
    return !fault_phrase(signal).empty() && signal.code != SI_KERNEL;
}

std::string descriptor_phrase(const profile::LeftDescriptor& descriptor) {
    if (descriptor.socket.empty()) {
        return fmt::format("Open file descriptor {}: {}", descriptor.number, descriptor.name);
    }
    return fmt::format("Open {} socket {}: {}", descriptor.socket, descriptor.number,
                       descriptor.name.empty() ? "<unknown>" : descriptor.name);
}

std::vector<std::string> heap_summary_lines(const profile::HeapSummary& heap) {
    return {"    in use at exit: " + bytes_in_blocks(heap.in_use),
            fmt::format("  total heap usage: {} allocs, {} frees, {} bytes allocated",
                        with_commas(heap.allocations), with_commas(heap.frees),
                        with_commas(heap.allocated_bytes))};
}

std::vector<std::string> leak_summary_lines(const profile::LeakCheck& check) {
    std::vector<std::string> lines;
    const auto add_line = [&](std::string_view label, const profile::LeakAmount& amount) {
        lines.push_back(fmt::format("{:>18}: {}", label, bytes_in_blocks(amount)));
    };
    for (size_t kind = 0; kind < check.kinds.size(); ++kind) {
        add_line(leak_phrase(static_cast<profile::LeakKind>(kind)), check.kinds[kind]);
    }
    add_line("suppressed", check.suppressed);
    return lines;
}

std::string error_summary_line(const profile::ErrorSummary& summary) {
    return fmt::format("ERROR SUMMARY: {} errors from {} contexts (suppressed: {} from {})",
                       summary.errors, summary.contexts, summary.suppressed_errors,
                       summary.suppressed_contexts);
}

std::string suppression_use_line(const profile::SuppressionUse& use) {
    return fmt::format(
        "used_suppression: {:6} {} {}:{}{}", use.count, use.name, use.file, use.line,
        use.blocks == 0 ? "" : " suppressed: " + bytes_in_blocks({use.bytes, use.blocks}));
}

std::string blind_spots(bool checks_definedness) {
    return fmt::format(
        "No error was found before the crash. `check` cannot see {}an overrun of a local or global "
        "array, or one that stays inside a heap block or lands in another. A build with "
        "-fsanitize=address finds overruns of locals and globals.",
        checks_definedness ? "" : "uninitialised values with --undef-value-errors=no, nor ");
}

}  // namespace sonde::render
