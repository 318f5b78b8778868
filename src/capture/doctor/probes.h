// Finds out what this machine allows by trying it. Each attempt is made in a child of its own,
// since a seccomp filter may kill whoever makes a forbidden call. Nothing is changed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace sonde::capture {

// These only explain a refusal. None is taken to predict one.
struct MachineSettings {
    std::optional<int> perf_event_paranoid;
    std::optional<int> ptrace_scope;  // Yama's.
    bool has_seccomp_filter = false;
    bool is_virtual = false;
    std::string distribution;  // os-release's ID and ID_LIKE.
};

MachineSettings read_machine_settings();

enum class RingRoom : uint8_t { ample, little, none };
enum class Debuginfod : uint8_t { unset, ready, lacks_library };

// Each number is 0 for success, or an errno value.
struct Probes {
    MachineSettings settings;
    int perf_events = 0;
    int cpu_timers = 0;
    int kernel_samples = 0;
    bool has_kernel_names = true;
    int hardware_counters = 0;
    RingRoom ring_room = RingRoom::ample;
    int tracing_children = 0;
    int tracing_others = 0;
    std::string agent_problem;  // A clause, or empty.
    bool has_libc_debug_info = true;
    Debuginfod debuginfod = Debuginfod::unset;
};

// No other thread may be running.
Probes probe_machine();
int probe_perf_events();

}  // namespace sonde::capture
