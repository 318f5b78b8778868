#include "render/check/finding_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "render/check/new_suppression.h"
#include "render/check/phrases.h"
#include "render/heading.h"

namespace sonde::render {

std::vector<std::string> banner_lines(const FindingOptions& options,
                                      const profile::CheckStart& start) {
    return {"Memcheck, a memory error detector",
            fmt::format("Using Sonde-{} in place of Valgrind; rerun with -h for its options",
                        options.version),
            fmt::format("Command: {}", fmt::join(start.command, " "))};
}

const std::string& shown_name(const profile::NamedFrame& frame, const FindingOptions& options) {
    const bool is_demangled = options.demangles || frame.symbol.empty();
    return is_demangled && !frame.function.empty() ? frame.function : frame.symbol;
}

std::string shown_path(const profile::NamedFrame& frame, const FindingOptions& options) {
    if (options.path_cuts.empty() || frame.directory.empty()) return frame.file;
    std::string path = frame.directory + '/' + frame.file;
    for (const std::string& cut : options.path_cuts) {
        const size_t at = cut.empty() ? path.npos : path.find(cut);
        if (at != path.npos) return path.substr(at + cut.size());
    }
    return path;
}

FindingPage::FindingPage(const FindingOptions& options, bool has_colour, AddStack add_stack)
    : options_(options), add_stack_(std::move(add_stack)), page_({UINT32_MAX, has_colour}) {}

void FindingPage::line(std::string text, Style style) { page_.line({{std::move(text), style}}); }

void FindingPage::lines(std::string_view text) {
    for (const std::string_view each : base::split(text, "\n")) {
        std::string spaced(each);
        std::ranges::replace(spaced, '\t', ' ');
        line(std::move(spaced));
    }
}

void FindingPage::describe(const profile::Finding& finding, uint32_t& thread) {
    if (!options_.begin_marker.empty()) line(options_.begin_marker);
    const profile::Speaker& speaker = finding.speaker;
    if (std::exchange(thread, speaker.thread_number) != speaker.thread_number) {
        line(fmt::format("Thread {}{}{}:", thread, speaker.thread_name.empty() ? "" : " ",
                         speaker.thread_name));
    }
    line(finding.text, Style::error);
    stack(finding.stack);
    for (const profile::Finding::Related& related : finding.related) {
        line(' ' + related.text, Style::heading);
        stack(related.stack);
    }
}

void FindingPage::end_error(const std::string& suppression) {
    line();
    if (!options_.end_marker.empty()) line(options_.end_marker);
    if (!suppression.empty()) suppressions_.emplace_back(page_.line_count(), suppression);
}

void FindingPage::error(const profile::Finding& finding, uint32_t& thread) {
    describe(finding, thread);
    const bool offers = options_.generates_suppressions && !finding.suppression_kind.empty();
    end_error(offers ? suppression_for(finding).text() : "");
}

void FindingPage::loss_records(const profile::LeakCheck& check) {
    for (const profile::LossRecord& record : check.records) {
        if (!options_.begin_marker.empty()) line(options_.begin_marker);
        line(loss_phrase(record, check.record_count),
             record.kind == profile::LeakKind::definite ? Style::error : Style::warning);
        stack(record.stack);
        end_error(options_.generates_suppressions ? suppression_for(record).text() : "");
    }
}

void FindingPage::fatal_signal(const profile::FatalSignal& signal, const std::string& explanation) {
    line(fmt::format("Process terminating with default action of signal {} ({})", signal.signal,
                     describe_signal(signal.signal)),
         Style::error);
    if (const std::string_view fault = fault_phrase(signal); !fault.empty()) {
        line(has_fault_address(signal) ? fmt::format(" {} at address 0x{:X}", fault, signal.address)
                                       : fmt::format(" {}", fault));
    }
    if (!explanation.empty()) line(' ' + explanation);
    stack(signal.stack);
}

void FindingPage::descriptors(const profile::DescriptorSummary& summary) {
    line(fmt::format("FILE DESCRIPTORS: {} open ({} std) at exit.", summary.open, summary.standard),
         Style::heading);
    for (const profile::LeftDescriptor& descriptor : summary.shown) {
        line(descriptor_phrase(descriptor),
             descriptor.is_inherited ? Style::plain : Style::warning);
        if (descriptor.is_inherited) line("   <inherited from parent>");
        stack(descriptor.stack);
        line();
    }
}

void FindingPage::heap_summary(const profile::HeapSummary& heap) {
    line("HEAP SUMMARY:", Style::heading);
    for (std::string& text : heap_summary_lines(heap)) line(std::move(text));
    line();
}

void FindingPage::leak_summary(const profile::LeakCheck& check) {
    const auto has_blocks = [](const profile::LeakAmount& amount) { return amount.blocks != 0; };
    if (!has_blocks(check.suppressed) && std::ranges::none_of(check.kinds, has_blocks)) {
        line("All heap blocks were freed -- no leaks are possible");
        return;
    }
    line("LEAK SUMMARY:", Style::heading);
    for (std::string& text : leak_summary_lines(check)) line(std::move(text));
    if (!check.is_full && std::ranges::any_of(check.kinds, has_blocks)) {
        line("Rerun with --leak-check=full to see details of leaked memory", Style::faint);
    }
}

void FindingPage::origins_hint(const profile::ErrorSummary& summary) {
    const auto is_uninitialised = [](auto& finding) { return finding.kind == "uninitialised"; };
    if (!options_.tracks_origins && std::ranges::any_of(summary.findings, is_uninitialised)) {
        line("Use --track-origins=yes to see where uninitialised values come from");
    }
}

void FindingPage::error_summary(const profile::ErrorSummary& summary) {
    if (summary.unlisted_errors != 0) {
        line(fmt::format("{} errors came after too many different ones, and are only counted.",
                         summary.unlisted_errors));
    }
    const Style style = summary.errors != 0 ? Style::error : Style::heading;
    line(error_summary_line(summary), style);
    if (!options_.lists_errors || (summary.findings.empty() && summary.suppressions.empty()))
        return;

    std::vector<const profile::Finding*> findings;
    for (const profile::Finding& finding : summary.findings) findings.push_back(&finding);
    std::ranges::reverse(findings);
    std::ranges::stable_sort(findings, {}, &profile::Finding::count);
    uint32_t thread = 1;
    for (size_t i = 0; i < findings.size(); ++i) {
        line();
        line(fmt::format("{} errors in context {} of {}:", findings[i]->count, i + 1,
                         std::max<uint64_t>(summary.contexts, findings.size())));
        describe(*findings[i], thread);
        end_error("");
    }
    if (!summary.suppressions.empty()) {
        first_use_line_ = page_.line_count();
        line();
        for (const auto& use : summary.suppressions) line(suppression_use_line(use));
        end_use_line_ = page_.line_count();
        line();
    }
    line(error_summary_line(summary), style);
}

std::string FindingPage::text(std::string_view prefix) const {
    std::string use_prefix(prefix);
    std::ranges::replace(use_prefix, '=', '-');
    std::string out;
    auto suppression = suppressions_.begin();
    std::string_view rest = page_.text();
    for (size_t number = 0; !rest.empty(); ++number) {
        const size_t size = rest.find('\n') + 1;
        out += number >= first_use_line_ && number < end_use_line_ ? use_prefix : prefix;
        out += rest.substr(0, size);
        rest.remove_prefix(size);
        if (suppression != suppressions_.end() && suppression->first == number + 1) {
            out += suppression++->second;
        }
    }
    return out;
}

}  // namespace sonde::render
