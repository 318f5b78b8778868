#include "translator/check/requests/client_requests.h"

#include <sonde.h>

#include <algorithm>

#include "translator/check/errors.h"
#include "translator/check/requests/client_printf.h"
#include "translator/check/requests/custom_allocators.h"
#include "translator/check/requests/custom_ranges.h"
#include "translator/check/scan.h"
#include "translator/check/shadow/program_stacks.h"
#include "translator/check/shadow/shadow.h"
#include "translator/check/stacks.h"
#include "translator/core/regions.h"
#include "translator/core/session.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

using Service = wire::ServiceMessage::Kind;

// The numbers are those of valgrind.h and memcheck.h. A tool's start with its two letters.
enum class Asked : uint64_t {
    // clang-format off
    is_running = 0x1001, discard_translations,
    first_native_call = 0x1101, last_native_call = 0x1104,
    count_errors = 0x1201, monitor_command, change_option,
    malloclike_block = 0x1301, freelike_block, create_pool, destroy_pool, pool_alloc, pool_free,
    pool_trim, move_pool, pool_change, pool_exists, resize_block,
    print = 0x1403, print_with_stack,
    register_stack = 0x1501, deregister_stack, change_stack,
    find_source_line = 0x1701,
    change_muting = 0x1801,
    make_noaccess = uint64_t{'M'} << 24 | uint64_t{'C'} << 16, make_undefined, make_defined,
    discard_block, check_addressable, check_defined, check_leaks, count_leaked_bytes, get_bits,
    set_bits, create_block, make_defined_if_addressable, count_leaked_blocks, unmute_range,
    mute_range,
    // clang-format on
};

// The answer to the last scan that the program asked for.
std::array<std::atomic<uint64_t>, 8> leak_counts;

uint64_t ask_recorder(Thread& thread, Service kind, std::string_view text = {},
                      wire::StackNumber stack = 0) {
    thread.area().answer = {};
    send(wire::MessageKind::service,
         {bytes_of(wire::ServiceMessage{kind, thread.area_index, stack}), bytes_of_text(text)});
    return thread.area().answer[0];
}

[[gnu::noinline]] uint64_t print(Thread& thread, const Request& request, bool has_stack) {
    Text text;
    add_formatted(text, request.arguments[0], request.arguments[1]);
    ask_recorder(thread, Service::print, text.view(), has_stack ? current_stack(thread) : 0);
    return text.view().size();
}

// Says once that the request has no effect.
[[gnu::noinline]] void decline(Thread& thread, Asked asked, std::string_view what) {
    static std::atomic<uint32_t> declined;
    const uint32_t bit = 1U << static_cast<uint64_t>(asked) % 32;
    if ((declined.fetch_or(bit) & bit) != 0) return;
    ask_recorder(thread, Service::print, Text("Sonde ignores ", what, "\n").view(),
                 current_stack(thread));
}

void check_leaks(Thread& thread, bool is_summary, uint64_t delta) {
    if (profiles_heap()) return;
    scan_for_leaks(thread, {.cause = wire::ScanMessage::Cause::request,
                            .is_summary = is_summary,
                            .delta = static_cast<uint8_t>(delta <= 3 ? delta : 0)});
    for (size_t i = 0; i < leak_counts.size(); ++i) leak_counts[i] = thread.area().answer[i];
}

void give_leak_counts(const Request& request, size_t first) {
    for (size_t i = 0; i < 4; ++i) {
        const uint64_t target = request.arguments[i];
        if (write_program(target, leak_counts[first + i].load())) reset_values(target, 8);
    }
}

// Of the monitor's commands, only `leak_check` is known. It shows growth unless told otherwise.
uint64_t run_monitor_command(Thread& thread, uint64_t address) {
    std::array<char, 256> letters{};
    read_program_text(address, letters);
    const std::string_view command = letters.data();
    if (!command.starts_with("leak_check") || profiles_heap()) {
        decline(thread, Asked::monitor_command, "this VALGRIND_MONITOR_COMMAND");
        return 1;
    }
    const auto has = [&](std::string_view word) { return command.find(word) != command.npos; };
    check_leaks(thread, has(" summary"),
                has(" any")       ? 0
                : has(" changed") ? 2
                : has(" new")     ? 3
                                  : 1);
    return 0;
}

// Gives the first bad address, or 0.
uint64_t check_range(Thread& thread, uint64_t start, uint64_t size, bool must_be_defined) {
    const uint64_t end = start + count_touchable(thread, start, size);
    const uint64_t undefined =
        must_be_defined && tracks_definedness() ? first_undefined(thread, start, end - start) : end;
    if (undefined != end) {
        report(thread, {.fault = wire::Fault::undefined_checked,
                        .address = undefined,
                        .origin = origin_at(undefined)});
    }
    if (end - start != size) report(thread, {wire::Fault::unaddressable_checked, end});
    return undefined - start != size ? undefined : 0;
}

uint64_t exchange_bits(Thread& thread, const Request& request, bool is_setting) {
    constexpr uint64_t done = 1;
    constexpr uint64_t not_addressable = 3;
    const auto [start, bits, size, fourth, fifth] = request.arguments;
    if (count_touchable(thread, start, size) != size ||
        count_touchable(thread, bits, size) != size) {
        return not_addressable;
    }
    for (uint64_t i = 0; i < size; ++i) {
        uint8_t byte = tracks_definedness() ? undefined_bits(start + i) : 0;
        if (!(is_setting ? read_program(bits + i, byte) : write_program(bits + i, byte))) {
            return not_addressable;
        }
        if (is_setting && tracks_definedness()) set_undefined_bits(start + i, byte);
    }
    if (!is_setting) reset_values(bits, size);
    return done;
}

void change_muting(Thread& thread, int64_t step) {
    uint32_t& muted = checking_of(thread).muted;
    if (step == 1) ++muted;
    if (step == -1 && muted > 0) --muted;
}

// Code in writable memory needs no telling: its translations compare it each time.
void discard_translations(uint64_t start, uint64_t size) {
    const Locked locked(translator_lock);
    if (size != 0) note_lost_contents(start, start + std::min(size, ~start));
}

// The request names a stack's lowest and highest byte, in either order.
wire::AddressRange stack_between(uint64_t a, uint64_t b) {
    return {std::min(a, b), std::max(a, b) + 1};
}

// What a heap profile ignores, as Massif does. Most give what the program has without a tool.
uint64_t serve_memcheck(Thread& thread, const Request& request) {
    constexpr uint64_t frees_inner_blocks = 1;
    constexpr uint64_t no_handle = UINT64_MAX;
    const auto [a, b, c, d, e] = request.arguments;
    const auto asked = static_cast<Asked>(request.code);
    switch (asked) {
        case Asked::make_noaccess:
            forbid(a, b);
            return no_handle;
        case Asked::make_undefined:
            allow_undefined(
                a, b,
                {wire::Origin::Kind::request, checking.tracks_origins ? current_stack(thread) : 0});
            return no_handle;
        case Asked::make_defined:
            allow_defined(a, b);
            return no_handle;
        case Asked::make_defined_if_addressable:  // The values of other bytes mean nothing.
            reset_values(a, b);
            return no_handle;
        case Asked::check_addressable:
        case Asked::check_defined:
            return check_range(thread, a, b, asked == Asked::check_defined);
        case Asked::get_bits:
        case Asked::set_bits:
            return exchange_bits(thread, request, asked == Asked::set_bits);
        case Asked::create_block:
            return a != 0 && b != 0 ? name_range(thread, a, b, c) : no_handle;
        case Asked::discard_block:
            return discard_named_range(b) ? 0 : 1;
        case Asked::mute_range:
        case Asked::unmute_range:
            return set_range_muted(a, b, asked == Asked::mute_range) ? 1 : 0;
        case Asked::pool_exists:
            return has_pool(a) ? 1 : 0;
        case Asked::check_leaks:
            check_leaks(thread, a == 1, b);
            break;
        case Asked::count_leaked_bytes:
        case Asked::count_leaked_blocks:
            give_leak_counts(request, asked == Asked::count_leaked_bytes ? 0 : 4);
            break;
        case Asked::create_pool:
            create_pool(thread, a, {b, c != 0, (d & frees_inner_blocks) != 0});
            break;
        case Asked::destroy_pool:
            destroy_pool(thread, a);
            break;
        case Asked::pool_alloc:
            add_to_pool(thread, a, b, c);
            break;
        case Asked::pool_free:
            free_from_pool(thread, a, b);
            break;
        case Asked::pool_trim:
            trim_pool(thread, a, b, c);
            break;
        case Asked::move_pool:
            move_pool(thread, a, b);
            break;
        case Asked::pool_change:
            change_in_pool(thread, a, b, c, d);
            break;
        default:
            break;
    }
    return request.result;
}

uint64_t serve_valgrind_header(Thread& thread, const Request& request) {
    const auto [a, b, c, d, e] = request.arguments;
    const auto asked = static_cast<Asked>(request.code);
    if (asked >= Asked::first_native_call && asked <= Asked::last_native_call) {
        decline(thread, Asked::first_native_call, "VALGRIND_NON_SIMD_CALL, and does not call");
    }
    switch (asked) {
        case Asked::is_running:
            return 1;
        case Asked::count_errors:
            return ask_recorder(thread, Service::count_errors);
        case Asked::print:
        case Asked::print_with_stack:
            return print(thread, request, asked == Asked::print_with_stack);
        case Asked::monitor_command:
            return run_monitor_command(thread, a);
        case Asked::register_stack:
            return register_stack(stack_between(a, b));
        case Asked::deregister_stack:
            deregister_stack(a);
            break;
        case Asked::change_stack:
            change_stack(a, stack_between(b, c));
            break;
        case Asked::malloclike_block:
            add_custom_block(thread, a, b, c, d != 0);
            break;
        case Asked::resize_block:
            resize_custom_block(thread, a, b, c, d);
            break;
        case Asked::freelike_block:
            free_custom_block(thread, a, b);
            break;
        case Asked::change_muting:
            change_muting(thread, static_cast<int64_t>(a));
            break;
        case Asked::discard_translations:
            discard_translations(a, b);
            break;
        case Asked::change_option:
            decline(thread, asked, "VALGRIND_CLO_CHANGE");
            break;
        case Asked::find_source_line:  // An empty text means that none is known.
            if (write_program(b, '\0')) reset_values(b, 1);
            break;
        default:
            return profiles_heap() ? request.result : serve_memcheck(thread, request);
    }
    return request.result;
}

void mark(Thread& thread, uint64_t address) {
    std::array<char, 257> name{};
    read_program_text(address, name);
    ask_recorder(thread, Service::mark, name.data());
}

void serve_sonde_header(Thread& thread, Request& request) {
    switch (request.code) {
        case SONDE_REQUEST_IS_RECORDING:
            request.result = is_recorded() ? 1 : 0;
            return;
        case SONDE_REQUEST_ALLOCATED:
            return add_announced_block(thread, request.arguments[0], request.arguments[1]);
        case SONDE_REQUEST_FREEING:
            return free_announced_block(thread, request.arguments[0]);
        case SONDE_REQUEST_MARK:
            return mark(thread, request.arguments[0]);
        case SONDE_REQUEST_SCAN_LEAKS:
            return check_leaks(thread, false, 0);
        default:
            return;
    }
}

}  // namespace

void serve_checking_request(Thread& thread, Request& request) {
    if (request.source == Request::Source::valgrind_header) {
        request.result = serve_valgrind_header(thread, request);
    } else {
        serve_sonde_header(thread, request);
    }
}

}  // namespace sonde::translator
