#include "agent/start.h"

#include <unistd.h>

#include "agent/allocator.h"
#include "agent/crashes.h"
#include "agent/launch.h"
#include "agent/memory.h"
#include "agent/modules.h"
#include "agent/new_threads.h"
#include "agent/pages.h"
#include "agent/redirection.h"
#include "agent/requests.h"
#include "agent/signal_stacks.h"
#include "agent/thread.h"
#include "agent/timer.h"

extern "C" void* __libc_stack_end;  // NOLINT(bugprone-reserved-identifier)

namespace sonde::agent {
namespace {

bool has_started = false;
const char* program_name = "";

// libc sets `environ` in its own constructor. Before that, read what the kernel left on the stack:
// the argument count, the arguments, a null, the environment.
char** initial_arguments() { return static_cast<char**>(__libc_stack_end) + 1; }

char** current_environment() {
    if (environ != nullptr) return environ;
    return initial_arguments() + *static_cast<long*>(__libc_stack_end) + 1;
}

void start(char** arguments, char** environment) {
    has_started = true;
    find_allocator();
    find_launchers();
    find_exits();
    find_signal_functions();
    const char* session_path = wire::find_variable(environment, wire::session_prefix);
    if (session_path == nullptr) return;
    if (arguments[0] != nullptr) program_name = arguments[0];
    wire::restore_environment(environment, own_module()->l_name);
    if (!connect(session_path)) return;
    if (const wire::Obstacle obstacle = prepare_session(); obstacle != wire::Obstacle::none) {
        return give_up_heap(obstacle);
    }
    start_stack_bounds();
    if (session.settings.tracks_heap) {
        redirect_allocator();
    } else {
        watch_loader_frees();
    }
    watch_for_exit();
    watch_for_crashes();
    watch_new_threads();
    install_sample_handler();
    if (session.settings.tracks_pages) hook_pages();
    session.is_active = true;
    start_own_timer();
}

[[gnu::constructor]] void construct(int /*count*/, char** arguments, char** environment) {
    if (!has_started) start(arguments, environ != nullptr ? environ : environment);
    // Announces the image, so that a program which never allocates is known to have been seen.
    if (enter(static_cast<const CallFrame*>(__builtin_frame_address(0))) != nullptr) leave();
}

}  // namespace

void ensure_started() {
    if (!has_started) start(initial_arguments(), current_environment());
}

wire::Obstacle prepare_session() {
    // A sanitizer's reports would show the agent's frames, and its allocator is not the program's.
    if (find_first("__sanitizer_get_allocated_size")) return wire::Obstacle::sanitizer;
    start_modules();
    start_threads();
    offer_entry();
    session.has_own_malloc = executable_defines_malloc();
    return wire::Obstacle::none;
}

void give_up_heap(wire::Obstacle obstacle) {
    session.is_active = false;
    send_notice(wire::Notice::Kind::running, obstacle, wire::system_call(SYS_getpid), program_name);
}

extern "C" [[gnu::visibility("default")]] int mlockall(int flags) noexcept {
    const long result = wire::system_call(SYS_mlockall, flags);
    if (result != 0) {
        errno = static_cast<int>(-result);
        return -1;
    }
    if (session.control == nullptr) return 0;
    keep_own_unlocked();
    unlock_threads();
    unlock_signal_stacks();
    wire::system_call(SYS_munlock, session.control, wire::control_bytes);
    const AddressRange own = module_range(reinterpret_cast<uint64_t>(&session));
    wire::system_call(SYS_munlock, own.start, own.size);
    return 0;
}

}  // namespace sonde::agent
