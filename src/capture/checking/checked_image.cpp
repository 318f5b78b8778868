#include "capture/checking/checked_image.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "capture/agents/crash.h"
#include "capture/checking/fault_words.h"
#include "capture/checking/heap_scan.h"
#include "capture/checking/open_descriptors.h"

namespace sonde::capture {
namespace {

constexpr size_t longest_error_text = 4096;

// The id came from the target, and its process may have ended since.
void kill_own_process(pid_t pid) {
    if (is_descendant(pid, getpid())) kill(pid, SIGKILL);
}

std::string as_shell_word(const std::string& text) {
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("/._+-").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    if (std::ranges::all_of(text, is_plain)) return text;
    std::string word = "'";
    for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
    return word + "'";
}

}  // namespace

using wire::MessageKind;

CheckedImage::CheckedImage(CheckContext& context, const TranslatedImage& task,
                           const CheckedImage* parent)
    : context_(context),
      task_(task),
      shared_(context.tool.session.image(task.area).checks),
      hooks_(parent != nullptr ? parent->hooks_ : ImageHooks()),
      stacks_(parent != nullptr ? parent->stacks_ : ImageStacks()),
      errors_(context, stacks_, shared_),
      losses_(context, stacks_, errors_) {
    if (parent != nullptr && parent->watcher_) {
        watcher_ = parent->watcher_->fork();
    } else if (context.checking.make_heap_watcher) {
        watcher_ = context.checking.make_heap_watcher();
    }
}

void CheckedImage::greet(bool is_fork) {
    const Process& process = *task_.process;
    const auto stat = read_task_stat(process.pid(), process.pid());
    const profile::CheckStart start{.pid = process.row.pid,
                                    .parent_pid = static_cast<uint32_t>(stat ? stat->parent : 0),
                                    .command = process.row.command,
                                    .is_fork = is_fork,
                                    .time = context_.tool.now()};
    note_heap_sight();
    context_.sink.start(start);
    if (!watcher_) return;
    watcher_->start(start, [this](wire::StackNumber number) -> const profile::NamedStack& {
        const auto [entry, is_new] = watched_stacks_.try_emplace(number);
        if (is_new) entry->second = context_.name(stacks_, number);
        return entry->second;
    });
}

void CheckedImage::add_code(const Module* module, const wire::CodeMessage& code) {
    if (task_.code.overlaps(code.start, code.end)) stacks_.forget_addresses();
    context_.hooks.answer(module, code, live_thread(task_.process->pid()), hooks_, shared_);
    note_heap_sight();
}

void CheckedImage::note_heap_sight() {
    Process& process = *task_.process;
    if (std::exchange(process.row.heap_seen, hooks_.sees_heap()) != hooks_.sees_heap()) {
        context_.tool.processes.update(process);
    }
}

// As in Valgrind, a thread takes the lowest number that is free.
void CheckedImage::begin(const TranslatedThread& thread) {
    std::vector<bool> is_taken(threads_.size() + 2);
    for (const auto& [area, other] : threads_) {
        if (other.number < is_taken.size()) is_taken[other.number] = true;
    }
    const auto number = std::find(is_taken.begin() + 1, is_taken.end(), false) - is_taken.begin();
    threads_.try_emplace(thread.area, Thread{thread, static_cast<uint32_t>(number)});
}

void CheckedImage::end(const TranslatedThread& thread) { threads_.erase(thread.area); }

// A thread that has no area speaks as its process does.
Sender CheckedImage::sender_in(uint32_t thread_area) const {
    Process& process = *task_.process;
    const auto found = threads_.find(thread_area);
    if (found == threads_.end()) {
        return {{process.row.pid, process.row.pid}, process, live_thread(process.pid())};
    }
    const auto& [thread, number] = found->second;
    const auto letters = context_.tool.session.thread(thread_area).identity.name;
    const std::string name(letters.begin(), std::ranges::find(letters, '\0'));
    return {{process.row.pid, static_cast<uint32_t>(thread.tid), number,
             name != process.row.name ? name : ""},
            *thread.process,
            has_thread(thread.process->pid(), thread.tid) ? thread.tid
                                                          : live_thread(thread.process->pid())};
}

void CheckedImage::answer(uint32_t thread_area, std::span<const uint64_t> words) {
    if (!threads_.contains(thread_area)) return;
    std::ranges::copy(words, context_.tool.session.thread(thread_area).answer.begin());
}

bool CheckedImage::read(Message message) {
    switch (message.kind) {
        case MessageKind::stack:
            return stacks_.read(message, task_, context_.hooks);
        case MessageKind::error:
            return read_error(message);
        case MessageKind::scan:
            return read_scan(message);
        case MessageKind::service:
            return read_service(message);
        case MessageKind::heap_event: {
            const auto event = message.take<wire::HeapEventMessage>();
            if (event && watcher_ && !is_concluded_) watcher_->add(*event);
            return event.has_value();
        }
        case MessageKind::flush:
            return true;
        default:
            return false;
    }
}

bool CheckedImage::read_error(Message message) {
    const auto error = message.take<wire::ErrorMessage>();
    if (!error || error->number >= wire::most_errors || errors_.has(error->number) ||
        message.rest.size() > longest_error_text ||
        error->fault > wire::Fault::invalid_descriptor) {
        return false;
    }
    // Other threads run on for a moment after one has ended the process.
    if (is_concluded_ || was_killed_for_error_) return true;
    const Sender sender = sender_in(error->thread_area);
    uint32_t stack_owner = sender.speaker.thread_number;
    for (const auto& [area, thread] : threads_) {
        const pid_t inner_tid = context_.tool.session.thread(area).identity.tid;
        if (inner_tid == error->whereabouts.tid) stack_owner = thread.number;
    }
    if (errors_.add(*error, message.text(), sender, stack_owner)) {
        has_used_undefined_data_ |= is_of_undefined_data(error->fault);
        react_to_report(sender, error->thread_area);
    }
    return true;
}

void CheckedImage::react_to_report(const Sender& sender, uint32_t thread_area) {
    const Checking& checking = context_.checking;
    const pid_t pid = sender.process.pid();
    if (checking.exits_on_first_error) {
        context_.sink.note(sender.speaker.pid,
                           "Exit program on first error (--exit-on-first-error=yes)");
        was_killed_for_error_ = &sender.process == task_.process.get();
        kill_own_process(pid);
    } else if (checking.stop_from_error != 0 &&
               errors_.reported_count() >= checking.stop_from_error) {
        context_.sink.note(
            sender.speaker.pid,
            fmt::format("Process {0} is stopped at this error. It can be inspected, but not "
                        "continued. Ctrl-C here ends it.\n"
                        "gdb -iex 'set exec-file-mismatch off' {1} -p {0}",
                        pid, as_shell_word(hooks_.program)));
        was_killed_for_error_ = &sender.process == task_.process.get();
        answer(thread_area, {{static_cast<uint64_t>(wire::Verdict::stop)}});
        stopped_ = pid;
    }
}

void CheckedImage::kill_if_stopped() const {
    if (stopped_ == 0 || !context_.tool.processes.find(stopped_)) return;
    kill_own_process(stopped_);
}

bool CheckedImage::read_service(Message message) {
    const auto service = message.take<wire::ServiceMessage>();
    if (!service) return false;
    if (is_concluded_) return true;
    const Sender sender = sender_in(service->thread_area);
    switch (service->kind) {
        case wire::ServiceMessage::Kind::count_errors:
            errors_.recount();
            answer(service->thread_area, {{errors_.totals().errors}});
            return true;
        case wire::ServiceMessage::Kind::print:
            context_.sink.message(sender.speaker, message.text(),
                                  context_.name(stacks_, service->stack));
            return true;
        case wire::ServiceMessage::Kind::mark: {
            const profile::ThreadId thread =
                context_.tool.processes.thread_id(sender.process, sender.tid);
            context_.tool.journal.batch().marks.push_back(
                {context_.tool.now(), thread, message.text()});
            return true;
        }
    }
    return false;
}

bool CheckedImage::read_scan(Message message) {
    const auto request = message.take<wire::ScanMessage>();
    if (!request || request->cause > wire::ScanMessage::Cause::request) return false;
    const bool is_last = request->cause != wire::ScanMessage::Cause::request;
    if (has_last_scan_ || is_concluded_ || was_killed_for_error_) return true;
    has_last_scan_ = is_last;
    // A malloc that seemed to call the next one has not.
    if (is_last && !hooks_.wrapper.empty() && request->totals.allocations == 0 && !hooks_.unseen) {
        hooks_.unseen = {hooks_.wrapper, ModuleHooks::Allocator::wrapper};
        note_heap_sight();
    }
    if (watcher_) return true;
    const Sender sender = sender_in(request->thread_area);
    std::optional<profile::LeakCheck> check;
    std::string failure;
    try {
        if (is_last && context_.checking.settings.tracks_descriptors) {
            end_.descriptors = sum_descriptors(*request, sender);
        }
        if (hooks_.sees_heap() || request->blocks.count != 0) check = scan(*request, sender);
    } catch (const base::Error& error) {
        failure = error.what();
    } catch (const std::bad_alloc&) {
        failure = "Sonde had too little memory for the scan";
    }
    if (std::exchange(task_.process->row.why_not_scanned, failure) != failure) {
        context_.tool.processes.update(*task_.process);
    }
    if (is_last) {
        end_.leaks = std::move(check);
        end_.why_not_scanned = failure;
    } else if (check) {
        const auto [definite, indirect, possible, reachable] = check->kinds;
        answer(request->thread_area,
               {{definite.bytes + indirect.bytes, possible.bytes, reachable.bytes,
                 check->suppressed.bytes, definite.blocks + indirect.blocks, possible.blocks,
                 reachable.blocks, check->suppressed.blocks}});
        context_.sink.leak_check(sender.speaker, *check);
    } else {
        context_.sink.note(sender.speaker.pid,
                           fmt::format("The search for leaks that the program asked for was not "
                                       "made: {}.",
                                       failure.empty() ? "its heap cannot be seen" : failure));
    }
    return true;
}

std::optional<profile::LeakCheck> CheckedImage::scan(const wire::ScanMessage& message,
                                                     const Sender& sender) {
    using Search = Checking::LeakSearch;
    const bool is_request = message.cause == wire::ScanMessage::Cause::request;
    const Search asked = message.is_summary != 0 ? Search::summary : Search::full;
    const Search search = is_request ? asked : context_.checking.leak_search;
    Process& process = *task_.process;
    profile::LeakScan row{
        .time = context_.tool.now(),
        .process = context_.tool.processes.id_of(process),
        .cause = is_request ? profile::LeakScan::Cause::request : profile::LeakScan::Cause::exit};
    std::vector<profile::LeakRow> rows =
        scan_heap(context_, message, sender.tid, stacks_.limit(), search != Search::no);
    totals_ = {.allocations = message.totals.allocations,
               .frees = message.totals.frees,
               .allocated_bytes = message.totals.allocated_bytes};
    for (const profile::LeakRow& each : rows) {
        totals_.live_bytes += each.bytes;
        totals_.live_blocks += each.blocks;
    }
    if (!is_request && hooks_.sees_heap()) {
        end_.heap = {{totals_.live_bytes, totals_.live_blocks},
                     totals_.allocations,
                     totals_.frees,
                     totals_.allocated_bytes};
    }
    if (search == Search::no) return std::nullopt;

    profile::LeakCheck check =
        losses_.judge(rows, {search == Search::full, is_request ? message.delta : uint8_t{0}});
    // Of a heap that is seen in part, a loss is news, but the lack of one is not.
    const auto [definite, indirect, possible, reachable] = check.kinds;
    if (!hooks_.sees_heap() && !is_request && definite.blocks + possible.blocks == 0) {
        return std::nullopt;
    }
    totals_.suppressed_bytes = check.suppressed.bytes;
    totals_.suppressed_blocks = check.suppressed.blocks;
    row.duration = context_.tool.now() - row.time;
    losses_.record(std::move(rows), row, context_.tool.processes.thread_id(process, process.pid()));
    return check;
}

profile::DescriptorSummary CheckedImage::sum_descriptors(const wire::ScanMessage& message,
                                                         const Sender& sender) {
    absl::flat_hash_map<int32_t, wire::StackNumber> opened;
    for (const wire::OpenDescriptor& each : read_opened_descriptors(message, sender.tid)) {
        opened[each.number] = each.opened;
    }
    profile::DescriptorSummary summary;
    for (profile::LeftDescriptor& each : list_descriptors(sender.process.pid(), sender.tid)) {
        const bool is_standard = each.number <= STDERR_FILENO;
        ++summary.open;
        summary.standard += is_standard ? 1 : 0;
        if (is_standard && !context_.checking.shows_standard_descriptors) continue;
        if (const auto found = opened.find(each.number); found != opened.end()) {
            each.is_inherited = false;
            each.stack = context_.name(stacks_, found->second);
            const profile::UnclosedDescriptor row{
                context_.tool.now(), context_.tool.processes.id_of(*task_.process),
                context_.record(stacks_, found->second), static_cast<uint32_t>(each.number),
                each.socket.empty() ? each.name : each.socket + " " + each.name};
            context_.tool.journal.batch().unclosed_descriptors.push_back(row);
        }
        summary.shown.push_back(std::move(each));
    }
    return summary;
}

std::span<const SpotId> CheckedImage::stack_of_crash(uint64_t address) {
    if (!stacks_.stack(crash_stack_).empty()) return stacks_.stack(crash_stack_);
    crash_spot_ = stacks_.spot_at(address, true, task_, context_.hooks);
    return {&crash_spot_, 1};
}

void CheckedImage::note_crash(const TranslatedThread& thread, const wire::CrashMessage& crash) {
    crash_stack_ = crash.stack;
    if (thread.process != task_.process || is_concluded_ || was_killed_for_error_) return;
    const profile::Error error = describe_crash(crash.signal, crash.code, crash.address, crash.sp);
    end_.signal = {.speaker = sender_in(thread.area).speaker,
                   .signal = crash.signal,
                   .code = crash.code,
                   .address = crash.address,
                   .cause = is_fault(crash.signal) ? error.text : "",
                   .stack = context_.names.name(stacks_, stack_of_crash(crash.pc))};
}

profile::StackId CheckedImage::stack_at(uint64_t address) {
    return context_.record(stacks_, stack_of_crash(address), stacks_.is_cut(crash_stack_));
}

void CheckedImage::collect() {
    if (!task_.process || is_concluded_) return;
    errors_.recount();
    profile::ErrorSummary errors = errors_.totals();
    totals_.suppressed_errors = errors.suppressed_errors;
    totals_.suppressed_contexts = errors.suppressed_contexts;
    totals_.unlisted_errors = errors.unlisted_errors;
    totals_.suppressions = std::move(errors.suppressions);
    if (totals_ == recorded_ && !has_last_scan_) return;
    recorded_ = totals_;
    const profile::ProcessId process = context_.tool.processes.id_of(*task_.process);
    profile::CheckTotals& row = context_.tool.journal.batch().check_totals.emplace_back(totals_);
    row.time = context_.tool.now();
    row.process = process;
}

std::optional<profile::Warning> CheckedImage::unseen_heap() const {
    if (!hooks_.unseen || !task_.process) return std::nullopt;
    return hooks_.warning(task_.process->row.name);
}

std::optional<CheckedImage::Result> CheckedImage::conclude() {
    if (!task_.process || is_concluded_) return std::nullopt;
    collect();
    is_concluded_ = true;
    const Process& process = *task_.process;
    end_.pid = process.row.pid;
    end_.time = context_.tool.now();
    end_.errors = errors_.totals();
    end_.errors.findings = errors_.findings();
    Result result{
        .errors = end_.errors.errors,
        .is_replaced = process.row.ending == profile::Ending::exec || process.execs_begun > 0,
        .was_killed_for_error = was_killed_for_error_,
        .has_used_undefined_data = has_used_undefined_data_,
        .unseen_heap = unseen_heap()};
    // One that ended before its C library had started has no heap to miss.
    if (!hooks_.sees_heap() && !hooks_.program.empty() && has_last_scan_) {
        result.unseen_heap = hooks_.warning(process.row.name);
    }
    if (watcher_) watcher_->end(shared_.instructions, result.is_replaced);
    if (result.is_replaced) return result;
    if (!has_last_scan_ && !watcher_) {
        end_.why_not_scanned = process.has_ended() || end_.signal
                                   ? "it was killed"
                                   : "it was still running when the check ended";
        if (was_killed_for_error_) end_.why_not_scanned = "it was ended at the error";
        task_.process->row.why_not_scanned = end_.why_not_scanned;
        context_.tool.processes.update(*task_.process);
    }
    context_.sink.end(end_);
    return result;
}

}  // namespace sonde::capture
