#include "capture/doctor/diagnosis.h"

#include <cerrno>

#include "base/error.h"

namespace sonde::capture {
namespace {

using Verdict = Finding::Verdict;

Finding untried(const char* subject) {
    return {subject, Verdict::unknown, "cannot be tried without perf events"};
}

std::string sampling_instead(const Probes& probes) {
    if (probes.cpu_timers != 0 || !probes.agent_problem.empty()) {
        return fmt::format("Sonde cannot sample CPU time, as its timers {}.",
                           probes.cpu_timers != 0 ? "are refused too" : "need its library");
    }
    return "Sonde samples with per-thread CPU timers in its preloaded library, at the kernel's "
           "tick. That leaves out static programs, -e and kernel frames.";
}

Finding diagnose_sampling(const Probes& probes) {
    Finding finding = diagnose_perf_events(probes.perf_events, probes.settings);
    if (probes.perf_events != 0) {
        finding.instead =
            sampling_instead(probes) + " `sonde stat` gives times, faults and context switches.";
    }
    return finding;
}

Finding diagnose_kernel_samples(const Probes& probes) {
    const char* const subject = "kernel samples";
    if (probes.perf_events != 0) return untried(subject);
    const int paranoia = probes.settings.perf_event_paranoid.value_or(0);
    if (probes.kernel_samples != 0) {
        return {subject, Verdict::missing,
                paranoia > 1 ? fmt::format("kernel.perf_event_paranoid is {}", paranoia)
                             : fmt::format("a security module refuses them ({})",
                                           base::describe_errno(probes.kernel_samples)),
                "System time is one [kernel] frame, and hardware events count user code only.",
                paranoia > 1 ? "Run Sonde as root, or `sudo sysctl kernel.perf_event_paranoid=1`."
                             : "Run Sonde as root, or allow them in that module's policy."};
    }
    if (!probes.has_kernel_names) {
        return {subject, Verdict::limited, "/proc/kallsyms hides the kernel's addresses",
                "System time is charged to its callers, but the kernel's functions have no names.",
                "Run `sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`."};
    }
    return {subject, Verdict::ok, "system time is shown by kernel function"};
}

Finding diagnose_hardware_counters(const Probes& probes) {
    const char* const subject = "hardware counters";
    const int error = probes.hardware_counters;
    if (probes.perf_events != 0) return untried(subject);
    if (error == 0) return {subject, Verdict::ok, "-e takes cycles, cache-misses and the like"};
    Finding finding{subject, Verdict::missing, "the kernel has none for this processor",
                    "Sonde samples by the clock, and -e takes software events such as page-faults. "
                    "`sonde stat` gives no figure for the others.",
                    "Use a kernel that knows this processor."};
    if (error == EACCES || error == EPERM || error == EBUSY) {
        finding.detail = fmt::format("they cannot be opened ({})", base::describe_errno(error));
        finding.remedy = error == EBUSY ? "End the program that holds them." : "Run Sonde as root.";
    } else if (probes.settings.is_virtual || error == ENODATA) {
        finding.detail =
            error == ENODATA ? "they open, but do not count" : "this virtual machine has none";
        finding.remedy =
            "Turn on the hypervisor's virtual PMU (for QEMU, `-cpu host`), or use bare metal.";
    }
    return finding;
}

Finding diagnose_locked_memory(const Probes& probes) {
    const char* const subject = "locked memory";
    // Room for a CPU's largest rings: 4 MiB and 128 KiB, and a page more for each.
    const char* const remedy =
        "Run `sudo sysctl kernel.perf_event_mlock_kb=4232`, or raise `ulimit -l` (for Docker, "
        "`--ulimit memlock=-1`).";
    if (probes.perf_events != 0) return untried(subject);
    if (probes.ring_room == RingRoom::ample)
        return {subject, Verdict::ok, "each sample copies up to 65 kB of its stack"};
    if (probes.ring_room == RingRoom::little) {
        return {subject, Verdict::limited, "there is room for small buffers only",
                "Each sample copies 32 kB of its stack in place of 65 kB, so more deep stacks are "
                "cut.",
                remedy};
    }
    return {subject, Verdict::missing,
            "there is no room for perf events' buffers, which all of a user's profilers share",
            sampling_instead(probes), remedy};
}

Finding diagnose_ptrace(const Probes& probes) {
    const bool traces_children = probes.tracing_children == 0;
    if (traces_children && probes.tracing_others == 0)
        return {"ptrace", Verdict::ok, "-p, --wall and the leak scan work"};
    Finding finding{"ptrace", traces_children ? Verdict::limited : Verdict::missing};
    finding.instead = traces_children
                          ? "There is no -p for the heap, stacks or --wall. A program that Sonde "
                            "starts has them all, and the leak scan."
                          : "There is no -p for the heap or stacks, no --wall, and no leak scan.";
    const int scope = probes.settings.ptrace_scope.value_or(0);
    if (scope > (traces_children ? 0 : 1)) {
        finding.detail = fmt::format("kernel.yama.ptrace_scope is {}", scope);
        finding.remedy = scope < 3
                             ? "Run Sonde as root, or `sudo sysctl kernel.yama.ptrace_scope=0`."
                             : "Set kernel.yama.ptrace_scope=0 in /etc/sysctl.d, and reboot.";
    } else if (probes.settings.has_seccomp_filter) {
        finding.detail = "it is refused, probably by the seccomp filter";
        finding.remedy = "Start the container with `--cap-add SYS_PTRACE`.";
    } else {
        finding.detail = "a security module refuses it, or a debugger is tracing Sonde";
        finding.remedy = "Run Sonde as root. With SELinux, run `sudo setsebool deny_ptrace off`.";
    }
    return finding;
}

Finding diagnose_agent(const Probes& probes) {
    const char* const subject = "Sonde's library";
    if (probes.agent_problem.empty()) return {subject, Verdict::ok, "the heap can be recorded"};
    return {subject, Verdict::missing, probes.agent_problem,
            "The heap cannot be recorded, and there are no timers in place of perf events.",
            "Keep Sonde's bin and lib folders together, on a file system without noexec, and allow "
            "memfd_create."};
}

std::string how_to_get_symbols(const Probes& probes) {
    const auto is_like = [&](const char* name) {
        return probes.settings.distribution.find(name) != std::string::npos;
    };
    const bool lacks_library = probes.debuginfod == Debuginfod::lacks_library;
    if (is_like("debian")) {
        return lacks_library ? "Run `sudo apt install libdebuginfod1`."
                             : "Run `sudo apt install libc6-dbg`, or set DEBUGINFOD_URLS.";
    }
    if (is_like("fedora") || is_like("rhel")) {
        return lacks_library ? "Run `sudo dnf install elfutils-debuginfod-client`."
                             : "Run `sudo dnf debuginfo-install glibc`, or set DEBUGINFOD_URLS.";
    }
    return lacks_library ? "Install libdebuginfod, which is part of elfutils."
                         : "Install the C library's debug package, or set DEBUGINFOD_URLS.";
}

Finding diagnose_debug_symbols(const Probes& probes) {
    const char* const subject = "debug symbols";
    const bool lacks_library = probes.debuginfod == Debuginfod::lacks_library;
    if (probes.debuginfod == Debuginfod::ready)
        return {subject, Verdict::ok, "those that are missing are sought at DEBUGINFOD_URLS"};
    if (probes.has_libc_debug_info && !lacks_library)
        return {subject, Verdict::ok, "the C library's are installed"};
    return {subject, Verdict::limited,
            lacks_library ? "DEBUGINFOD_URLS is set, but libdebuginfod is not installed"
                          : "the C library's are not installed",
            "Stacks are whole, but system libraries without them have no lines, and names for "
            "exported functions only. Your own code needs only -g.",
            how_to_get_symbols(probes)};
}

}  // namespace

Finding diagnose_perf_events(int error, const MachineSettings& settings) {
    const char* const subject = "perf events";
    if (error == 0) return {subject, Verdict::ok, "any program can be sampled, static ones too"};
    Finding finding{subject, Verdict::missing};
    const int paranoia = settings.perf_event_paranoid.value_or(0);
    const std::string answer = base::describe_errno(error);
    const bool is_denied = error == EACCES || error == EPERM;
    // The setting answers EACCES. A filter comes before it, and mostly answers otherwise.
    if (error == EACCES && paranoia > 2) {
        finding.detail =
            fmt::format("kernel.perf_event_paranoid is {}, which forbids perf events", paranoia);
        finding.remedy = "Run Sonde as root, or `sudo sysctl kernel.perf_event_paranoid=2`.";
    } else if (settings.has_seccomp_filter && (is_denied || error == ENOSYS)) {
        finding.detail = "perf events are refused, probably by the seccomp filter";
        finding.remedy = "Start the container with `--cap-add PERFMON`.";
        if (paranoia > 2) finding.remedy += " Run `sudo sysctl kernel.perf_event_paranoid=2` too.";
    } else if (is_denied) {
        finding.detail = fmt::format("a security module refuses perf events ({})", answer);
        finding.remedy = "Run Sonde as root, or allow them in that module's policy.";
    } else {
        finding.detail = fmt::format("this kernel or sandbox has no perf events ({})", answer);
        finding.remedy = "Use a Linux kernel that was built with CONFIG_PERF_EVENTS.";
    }
    return finding;
}

std::vector<Finding> diagnose(const Probes& probes) {
    return {diagnose_sampling(probes),
            diagnose_kernel_samples(probes),
            diagnose_hardware_counters(probes),
            diagnose_locked_memory(probes),
            diagnose_ptrace(probes),
            diagnose_agent(probes),
            diagnose_debug_symbols(probes)};
}

}  // namespace sonde::capture
