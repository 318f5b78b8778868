#include "translator/check/system_calls/system_call_checks.h"

#include <algorithm>
#include <cerrno>

#include "translator/check/system_calls/descriptors.h"
#include "translator/check/system_calls/system_call_table.h"

namespace sonde::translator {
namespace {

using Use = Parameter::Use;
using Written = Parameter::Written;

constexpr CallRule unknown_call{-1, "", {}, describe_unknown_outputs};

std::array<std::atomic<const CallRule*>, 512> rules_by_number;

const CallRule& search_for_rule(long number) {
    for (const auto& subject : {file_calls(), transfer_calls(), control_calls(), socket_calls(),
                                event_calls(), process_calls(), signal_and_time_calls(),
                                memory_and_ipc_calls(), administration_calls()}) {
        for (const CallRule& rule : subject) {
            if (rule.number == number) return rule;
        }
    }
    return unknown_call;
}

const CallRule& rule_for(const SystemCall& call) {
    const auto number = static_cast<uint32_t>(call.number);
    if (number >= rules_by_number.size()) return unknown_call;
    const CallRule* rule = rules_by_number[number].load(std::memory_order_relaxed);
    if (rule == nullptr) {
        rule = &search_for_rule(number);
        rules_by_number[number].store(rule, std::memory_order_relaxed);
    }
    return *rule;
}

uint64_t size_of(const Exchange& call, const CallRule& rule, Extent extent) {
    if (extent.counter < 0) return extent.unit;
    const bool is_wide = rule.parameters[extent.counter].bytes == 8;
    const uint64_t count =
        is_wide ? call[extent.counter] : std::max(call.integer(extent.counter), 0);
    return std::min(count, UINT64_MAX / extent.unit) * extent.unit;
}

uint64_t size_written(const Exchange& call, const Parameter& parameter, uint64_t size) {
    switch (parameter.written) {
        case Written::whole:
            return call.has_succeeded() ? size : 0;
        case Written::up_to_result:
            return call.result() > 0
                       ? std::min<uint64_t>(size, call.result() * parameter.extent.unit)
                       : 0;
        case Written::if_positive:
            return call.result() > 0 ? size : 0;
        case Written::if_interrupted:
            return call.result() == -EINTR ? size : 0;
    }
    return 0;
}

void describe_buffer(const Exchange& call, const CallRule& rule, size_t place) {
    const Parameter& parameter = rule.parameters[place];
    const uint64_t address = call[place];
    if (parameter.use < Use::text || (address == 0 && parameter.is_optional)) return;
    const uint64_t size = size_of(call, rule, parameter.extent);
    if (parameter.use == Use::text) call.reads_text(parameter.name, address);
    if (parameter.use == Use::copied) call.copies(parameter.name, address, size);
    if (parameter.use == Use::output) call.may_write(parameter.name, address, size);
    if (parameter.use == Use::input || parameter.use == Use::update) {
        call.reads(parameter.name, address, size);
    }
    if (parameter.use >= Use::output) call.wrote(address, size_written(call, parameter, size));
}

void describe(const Exchange& call, const CallRule& rule) {
    for (size_t place = 0; place < rule.parameters.size(); ++place) {
        const Parameter& parameter = rule.parameters[place];
        if (parameter.use != Use::none) call.uses(place, parameter.name, parameter.bytes);
    }
    for (size_t place = 0; place < rule.parameters.size(); ++place) {
        describe_buffer(call, rule, place);
    }
    if (rule.describe_rest != nullptr) rule.describe_rest(call);
}

}  // namespace

void describe_unknown_outputs(const Exchange& call) {
    if (!call.is_over() || call.result() == -ENOSYS) return;
    for (size_t place = 0; place < 6; ++place) call.wrote_somewhere(call[place]);
}

void check_system_call(Thread& thread, const SystemCall& call) {
    if (profiles_heap()) return;
    const CallRule& rule = rule_for(call);
    describe(Exchange(thread, call, rule.name), rule);
    if (checking.tracks_descriptors) note_closing(thread, call);
}

void note_system_call(Thread& thread, const SystemCall& call, long result) {
    if (profiles_heap()) return;
    const CallRule& rule = rule_for(call);
    if (tracks_definedness()) describe(Exchange(thread, call, result), rule);
    if (!checking.tracks_descriptors) return;
    note_descriptors(thread, call, result);
    for (size_t place = 0; result == -EBADF && place < rule.parameters.size(); ++place) {
        if (rule.parameters[place].use == Use::descriptor) {
            check_refused_descriptor(thread, call, static_cast<int>(call.arguments[place]));
        }
    }
}

}  // namespace sonde::translator
