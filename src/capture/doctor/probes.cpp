#include "capture/doctor/probes.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>
#include <functional>

#include "base/error.h"
#include "capture/agents/session.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/sampling/perf_stream.h"
#include "symbols/debug_files.h"

namespace sonde::capture {
namespace {

// Forks a child that ends with its parent at the latest, and exits with what `work` returns.
pid_t fork_probe(const std::function<int()>& work) {
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child < 0) base::fail("cannot start a process: {}", base::describe_errno(errno));
    if (child != 0) return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(ESRCH);
    try {
        _exit(work());
    } catch (const std::exception&) {
        _exit(EIO);
    }
}

// A child that is killed counts as refused.
int in_child(const std::function<int()>& attempt) {
    const auto inherited = std::signal(SIGCHLD, SIG_DFL);  // If ignored, there is no status.
    const pid_t child = fork_probe([&] {
        const rlimit no_core{};
        setrlimit(RLIMIT_CORE, &no_core);
        return attempt();
    });
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    std::signal(SIGCHLD, inherited);
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

int try_sampling(bool with_kernel) {
    perf_event_attr attributes = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    attributes.exclude_kernel = with_kernel ? 0 : 1;
    attributes.sample_period = millisecond;
    attributes.sample_type = PERF_SAMPLE_STACK_USER;
    attributes.sample_stack_user = 4096;
    return open_perf_event(attributes, 0, -1) ? 0 : errno;
}

// Some hypervisors offer counters that never move.
int try_hardware_counter() {
    const base::Descriptor event =
        open_perf_event(user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS), 0, -1);
    if (!event) return errno;
    uint64_t count = 0;
    for (const Clock clock; count == 0 && clock.now() < 100 * millisecond;) {
        if (read(event.get(), &count, sizeof count) < 0) return errno;
    }
    return count != 0 ? 0 : ENODATA;
}

// Maps the two rings for each CPU that PerfStream does.
int try_rings(size_t sample_bytes) {
    rlimit descriptors{};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
    std::vector<PerfRing> rings;
    for (int cpu = 0; cpu < get_nprocs_conf(); ++cpu) {
        for (const size_t bytes : {news_ring_bytes, sample_bytes}) {
            base::Descriptor event =
                open_perf_event(user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY), 0, cpu);
            if (!event && errno == ENODEV) continue;  // The CPU is offline.
            if (!event) return errno;
            std::optional<PerfRing> ring = PerfRing::map(std::move(event), bytes);
            if (!ring) return errno;
            rings.push_back(std::move(*ring));
        }
    }
    return 0;
}

RingRoom probe_ring_room() {
    if (in_child([] { return try_rings(ample_sample_ring_bytes); }) == 0) return RingRoom::ample;
    const int error = in_child([] { return try_rings(least_sample_ring_bytes); });
    return error == 0 ? RingRoom::little : RingRoom::none;
}

int try_cpu_timer() {
    sigevent notice{};
    notice.sigev_notify = SIGEV_NONE;
    timer_t timer{};
    return timer_create(CLOCK_THREAD_CPUTIME_ID, &notice, &timer) == 0 ? 0 : errno;
}

int try_tracing(pid_t pid) {
    if (ptrace(PTRACE_SEIZE, pid, nullptr, nullptr) != 0) return errno;
    static const char shared_by_forks = 1;
    return read_value<char>(pid, reinterpret_cast<uintptr_t>(&shared_by_forks)) ? 0 : EPERM;
}

// Yama lets a process trace its descendants, so a sibling stands for the processes of -p.
int probe_tracing(bool as_parent) {
    return in_child([as_parent] {
        const pid_t idler = fork_probe([] { return pause(); });
        const auto attempt = [idler] { return try_tracing(idler); };
        const int error = as_parent ? attempt() : in_child(attempt);
        kill(idler, SIGKILL);
        waitpid(idler, nullptr, 0);
        return error;
    });
}

std::string probe_agent() {
    for (const AgentKind kind : {AgentKind::with_allocator, AgentKind::light}) {
        std::string path;
        try {
            path = find_agent(kind);
        } catch (const base::Error& error) {
            const std::string text = error.what();
            return text.substr(0, text.rfind(". "));
        }
        const base::Descriptor file = base::open_for_reading(path);
        if (!base::Mapping(1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file.get()))
            return fmt::format("cannot load {}: {}", path, base::describe_errno(errno));
    }
    const int error = in_child([] { return memfd_create("probe", 0) >= 0 ? 0 : errno; });
    return error == 0 ? "" : "shared memory cannot be made: " + base::describe_errno(error);
}

int try_libc_debug_info() {
    unsetenv("DEBUGINFOD_URLS");  // A download would fill a cache.
    void* const handle = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    const link_map* libc = nullptr;
    if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, &libc) != 0) return ENOENT;
    const symbols::ElfFile file(base::open_for_reading(libc->l_name), libc->l_name);
    if (symbols::has_dwarf(file.image())) return 0;
    symbols::DebugSearch search;
    const symbols::DebugFile found = symbols::find_debug_file(file, search);
    return found.image && symbols::has_dwarf(*found.image) ? 0 : ENOENT;
}

Debuginfod probe_debuginfod() {
    const char* const servers = getenv("DEBUGINFOD_URLS");
    if (servers == nullptr || *servers == '\0') return Debuginfod::unset;
    const int error =
        in_child([] { return dlopen("libdebuginfod.so.1", RTLD_LAZY) != nullptr ? 0 : ENOENT; });
    return error == 0 ? Debuginfod::ready : Debuginfod::lacks_library;
}

std::optional<int> read_sysctl(const char* path) {
    int value = 0;
    return std::ifstream(path) >> value ? std::optional(value) : std::nullopt;
}

std::string read_distribution() {
    std::ifstream release("/etc/os-release");
    std::string names;
    for (std::string line; std::getline(release, line);) {
        if (line.starts_with("ID=") || line.starts_with("ID_LIKE="))
            names += line.substr(line.find('=') + 1) + ' ';
    }
    return names;
}

}  // namespace

MachineSettings read_machine_settings() {
    const std::string status = base::read_file("/proc/self/status").value_or("");
    const std::string processors = base::read_file("/proc/cpuinfo").value_or("");
    return {.perf_event_paranoid = read_sysctl("/proc/sys/kernel/perf_event_paranoid"),
            .ptrace_scope = read_sysctl("/proc/sys/kernel/yama/ptrace_scope"),
            .has_seccomp_filter = field_number(status, "Seccomp").value_or(0) != 0,
            .is_virtual = field_text(processors, "flags").find("hypervisor") != std::string::npos,
            .distribution = read_distribution()};
}

int probe_perf_events() {
    return in_child([] { return try_sampling(false); });
}

Probes probe_machine() {
    return {.settings = read_machine_settings(),
            .perf_events = probe_perf_events(),
            .cpu_timers = in_child(try_cpu_timer),
            .kernel_samples = in_child([] { return try_sampling(true); }),
            .has_kernel_names = can_name_kernel_code(),
            .hardware_counters = in_child(try_hardware_counter),
            .ring_room = probe_ring_room(),
            .tracing_children = probe_tracing(true),
            .tracing_others = probe_tracing(false),
            .agent_problem = probe_agent(),
            .has_libc_debug_info = in_child(try_libc_debug_info) == 0,
            .debuginfod = probe_debuginfod()};
}

}  // namespace sonde::capture
