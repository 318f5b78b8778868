#include "capture/agents/session.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

std::string own_descriptor_path(const base::Descriptor& file) {
    return proc_path(getpid(), fmt::format("fd/{}", file.get()));
}

// The loader splits LD_PRELOAD on spaces and colons and expands $; `system` passes it to a shell.
bool is_plain(std::string_view path) {
    return std::ranges::all_of(path, [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("/._-+").find(letter) != std::string_view::npos;
    });
}

// The limit on file size applies to shared memory too, and breaking it raises SIGXFSZ.
void set_size(const base::Descriptor& file, size_t size) {
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    if (limit.rlim_max < size) base::fail("the limit on file size (ulimit -f) is too low");
    const rlimit raised{limit.rlim_max, limit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &raised);
    const int error = ftruncate(file.get(), static_cast<off_t>(size)) == 0 ? 0 : errno;
    setrlimit(RLIMIT_FSIZE, &limit);
    if (error != 0) base::fail("shared memory cannot be made: {}", base::describe_errno(error));
}

}  // namespace

std::string find_agent(AgentKind kind) {
    std::error_code error;
    const auto program = std::filesystem::read_symlink("/proc/self/exe", error);
    std::string path = program.parent_path().parent_path() / "lib/sonde" /
                       (kind == AgentKind::light ? "libsonde-agent-light.so" : "libsonde-agent.so");
    if (access(path.c_str(), R_OK) != 0) {
        throw base::Error(
            fmt::format("cannot read {}: {}. Keep Sonde's bin and lib folders together.", path,
                        base::describe_errno(errno)),
            base::status_recording_failed);
    }
    return path;
}

// The list is in the recorder's own memory, unlike a robust mutex's links. It replaces libc's list,
// which is empty: Sonde uses no robust mutexes.
Session::Session(const wire::Settings& settings) : settings_(settings), owner_(gettid()) {
    held_locks_.list.next = held_lock_.next = &held_locks_.list;
    syscall(SYS_set_robust_list, &held_locks_, sizeof held_locks_);
}

Session::~Session() {
    syscall(SYS_set_robust_list, nullptr, sizeof held_locks_);
    if (!memory_) return;
    close();
    // A process that lives on keeps its mapping, but need not keep the pages.
    fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, wire::control_bytes,
              wire::session_bytes - wire::control_bytes);
}

void Session::open(base::Descriptor file) {
    file_ = std::move(file);
    if (!file_) base::fail("shared memory cannot be made: {}", base::describe_errno(errno));
    set_size(file_, wire::session_bytes);
    // Otherwise a target could shrink it, and the recorder would die of SIGBUS.
    fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
    memory_ = base::Mapping(wire::session_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get());
    if (!memory_) base::fail("shared memory cannot be mapped: {}", base::describe_errno(errno));

    control().settings = settings_;
    control().attach_result = wire::Obstacle::unknown;
    control().recorder = owner_;
    held_locks_.futex_offset =
        reinterpret_cast<long>(&control().recorder) - reinterpret_cast<long>(&held_lock_);
    held_locks_.list.next = &held_lock_;
    control().magic = wire::session_magic;
}

void Session::open_for_launch(const std::string& agent_path) {
    open(base::Descriptor(memfd_create(session_name, MFD_CLOEXEC | MFD_ALLOW_SEALING)));
    std::string loader_path = agent_path;
    if (!is_plain(agent_path) || agent_path.size() >= preload_.agent_path.size()) {
        agent_ = base::open_for_reading(agent_path);
        loader_path = own_descriptor_path(agent_);
    }
    std::ranges::copy(loader_path, preload_.agent_path.begin());
    std::ranges::copy(std::string(wire::session_prefix) + own_descriptor_path(file_),
                      preload_.session_variable.begin());
    preload_.uid = geteuid();
    preload_.gid = getegid();
    control().preload = preload_;
}

std::span<const uint64_t> Session::ring(uint32_t slot) const {
    return {reinterpret_cast<const uint64_t*>(memory_.data() + wire::ring_offset(slot)),
            wire::ring_bytes(slot) / sizeof(uint64_t)};
}

void Session::close() {
    control().recorder = FUTEX_OWNER_DIED;
    const uint32_t used = std::min(control().slots_used.load(), wire::slot_count);
    for (wire::Slot& slot : std::span(control().slots).first(used)) wake(slot);
}

void wake(wire::Slot& slot) {
    if (slot.is_waiting.load() == 0) return;
    slot.is_waiting.store(0);
    syscall(SYS_futex, &slot.is_waiting, FUTEX_WAKE, 1);
}

}  // namespace sonde::capture
