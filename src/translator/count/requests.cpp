#include "translator/count/requests.h"

#include <sonde.h>

#include "translator/core/call_stack.h"
#include "translator/core/session.h"
#include "translator/count/state.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

using Kind = wire::RequestMessage::Kind;

// A tool's requests start with its two letters.
constexpr uint64_t callgrind = uint64_t{'C'} << 24 | uint64_t{'T'} << 16;
constexpr uint64_t cachegrind = uint64_t{'C'} << 24 | uint64_t{'G'} << 16;
constexpr uint64_t callgrind_dump = callgrind;
constexpr uint64_t callgrind_zero = callgrind + 1;
constexpr uint64_t callgrind_toggle = callgrind + 2;
constexpr uint64_t callgrind_dump_at = callgrind + 3;
constexpr uint64_t callgrind_start = callgrind + 4;
constexpr uint64_t callgrind_stop = callgrind + 5;
constexpr uint64_t cachegrind_start = cachegrind;
constexpr uint64_t cachegrind_stop = cachegrind + 1;

bool is_stopped;

// Continuations lead to the variant that was running when their call was made.
void set_stopped(Thread& thread, bool stops) {
    const Locked locked(translator_lock);
    if (is_stopped == stops) return;
    is_stopped = stops;
    forget_continuations(thread);
    if (first_thread()->next != nullptr) undo_all_links();
}

void toggle(Thread& thread) {
    counting_of(thread).is_toggled ^= true;
    forget_continuations(thread);
}

void tell_recorder(Thread& thread, Kind kind, uint64_t name_address = 0) {
    std::array<char, 257> name{};
    if (name_address != 0) read_program_text(name_address, name);
    send(wire::MessageKind::request,
         {bytes_of(wire::RequestMessage{kind, thread.area_index}), bytes_of_text(name.data())});
}

void serve_valgrind_header(Thread& thread, const Request& request) {
    switch (request.code) {
        case callgrind_dump:
            return tell_recorder(thread, Kind::dump);
        case callgrind_dump_at:
            return tell_recorder(thread, Kind::dump, request.arguments[0]);
        case callgrind_zero:
            return tell_recorder(thread, Kind::zero);
        case callgrind_toggle:
            return toggle(thread);
        case callgrind_start:
        case cachegrind_start:
            return set_stopped(thread, false);
        case callgrind_stop:
        case cachegrind_stop:
            return set_stopped(thread, true);
        default:
            return;
    }
}

void serve_sonde_header(Thread& thread, Request& request) {
    switch (request.code) {
        case SONDE_REQUEST_IS_RECORDING:
            request.result = is_recorded() ? 1 : 0;
            return;
        case SONDE_REQUEST_MARK:
            return tell_recorder(thread, Kind::mark, request.arguments[0]);
        case SONDE_REQUEST_COUNT_DUMP:
            return tell_recorder(thread, Kind::dump, request.arguments[0]);
        case SONDE_REQUEST_COUNT_ZERO:
            return tell_recorder(thread, Kind::zero);
        case SONDE_REQUEST_COUNT_TOGGLE:
            return toggle(thread);
        case SONDE_REQUEST_RESUME:
        case SONDE_REQUEST_COUNT_START:
            return set_stopped(thread, false);
        case SONDE_REQUEST_PAUSE:
        case SONDE_REQUEST_COUNT_STOP:
            return set_stopped(thread, true);
        default:
            return;
    }
}

}  // namespace

void start_requests() { is_stopped = settings.starts_stopped; }

void serve_counting_request(Thread& thread, Request& request) {
    if (request.source == Request::Source::valgrind_header) {
        serve_valgrind_header(thread, request);
    } else {
        serve_sonde_header(thread, request);
    }
}

bool is_switched_on(Thread& thread) {
    return !is_stopped && counting_of(thread).is_toggled == settings.starts_toggled_off;
}

}  // namespace sonde::translator
