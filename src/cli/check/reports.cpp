#include "cli/check/reports.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "cli/check/leak_tree.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "formats/source_line.h"

namespace sonde::cli {
namespace {

render::FindingOutput output_to(Log& log) {
    return [&log](uint32_t pid, std::string_view text) { log.write(pid, text); };
}

std::unique_ptr<render::FindingText> text_for(const Choices& choices, Dialect dialect, Log& log) {
    if (dialect == Dialect::valgrind) {
        return render::valgrind_text(choices.text, choices.xml.has_value(), output_to(log));
    }
    const int descriptor = log.only_descriptor();
    const bool is_terminal = descriptor >= 0 && isatty(descriptor);
    return render::sonde_text(choices.text, is_terminal && terminal_of(descriptor).colour,
                              is_terminal ? formats::read_source_line : render::LineReader(),
                              output_to(log));
}

}  // namespace

Reports::Reports(const Choices& choices, Dialect dialect, std::vector<std::string> tool_command,
                 Log& log)
    : choices_(choices), text_(text_for(choices, dialect, log)) {
    if (choices.has_leak_tree) leak_tree_.emplace("--xtree-leak-file", choices.leak_tree_file);
    if (!choices.xml) return;
    render::XmlOptions options{.tool_command = std::move(tool_command),
                               .user_comment = choices.xml_comment,
                               .is_per_process = choices.xml->is_per_process()};
    if (choices.xml->pattern) options.qualifiers = choices.xml->pattern->variables();
    xml_ = render::valgrind_xml(choices.text, std::move(options),
                                output_to(xml_log_.emplace(*choices.xml)));
}

capture::CheckOutcome Reports::run(capture::Options options) {
    options.on_launch = [this, earlier = options.on_launch](pid_t pid) {
        if (xml_log_) xml_log_->start(pid);
        earlier(pid);
    };
    capture::Checking checking = choices_.checking;
    if (leak_tree_) checking.shown_leaks = capture::all_leak_kinds;
    capture::CheckOutcome result = capture::run_checked(options, checking, *this);
    text_->finish();
    if (xml_) xml_->finish();
    result.tally.errors -= std::min(result.tally.errors, silent_errors_);
    return result;
}

bool Reports::is_silent(uint32_t pid) const {
    const auto process = running_.find(pid);
    return choices_.children.silences_forks && process != running_.end() && process->second.is_fork;
}

void Reports::tell(uint32_t pid, const std::function<void(profile::FindingSink&)>& call) {
    if (is_silent(pid)) return;
    call(*text_);
    if (xml_) call(*xml_);
}

void Reports::start(const profile::CheckStart& start) {
    running_[start.pid] = start;
    tell(start.pid, [&](FindingSink& sink) { sink.start(start); });
}

void Reports::error(const profile::Finding& finding) {
    tell(finding.speaker.pid, [&](FindingSink& sink) { sink.error(finding); });
}

void Reports::leak_check(const profile::Speaker& speaker, const profile::LeakCheck& check) {
    tell(speaker.pid, [&](FindingSink& sink) { sink.leak_check(speaker, as_printed(check)); });
}

void Reports::message(const profile::Speaker& speaker, const std::string& text,
                      const profile::NamedStack& stack) {
    tell(speaker.pid, [&](FindingSink& sink) { sink.message(speaker, text, stack); });
}

void Reports::note(uint32_t pid, const std::string& text) {
    tell(pid, [&](FindingSink& sink) { sink.note(pid, text); });
}

void Reports::end(const profile::CheckEnd& end) {
    if (is_silent(end.pid)) {
        silent_errors_ += end.errors.errors;
    } else if (leak_tree_ && end.leaks) {
        write_leak_tree(end.pid, *end.leaks);
        profile::CheckEnd printed = end;
        printed.leaks = as_printed(*end.leaks);
        tell(end.pid, [&](FindingSink& sink) { sink.end(printed); });
    } else {
        tell(end.pid, [&](FindingSink& sink) { sink.end(end); });
    }
    running_.erase(end.pid);
}

// A leak tree needs the records of all kinds, but the text has only those that were asked for.
profile::LeakCheck Reports::as_printed(profile::LeakCheck leaks) const {
    if (!leak_tree_) return leaks;
    const auto is_shown = [&](profile::LeakKind kind) {
        return (choices_.checking.shown_leaks & capture::bit_of(kind)) != 0;
    };
    std::erase_if(leaks.records,
                  [&](const profile::LossRecord& record) { return !is_shown(record.kind); });
    leaks.shows_reachable = is_shown(profile::LeakKind::reachable);
    return leaks;
}

void Reports::write_leak_tree(uint32_t pid, const profile::LeakCheck& leaks) {
    const std::string path = leak_tree_->path(pid, ++leak_tree_count_);
    try {
        OutputFile file(path);
        file.write(leak_tree_text(running_[pid], leaks));
        file.commit();
        if (!choices_.text.is_quiet) text_->note(pid, "xtree leak report: " + path);
    } catch (const base::Error& error) {
        text_->note(pid, error.what());
    }
}

int status_of_check(const capture::CheckOutcome& result, const Choices& choices) {
    const capture::Outcome& outcome = result.outcome;
    if (result.tally.has_killed_command) return choices.error_status;
    if (result.tally.errors == 0 || choices.error_status == 0) return outcome.status;
    // The SIGTERM that follows --duration is not the program's, and leaves the status 0.
    const bool has_exited = outcome.ending && outcome.ending->signal == 0;
    return has_exited || outcome.status == 0 ? choices.error_status : outcome.status;
}

}  // namespace sonde::cli
