#include "agent/requests.h"

#include <sonde.h>

#include "agent/allocation.h"
#include "agent/dynamic_symbols.h"
#include "agent/live_stack.h"
#include "agent/sampling.h"
#include "agent/start.h"
#include "agent/timer.h"

namespace sonde::agent {
namespace {

using wire::Request;

void (*next_exit)(int) = nullptr;
int (*next_daemon)(int, int) = nullptr;
constinit AddressRange exit_function{};
constinit AddressRange quick_exit_function{};

// The frames within `boundary`, and the agent's, hold stale pointers that would hide leaks. So the
// scan starts from the registers of its caller, or else of the wrapper's.
[[gnu::noinline]] void have_scanned(Thread& thread, Request::Kind kind, const CallFrame* call,
                                    AddressRange boundary) {
    constexpr int most_frames = 16;
    Request request{.kind = kind,
                    .thread_pointer = reinterpret_cast<uint64_t>(__builtin_thread_pointer())};
    unwind::Cursor cursor(own_registers());
    LiveMemory memory(Host(thread.ring, call->site().sp));
    for (int depth = 0; depth < most_frames; ++depth) {
        const bool leaves_boundary = boundary.contains(cursor.pc());
        if (cursor.step(row_at(cursor.pc(), thread.ring), memory) != unwind::Step::caller) break;
        if (!leaves_boundary && cursor.sp() != call->site().sp) continue;
        for (unsigned number = 0; number < request.registers.size(); ++number) {
            request.registers[number] = cursor.registers().get(number).value_or(0);
        }
        if (leaves_boundary || boundary.size == 0) break;
    }
    thread.ring.send_bytes(wire::Kind::request, &request, sizeof request);
    thread.ring.wait_until_read();
}

[[gnu::always_inline]] inline void report_exit(const CallFrame* call, AddressRange boundary) {
    stop_own_timer();
    // A vfork child would speak for its parent, and a fork that never allocated has nothing to say.
    if (wire::system_call(SYS_getpid) != image.pid) return;
    if (Thread* thread = enter(call)) {
        have_scanned(*thread, Request::Kind::exit, call, boundary);
        leave();
    }
}

void at_exit(void* /*unused*/) {
    report_exit(static_cast<const CallFrame*>(__builtin_frame_address(0)), exit_function);
}

void at_quick_exit(void* /*unused*/) {
    report_exit(static_cast<const CallFrame*>(__builtin_frame_address(0)), quick_exit_function);
}

void send_mark(Thread& thread, const char* name) {
    const Request request{Request::Kind::mark};
    const std::string_view text(name != nullptr ? name : "");
    thread.ring.send_bytes(
        wire::Kind::request, &request, sizeof request,
        {text.data(), text.size() < wire::longest_mark ? text.size() : wire::longest_mark});
    ring_doorbell(*thread.ring.control());  // The recorder dates it.
}

}  // namespace

void find_exits() {
    bind(next_exit, find_next("_exit"));
    bind(next_daemon, find_next("daemon"));
}

void offer_entry() {
    const unwind::Region note =
        note_of_module(reinterpret_cast<uint64_t>(_r_debug.r_map->l_ld), "Sonde", 1);
    if (note.size != sizeof(int32_t)) return;
    const uint64_t variable = note.address + unwind::ByteReader(note).read<int32_t>();
    if ((protection_at(variable) & PROT_WRITE) != 0)
        *reinterpret_cast<decltype(sonde_entry)**>(variable) = sonde_entry;
}

void watch_for_exit() {
    if (exit_function.size != 0) return;
    const Definition exit = find_in_glibc("exit");
    exit_function = {reinterpret_cast<uint64_t>(exit.address()), exit.symbol->st_size};
    int (*add_handler)(void (*)(void*), void*, void*) = nullptr;
    bind(add_handler, find_in_glibc("__cxa_atexit"));
    add_handler(at_exit, nullptr, nullptr);
    int (*add_quick_handler)(void (*)(void*), void*) = nullptr;
    bind(add_quick_handler, find_in_glibc("__cxa_at_quick_exit"));
    const Definition quick_exit = find_in_glibc("quick_exit");
    if (add_quick_handler == nullptr || !quick_exit) return;
    quick_exit_function = {reinterpret_cast<uint64_t>(quick_exit.address()),
                           quick_exit.symbol->st_size};
    add_quick_handler(at_quick_exit, nullptr);
}

#pragma GCC visibility push(default)
extern "C" {

// NOLINTNEXTLINE(bugprone-reserved-identifier)
[[gnu::noreturn]] void _exit(int status) {
    ensure_started();
    report_exit(static_cast<const CallFrame*>(__builtin_frame_address(0)), {});
    next_exit(status);
    __builtin_unreachable();
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
[[gnu::noreturn, gnu::alias("_exit")]] void _Exit(int status) noexcept;

// Its parent leaves through glibc's inner _exit.
int daemon(int keeps_directory, int keeps_streams) noexcept {
    ensure_started();
    const auto* call = static_cast<const CallFrame*>(__builtin_frame_address(0));
    if (Thread* thread = enter(call)) {
        have_scanned(*thread, Request::Kind::exit, call, {});
        leave();
    }
    return next_daemon(keeps_directory, keeps_streams);
}

int sonde_entry(int code, const void* pointer, size_t size) {
    const auto* call = static_cast<const CallFrame*>(__builtin_frame_address(0));
    if (code == SONDE_REQUEST_IS_RECORDING) return check_recorder() ? 1 : 0;
    const bool is_about_heap = code == SONDE_REQUEST_ALLOCATED || code == SONDE_REQUEST_FREEING ||
                               code == SONDE_REQUEST_SCAN_LEAKS;
    Thread* thread = is_about_heap && !session.settings.tracks_heap ? nullptr : enter(call);
    if (thread == nullptr) return 0;
    const uint64_t block = reinterpret_cast<uint64_t>(pointer) | wire::custom_block;
    if (code == SONDE_REQUEST_ALLOCATED && pointer != nullptr && choose(*thread, block, size)) {
        record_allocation(*thread, wire::Kind::allocate, block, size, call);
    } else if (code == SONDE_REQUEST_FREEING && pointer != nullptr && may_be_recorded(block)) {
        thread->ring.send(wire::Kind::free, block);
    } else if (code == SONDE_REQUEST_MARK) {
        send_mark(*thread, static_cast<const char*>(pointer));
    } else if (code == SONDE_REQUEST_SCAN_LEAKS) {
        have_scanned(*thread, Request::Kind::scan, call, {});
    } else if (code == SONDE_REQUEST_PAUSE || code == SONDE_REQUEST_RESUME) {
        const Request request{code == SONDE_REQUEST_PAUSE ? Request::Kind::pause
                                                          : Request::Kind::resume};
        thread->ring.send_bytes(wire::Kind::request, &request, sizeof request);
        thread->ring.wait_until_read();
    }
    leave();
    return 1;
}
}
#pragma GCC visibility pop

}  // namespace sonde::agent
