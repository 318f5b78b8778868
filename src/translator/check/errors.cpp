#include "translator/check/errors.h"

#include "translator/check/requests/custom_blocks.h"
#include "translator/check/shadow/shadow.h"
#include "translator/check/stacks.h"
#include "translator/check/whereabouts.h"
#include "translator/core/session.h"
#include "translator/kernel/signals.h"

namespace sonde::translator {

Lock errors_lock;

namespace {

using wire::Fault;

Map<uint32_t> numbers;  // Plus 1.

bool is_told_apart_by_size(Fault fault) {
    return fault == Fault::invalid_read || fault == Fault::invalid_write ||
           fault == Fault::undefined_value;
}

uint64_t key_of(const Finding& finding, wire::StackNumber stack) {
    uint64_t detail = is_told_apart_by_size(finding.fault) ? finding.size : 0;
    for (const char letter : finding.text) detail = (detail + letter) * golden_ratio >> 7;
    return (uint64_t{stack} << 32 | static_cast<uint64_t>(finding.fault) << 24 |
            (detail & 0xff'ffff)) +
           1;
}

// Returns the error's number if it is new.
std::optional<uint32_t> count(const Finding& finding, wire::StackNumber stack) {
    const uint64_t key = key_of(finding, stack);
    const Locked locked(errors_lock);
    if (const uint32_t known = numbers.get(key)) {
        ++image_checks().counts[known - 1];
        return std::nullopt;
    }
    if (numbers.size() == wire::most_errors) {
        ++image_checks().unlisted_errors;
        return std::nullopt;
    }
    const auto number = static_cast<uint32_t>(numbers.size());
    numbers.at(key) = number + 1;
    image_checks().counts[number] = 1;
    return number;
}

}  // namespace

void report(Thread& thread, const Finding& finding) {
    ThreadChecking& state = checking_of(thread);
    if (state.muted != 0 || profiles_heap()) return;
    const bool is_access =
        finding.fault == Fault::invalid_read || finding.fault == Fault::invalid_write;
    if (is_access && is_muted_address(finding.address)) return;
    const wire::StackNumber stack = current_stack(thread);
    const std::optional<uint32_t> number = count(finding, stack);
    if (!number) return;
    const wire::ErrorMessage message{*number,
                                     thread.area_index,
                                     finding.fault,
                                     stack,
                                     finding.address,
                                     finding.size,
                                     finding.other,
                                     finding.whereabouts != nullptr
                                         ? *finding.whereabouts
                                         : find_whereabouts(thread, finding.address),
                                     finding.origin};
    thread.area().answer = {};
    send(wire::MessageKind::error, {bytes_of(message), bytes_of_text(finding.text)});
    if (thread.area().answer[0] != static_cast<uint64_t>(wire::Verdict::stop)) return;
    thread.pc -= state.pc_lead;
    stop_natively(thread);
}

bool check_range(Thread& thread, Fault fault, uint64_t start, uint64_t size, uint32_t unit) {
    const uint64_t bad = first_unaddressable(thread, start, size);
    if (bad == start + size) return true;
    if (is_reserved(bad) && thread.is_standing_in) refuse_access(thread, bad);
    report(thread, {fault, bad - (bad - start) % unit, unit});
    return false;
}

bool check_defined(Thread& thread, uint64_t start, uint64_t size) {
    const uint64_t undefined = first_undefined(thread, start, size);
    if (undefined == start + size) return true;
    report(thread, {.fault = Fault::undefined_condition, .origin = origin_at(undefined)});
    return false;
}

wire::Origin origin_of(Thread& thread, Reg reg) {
    return origin_of(shadow_of(thread).origins[number_of(reg)]);
}

void forget_errors() { numbers.clear(); }

}  // namespace sonde::translator
