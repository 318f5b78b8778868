#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "analysis/own_code.h"
#include "base/text.h"
#include "profile/suppression_uses.h"
#include "render/check/finding_page.h"
#include "render/check/live_text.h"
#include "render/check/phrases.h"
#include "render/check/stack_text.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

constexpr size_t prose_width = 88;

bool is_users_line(const profile::NamedFrame& frame) {
    return frame.line != 0 && !frame.file.empty() &&
           analysis::is_own_module({.path = frame.object}) &&
           !analysis::is_library_source(frame.directory + '/' + frame.file);
}

bool is_crash(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS;
}

void add_amount(profile::LeakAmount& sum, const profile::LeakAmount& more) {
    sum.bytes += more.bytes;
    sum.blocks += more.blocks;
}

// The summaries of all the processes that have ended.
struct RunSummary {
    size_t processes = 0;
    size_t unseen_heaps = 0;
    size_t unscanned_heaps = 0;
    std::optional<profile::HeapSummary> heap;
    std::optional<profile::LeakCheck> leaks;
    profile::ErrorSummary errors;

    void add(const profile::CheckEnd& end) {
        ++processes;
        const bool was_seen = end.heap || !end.why_not_scanned.empty();
        if (!was_seen) ++unseen_heaps;
        if (was_seen && !end.leaks) ++unscanned_heaps;
        if (end.heap) add(heap ? *heap : heap.emplace(), *end.heap);
        if (end.leaks) add(leaks ? *leaks : leaks.emplace(), *end.leaks);
        add(errors, end.errors);
    }

private:
    static void add(profile::HeapSummary& sum, const profile::HeapSummary& more) {
        add_amount(sum.in_use, more.in_use);
        sum.allocations += more.allocations;
        sum.frees += more.frees;
        sum.allocated_bytes += more.allocated_bytes;
    }

    static void add(profile::LeakCheck& sum, const profile::LeakCheck& more) {
        sum.is_full &= more.is_full;
        for (size_t i = 0; i < sum.kinds.size(); ++i) add_amount(sum.kinds[i], more.kinds[i]);
        add_amount(sum.suppressed, more.suppressed);
    }

    static void add(profile::ErrorSummary& sum, const profile::ErrorSummary& more) {
        sum.errors += more.errors;
        sum.contexts += more.contexts;
        sum.suppressed_errors += more.suppressed_errors;
        sum.suppressed_contexts += more.suppressed_contexts;
        sum.unlisted_errors += more.unlisted_errors;
        sum.findings.insert(sum.findings.end(), more.findings.begin(), more.findings.end());
        for (const auto& use : more.suppressions) profile::add_use(sum.suppressions, use);
    }
};

class SondeText final : public FindingText {
public:
    SondeText(FindingOptions options, bool has_colour, LineReader read_line, FindingOutput output)
        : options_(std::move(options)),
          has_colour_(has_colour),
          read_line_(std::move(read_line)),
          output_(std::move(output)) {}

    void start(const profile::CheckStart& start) override {
        if (first_pid_ == 0) first_pid_ = start.pid;
        processes_[start.pid] = {.command = format_command(start.command)};
    }

    void error(const profile::Finding& finding) override {
        Process& process = processes_[finding.speaker.pid];
        process.has_errors = true;
        // A thread other than the first is named each time.
        if (finding.speaker.thread_number != 1) process.thread = 0;
        FindingPage page = new_page();
        page.error(finding, process.thread);
        put(finding.speaker.pid, page);
    }

    void leak_check(const profile::Speaker& speaker, const profile::LeakCheck& check) override {
        FindingPage page = new_page();
        page.loss_records(check);
        if (!options_.is_quiet) {
            page.leak_summary(check);
            page.line();
        }
        put(speaker.pid, page);
    }

    void message(const profile::Speaker& speaker, const std::string& text,
                 const profile::NamedStack& stack) override {
        FindingPage page = new_page();
        page.lines(text);
        page.stack(stack);
        put(speaker.pid, page);
    }

    void note(uint32_t pid, const std::string& text) override {
        FindingPage page = new_page();
        page.lines(text);
        put(pid, page);
    }

    void end(const profile::CheckEnd& end) override {
        FindingPage page = new_page();
        if (end.signal) add_signal(page, end.pid, *end.signal);
        if (end.descriptors) add_descriptors(page, end.pid, *end.descriptors);
        if (end.leaks) page.loss_records(*end.leaks);
        if (!end.why_not_scanned.empty()) {
            add_prose(page, "There was no search for leaks: " + end.why_not_scanned + '.');
        }
        put(end.pid, page);
        summary_.add(end);
        processes_.erase(end.pid);
    }

    void finish() override {
        if (summary_.processes == 0 || (options_.is_quiet && !options_.lists_errors)) return;
        FindingPage page = new_page();
        if (!options_.is_quiet) add_memory_summaries(page);
        if (!options_.is_quiet) page.origins_hint(summary_.errors);
        page.error_summary(summary_.errors);
        output_(first_pid_, page.text(""));
    }

private:
    struct Process {
        std::string command;
        uint32_t thread = 1;
        bool has_errors = false;
        bool is_introduced = false;
    };

    FindingPage new_page() const {
        return {options_, has_colour_,
                [this](Page& page, const profile::NamedStack& stack) { add_stack(page, stack); }};
    }

    void put(uint32_t pid, const FindingPage& page) {
        if (page.is_empty()) return;
        has_prefixes_ |= pid != first_pid_;
        if (!has_prefixes_) return output_(pid, page.text(""));
        const std::string prefix = fmt::format("=={}== ", pid);
        FindingPage introduction = new_page();
        Process& process = processes_[pid];
        if (!std::exchange(process.is_introduced, true) && !process.command.empty()) {
            introduction.line("Command: " + elide(printable(process.command), 2 * prose_width));
        }
        output_(pid, introduction.text(prefix) + page.text(prefix));
    }

    ShownFrame shown(const profile::NamedFrame& frame) const {
        ShownFrame result{.name = shorten(shown_name(frame, options_)),
                          .line = frame.line,
                          .is_own = is_users_line(frame)};
        if (result.name.empty() && frame.offset != 0 && !frame.object.empty()) {
            result.name = fmt::format("{}+{:#x}", base::file_name(frame.object), frame.offset);
            return result;
        }
        if (result.name.empty()) result.name = fmt::format("{:#x}", frame.address);
        if (!frame.file.empty() && frame.line != 0) {
            result.place = fmt::format("{}:{}", shown_path(frame, options_), frame.line);
        } else if (!frame.object.empty()) {
            result.place = fmt::format("in {}", base::file_name(frame.object));
        }
        return result;
    }

    void add_stack(Page& page, const profile::NamedStack& stack) const {
        std::vector<ShownFrame> frames;
        bool wants_source = read_line_ != nullptr;
        for (const profile::NamedFrame& frame : stack) {
            ShownFrame& added = frames.emplace_back(shown(frame));
            if (added.is_own && std::exchange(wants_source, false))
                added.source = read_line_(frame);
        }
        add_error_stack(page, frames, /*folds=*/true);
    }

    static void add_prose(FindingPage& page, const std::string& text) {
        for (std::string& line : wrap(printable(text), prose_width)) page.line(std::move(line));
        page.line();
    }

    void add_signal(FindingPage& page, uint32_t pid, const profile::FatalSignal& signal) {
        if (!is_crash(signal.signal) && (options_.is_quiet || pid != first_pid_)) return;
        page.fatal_signal(signal, signal.cause);
        page.line();
        if (is_crash(signal.signal) && !processes_[pid].has_errors &&
            signal.cause.find(profile::stack_overflow_words) == std::string::npos) {
            add_prose(page, blind_spots(options_.checks_definedness));
        }
    }

    // Those that a process inherited are not its fault, and are only counted.
    void add_descriptors(FindingPage& page, uint32_t pid,
                         profile::DescriptorSummary summary) const {
        std::erase_if(summary.shown, [](auto& descriptor) { return descriptor.is_inherited; });
        if (summary.shown.empty() && (pid != first_pid_ || options_.is_quiet)) return;
        page.descriptors(summary);
        if (!summary.shown.empty()) return;
        page.line("It left none open that it had opened.");
        page.line();
    }

    void add_memory_summaries(FindingPage& page) const {
        const size_t processes = summary_.processes;
        const auto in_some = [&](size_t count) {
            return count == processes ? "" : fmt::format(" in {} of the processes", count);
        };
        if (processes > 1) page.line(fmt::format("In all {} processes:", processes), Style::faint);
        if (summary_.heap) page.heap_summary(*summary_.heap);
        if (summary_.leaks) page.leak_summary(*summary_.leaks);
        if (summary_.unscanned_heaps != 0) {
            page.line("There was no search for leaks" + in_some(summary_.unscanned_heaps) + '.');
        }
        if (summary_.unseen_heaps != 0) {
            page.line("The heap was not seen" + in_some(summary_.unseen_heaps) +
                          ", so its blocks were not checked.",
                      Style::warning);
        }
        page.line();
    }

    FindingOptions options_;
    bool has_colour_;
    LineReader read_line_;
    FindingOutput output_;
    uint32_t first_pid_ = 0;
    bool has_prefixes_ = false;
    std::map<uint32_t, Process> processes_;  // Those that are running, by pid.
    RunSummary summary_;
};

}  // namespace

std::unique_ptr<FindingText> sonde_text(FindingOptions options, bool has_colour,
                                        LineReader read_line, FindingOutput output) {
    return std::make_unique<SondeText>(std::move(options), has_colour, std::move(read_line),
                                       std::move(output));
}

}  // namespace sonde::render
