// `--at`. Sonde looks after the command and the user's signals, and its tracer does the rest.
#include <sys/prctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/agents/pid_namespaces.h"
#include "capture/process/glibc_files.h"
#include "capture/process/inheritance.h"
#include "capture/process/proc.h"
#include "capture/process/supervisor.h"
#include "capture/process/tracing.h"
#include "capture/stacks/hit_counter.h"
#include "capture/stacks/live_image.h"
#include "capture/stacks/tracer_process.h"
#include "symbols/elf_image.h"

namespace sonde::capture::stacks {
namespace {

using Kind = Message::Kind;

constexpr profile::Time flush_interval = 400 * millisecond;

// Whether a module other than the C library imports a way to load a library or start a program.
bool can_bring_in_code(const Module& module) {
    for (const auto* part : {"libc", "libdl", "libpthread"}) {
        if (is_glibcs(part, module.row.path)) return false;
    }
    const std::string_view names =
        symbols::as_text(module.file->image().section_contents(".dynstr"));
    return std::ranges::any_of(
        std::array{"dlopen", "dlmopen", "execv", "execl", "posix_spawn", "popen", "system"},
        [&](std::string name) { return names.find(name.insert(0, 1, '\0')) != names.npos; });
}

// The tracer's side.
class Watch {
public:
    Watch(const Request& request, Signals& signals, const Channel& channel)
        : request_(request),
          options_(request.target),
          signals_(signals),
          channel_(channel),
          describer_(options_),
          finder_(request.at, describer_) {}

    void run() {
        const std::optional<Message> start = channel_.receive();
        if (!start) return;
        const pid_t pid = start->pid;
        if (is_attached()) search_before_attaching(pid);
        const auto file = open_if_possible(options_, name_of(pid), pid);
        Inheritance::let_go();
        HitCounter counter(request_, clock_, catalog_, describer_, *file);
        as_tracer([&] { trace(pid, counter); });
        if (!counter.has_begun()) return;  // The command could not be run.
        if (counter.hits() >= request_.hits) tell_of_limit();
        counter.log().flush();
        if (finder_.has_found()) counter.show_tallies();
        const bool awaits_status = !is_attached() && !was_signalled_;
        const std::optional<Message> end = awaits_status ? channel_.receive() : std::nullopt;
        counter.log().finish(end ? end->status : std::nullopt);
        if (!finder_.has_found()) throw base::Error(finder_.explain_absence());
        channel_.send({.kind = Kind::finished, .text = file->readable_path()});
    }

private:
    bool is_attached() const { return options_.pid != 0; }

    std::string name_of(pid_t pid) const {
        return is_attached() ? read_task_name(pid)
                             : std::string(base::file_name(options_.command[0]));
    }

    // Debug information can take a while to read, and a misspelt name need not touch the process.
    void search_before_attaching(pid_t pid) {
        check_is_readable(pid);
        const pid_t tid = live_thread(pid);
        bool may_come = false;
        for (const LoadedModule& loaded : find_loaded_modules(tid, read_maps(tid), catalog_)) {
            finder_.addresses_in(*loaded.module);
            may_come |= can_bring_in_code(*loaded.module);
        }
        if (!finder_.has_found() && !may_come) throw base::Error(finder_.explain_absence());
    }

    void trace(pid_t pid, HitCounter& counter) {
        Tracer tracer(finder_, catalog_, counter);
        if (is_attached()) {
            tracer.attach(pid);
            counter.log().flush();
            if (finder_.has_found()) {
                options_.say(fmt::format("waiting for {} (pid {}) to reach {}{}", name_of(pid), pid,
                                         request_.at, options_.duration ? "" : ", until Ctrl-C"),
                             false);
            }
        } else {
            tracer.seize(pid);
        }
        channel_.send({.kind = Kind::ready});
        for (profile::Time next_flush = flush_interval; !channel_.has_news();) {
            was_signalled_ = signals_.take_stop_request();
            tracer.serve();
            if (was_signalled_ || tracer.is_done()) return;
            if (clock_.now() >= next_flush && counter.has_begun()) {
                next_flush = clock_.now() + flush_interval;
                counter.log().flush();
                mention_absence();
            }
            if (!tracer.has_stops_waiting()) signals_.wait(flush_interval, channel_.descriptor());
        }
    }

    void mention_absence() {
        if (finder_.has_found() || std::exchange(has_mentioned_absence_, true)) return;
        options_.say(
            finder_.explain_absence() + "\nWaiting for a library or a program that has it.", true);
    }

    void tell_of_limit() const {
        const auto hits = static_cast<int64_t>(request_.hits);
        options_.say(
            fmt::format("the breakpoints were removed after {} hit{}, and the program runs "
                        "on. --hits sets that limit.",
                        base::format_count(hits), hits == 1 ? "" : "s"),
            true);
    }

    const Request& request_;
    const Options& options_;
    Signals& signals_;
    const Channel& channel_;
    const Clock clock_;
    ModuleCatalog catalog_;
    Describer describer_;
    Finder finder_;
    bool was_signalled_ = false;
    bool has_mentioned_absence_ = false;
};

Outcome watch_process(Request request, Signals& signals) {
    const pid_t pid = request.target.pid = process_of(request.target.pid);
    const TracerProcess tracer([&](const Channel& link) { Watch(request, signals, link).run(); });
    const Channel& channel = tracer.channel();
    channel.send({.kind = Kind::start, .pid = pid});
    tracer.answer();
    const Clock clock;
    const profile::Time end = request.target.duration.value_or(INT64_MAX);
    while (!channel.has_news() && !signals.take_stop_request() && clock.now() < end) {
        signals.wait(std::min(end - clock.now(), second), channel.descriptor());
    }
    channel.send({.kind = Kind::finish});
    const std::string path = tracer.answer().text;
    if (!is_running(pid)) request.target.say("the process has ended", false);
    return {.path = path};
}

Outcome watch_command(const Request& request, const Inheritance& inheritance, Signals& signals) {
    const Options& options = request.target;
    const Witness witness;
    const TracerProcess tracer([&](const Channel& link) { Watch(request, signals, link).run(); });
    const Channel& channel = tracer.channel();
    Launch launch(options.command, nullptr, [&] {
        inheritance.hand_over(signals, options.output);
        // Yama lets only ancestors trace, unless the process names another whose descendants may.
        prctl(PR_SET_PTRACER, getppid());
    });
    channel.send({.kind = Kind::start, .pid = launch.pid()});
    tracer.answer();
    const Clock clock;
    launch.start();
    Inheritance::let_go();

    Supervisor supervisor(options, launch, signals, witness, clock);
    while (supervisor.goes_on() && !channel.has_news())
        signals.wait(longest_sleep, channel.descriptor());
    channel.send({.kind = Kind::finish, .status = launch.status()});
    std::string path;
    try {
        path = tracer.answer().text;
    } catch (const base::Error& error) {
        if (!supervisor.goes_on()) {
            supervisor.end_program_if_due();
            throw;
        }
        supervisor.go_on_without_recording(error);
        return {base::status_recording_failed};
    }
    while (supervisor.goes_on()) signals.wait(longest_sleep);
    supervisor.end_program_if_due();
    supervisor.await_ended_program();
    return {supervisor.exit_status(), supervisor.was_ended_from_terminal(), path};
}

}  // namespace

Outcome watch(const Request& request) {
    check_proc();
    const Inheritance inheritance;
    Signals signals;
    return request.target.pid != 0 ? watch_process(request, signals)
                                   : watch_command(request, inheritance, signals);
}

}  // namespace sonde::capture::stacks
