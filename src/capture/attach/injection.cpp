// The process makes the memory files itself, and the recorder opens them through /proc. That works
// when it runs as another user or in a container, where it could open nothing of Sonde's.
#include "capture/attach/injection.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "capture/attach/target_libc.h"
#include "capture/heap/unseen_heaps.h"
#include "capture/process/held_threads.h"
#include "wire/executable.h"

namespace sonde::capture {
namespace {

using wire::Command;
using wire::Obstacle;

[[noreturn]] void fail_over(Obstacle obstacle) {
    const Explanation explanation = explain(obstacle);
    base::fail("{}. {}", explanation.cause, explanation.remedy);
}

// A descriptor of the process, which the recorder has open too.
class SharedFile {
public:
    SharedFile(BorrowedThread& thread, const char* name) : thread_(thread) {
        number_ = thread.system_call(SYS_memfd_create, thread.place_text(name),
                                     MFD_CLOEXEC | MFD_ALLOW_SEALING);
        if (number_ < 0)
            base::fail("it cannot make shared memory: {}",
                       base::describe_errno(static_cast<int>(-number_)));
    }

    long number() const { return number_; }

    base::Descriptor open_here() const {
        return base::Descriptor(open(
            proc_path(thread_.tid(), fmt::format("fd/{}", number_)).c_str(), O_RDWR | O_CLOEXEC));
    }

    void close_there() { thread_.system_call(SYS_close, number_); }

private:
    BorrowedThread& thread_;
    long number_;
};

std::optional<uint64_t> find_control(pid_t pid, ModuleCatalog& catalog) {
    const pid_t tid = live_thread(pid);
    for (const LoadedModule& module : find_loaded_modules(tid, read_maps(tid), catalog)) {
        if (!module.module->is_agent) continue;
        const auto control = find_function(module, "sonde_control");
        if (control) return control->start;
    }
    return std::nullopt;
}

void load_agent(BorrowedThread& thread, pid_t pid, const LibcPlaces& libc) {
    const std::string path = find_agent(AgentKind::light);
    std::error_code error;
    if (std::filesystem::equivalent(path, proc_path(thread.tid(), "root") + path, error) &&
        thread.system_call(SYS_access, thread.place_text(path), R_OK) == 0) {
        return thread.call(libc.open_library, {thread.place_text(path), RTLD_NOW});
    }
    SharedFile copy(thread, "sonde-agent");
    if (base::write_all(copy.open_here().get(), base::read_file(path).value_or(""))) {
        // The loader remembers the name, so it is one that the program would not use itself.
        const auto name =
            fmt::format("/proc/{}/fd/./{}", read_inner_id(pid, thread.tid()), copy.number());
        thread.call(libc.open_library, {thread.place_text(name), RTLD_NOW});
    }
    copy.close_there();
}

void hook_pages(BorrowedThread& thread, pid_t pid, const TargetLibc& libc, uint64_t control) {
    const HeldThreads others(pid, thread.tid(), [&](const ThreadState& other) {
        return libc.is_in_page_hook(other.registers.pc());
    });
    thread.call(control, {static_cast<uint64_t>(Command::hook_pages)});
}

void check_process(pid_t pid) {
    const Obstacle obstacle = wire::inspect_executable(AT_FDCWD, proc_path(pid, "exe").c_str());
    if (obstacle != Obstacle::none && obstacle != Obstacle::privileged) fail_over(obstacle);
    const std::string status = read_status(pid);
    if (field_text(status, "x86_Thread_features").find("shstk") != std::string_view::npos) {
        base::fail(
            "it has a shadow stack, which forbids the calls that Sonde needs. Start it under "
            "Sonde.");
    }
    // Reading memory takes the same right as tracing, and disturbs nothing.
    const bool is_refused = !read_value<char>(pid, 0) && errno == EPERM;
    if (is_refused || field_number(status, "TracerPid").value_or(0) != 0) {
        const Refusal refusal = explain_refusal(pid);
        base::fail("{}. {}", refusal.cause, refusal.remedy);
    }
}

}  // namespace

std::unique_ptr<Session> inject_agent(pid_t pid, const wire::Settings& settings,
                                      ModuleCatalog& catalog) {
    check_process(live_thread(pid));
    const TargetLibc libc(pid, catalog, settings.tracks_pages);
    // First, so that the agent learns of Sonde's death from the moment that it joins.
    auto session = std::make_unique<Session>(settings);
    as_tracer([&] {
        BorrowedThread thread(libc.stop_at_safe_point(), libc.places());
        if (!find_control(pid, catalog)) load_agent(thread, pid, libc.places());
        const auto control = find_control(pid, catalog);
        if (!control) base::fail("it could not load Sonde's library. Start it under Sonde.");

        SharedFile file(thread, session_name);
        try {
            session->open(file.open_here());
        } catch (const base::Error&) {
            file.close_there();
            throw;
        }
        thread.call(*control,
                    {static_cast<uint64_t>(Command::attach), static_cast<uint64_t>(file.number())});
        file.close_there();
        const Obstacle obstacle = session->control().attach_result;
        if (obstacle == Obstacle::unknown) {
            base::fail(
                "another Sonde is recording it, or another version of Sonde has. Wait for that to "
                "end, or restart the program.");
        }
        if (obstacle != Obstacle::none) fail_over(obstacle);
        if (settings.tracks_pages) hook_pages(thread, pid, libc, *control);
        // Those that start from now on get their timers from the wrapper of pthread_create.
        const std::vector<pid_t> threads =
            settings.uses_timers ? read_threads(pid) : std::vector<pid_t>();
        thread.call(*control, {static_cast<uint64_t>(Command::begin)});
        for (const pid_t tid : threads) {
            thread.call(*control, {static_cast<uint64_t>(Command::start_timer),
                                   static_cast<uint64_t>(read_inner_id(pid, tid))});
        }
    });
    return session;
}

void withdraw_agent(pid_t pid, ModuleCatalog& catalog) {
    try {
        const auto control = find_control(pid, catalog);
        if (!control) return;
        const TargetLibc libc(pid, catalog);
        as_tracer([&] {
            BorrowedThread thread(libc.stop_at_safe_point(), libc.places());
            thread.call(*control, {static_cast<uint64_t>(Command::detach)});
        });
    } catch (const base::Error&) {
        return;  // It has ended, or cannot be stopped. Either way it is unharmed.
    }
}

}  // namespace sonde::capture
