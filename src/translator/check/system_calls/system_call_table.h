// The form of the table of x86-64 system calls, whose rows are in a file for each subject.
// Names are those in Memcheck's reports, which users' suppressions hold.
#pragma once

#include <sys/syscall.h>

#include <span>

#include "translator/check/system_calls/system_call_exchange.h"

namespace sonde::translator {

// Of a buffer: a number of bytes, or that many for each that another argument counts.
struct Extent {
    constexpr Extent(uint32_t bytes = 0, int8_t place = -1) : unit(bytes), counter(place) {}
    uint32_t unit;
    int8_t counter;
};

struct Parameter {
    enum class Use : uint8_t { none, value, descriptor, text, input, copied, output, update };
    enum class Written : uint8_t { whole, up_to_result, if_positive, if_interrupted };

    constexpr Parameter or_null() const {
        Parameter other = *this;
        other.is_optional = true;
        return other;
    }

    const char* name = nullptr;
    Use use = Use::none;
    uint8_t bytes = 8;  // Of the register, that the kernel looks at.
    Extent extent = {};
    Written written = Written::whole;
    bool is_optional = false;
};

struct CallRule {
    long number;
    const char* name;
    std::array<Parameter, 6> parameters;
    void (*describe_rest)(const Exchange& call) = nullptr;  // What the parameters cannot say.
};

std::span<const CallRule> file_calls();
std::span<const CallRule> transfer_calls();
std::span<const CallRule> control_calls();
std::span<const CallRule> socket_calls();
std::span<const CallRule> event_calls();
std::span<const CallRule> process_calls();
std::span<const CallRule> signal_and_time_calls();
std::span<const CallRule> memory_and_ipc_calls();
std::span<const CallRule> administration_calls();

// For a call whose outputs are not described.
void describe_unknown_outputs(const Exchange& call);

// An array of iovec, and the bytes that the kernel takes from it or, up to `filled`, puts into it.
void reads_vector(const Exchange& call, Label array, const char* item, uint64_t address,
                  uint64_t count);
void fills_vector(const Exchange& call, Label array, const char* item, uint64_t address,
                  uint64_t count, uint64_t filled);

// A struct sigevent.
void reads_notification(const Exchange& call, uint64_t address);

// The words in which rows are written.
namespace rows {

using Use = Parameter::Use;
using Written = Parameter::Written;

inline constexpr uint32_t time_bytes = 16;  // A timespec or a timeval.
inline constexpr uint32_t signal_set_bytes = 8;
inline constexpr uint32_t signal_info_bytes = 128;
inline constexpr uint32_t usage_bytes = 144;

constexpr Extent by(int8_t place, uint32_t unit = 1) { return {unit, place}; }

inline constexpr Parameter unused{};
constexpr Parameter i32(const char* name) { return {name, Use::value, 4}; }
constexpr Parameter i64(const char* name) { return {name, Use::value}; }
constexpr Parameter file_mode(const char* name) { return {name, Use::value, 2}; }
constexpr Parameter fd(const char* name = "fd") { return {name, Use::descriptor, 4}; }
constexpr Parameter text(const char* name) { return {name, Use::text}; }
constexpr Parameter in(const char* name, Extent extent) { return {name, Use::input, 8, extent}; }
// An input that has padding or unused fields.
constexpr Parameter padded(const char* name, Extent extent) {
    return {name, Use::copied, 8, extent};
}
constexpr Parameter out(const char* name, Extent extent, Written written = Written::whole) {
    return {name, Use::output, 8, extent, written};
}
// An output whose units the result counts.
constexpr Parameter filled(const char* name, Extent extent) {
    return out(name, extent, Written::up_to_result);
}
constexpr Parameter in_out(const char* name, Extent extent) {
    return {name, Use::update, 8, extent};
}

}  // namespace rows
}  // namespace sonde::translator
