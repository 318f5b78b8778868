#include "agent/start.h"

#include <unistd.h>

#include "agent/allocator.h"
#include "agent/dynamic_symbols.h"
#include "agent/launch.h"
#include "agent/modules.h"
#include "agent/thread.h"
#include "wire/system_call.h"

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

bool executable_defines_malloc() {
    for (const link_map* module = own_module()->l_prev; module != nullptr;
         module = module->l_prev) {
        if (find_in(module, "malloc")) return true;
    }
    return false;
}

void start(char** arguments, char** environment) {
    has_started = true;
    find_allocator();
    find_launchers();
    if (arguments[0] != nullptr) program_name = arguments[0];
    const char* session_path = wire::find_variable(environment, wire::session_prefix);
    if (session_path == nullptr) return;
    wire::restore_environment(environment, own_module()->l_name);
    connect(session_path);
    if (session.control == nullptr) return;

    // A sanitizer's reports would show the agent's frames, and its allocator is not the program's.
    if (find_first("__sanitizer_get_allocated_size"))
        return give_up_heap(wire::Obstacle::sanitizer);
    start_modules();
    start_threads();
    start_stack_bounds();
    redirect_allocator();
    session.has_own_malloc = executable_defines_malloc();
    session.tracks_heap = true;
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

void give_up_heap(wire::Obstacle obstacle) {
    session.tracks_heap = false;
    send_notice(wire::Notice::Kind::running, obstacle, wire::system_call(SYS_getpid), program_name);
}

}  // namespace sonde::agent
