#include "capture/agents/session.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

// The loader splits LD_PRELOAD on spaces and colons and expands $; `system` passes it to a shell.
bool is_plain(std::string_view path) {
    return std::ranges::all_of(path, [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("/._-+").find(letter) != std::string_view::npos;
    });
}

}  // namespace

std::string find_agent(AgentKind kind) {
    return find_own_file(kind == AgentKind::light ? "libsonde-agent-light.so"
                                                  : "libsonde-agent.so");
}

Session::~Session() {
    if (!memory_) return;
    close();
    // A process that lives on keeps its mapping, but need not keep the pages.
    fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, wire::control_bytes,
              wire::session_bytes - wire::control_bytes);
}

void Session::open(base::Descriptor file) {
    file_ = std::move(file);
    size_and_seal(file_, wire::session_bytes);
    memory_ = base::Mapping(wire::session_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get());
    if (!memory_) base::fail("shared memory cannot be mapped: {}", base::describe_errno(errno));

    control().settings = settings_;
    control().attach_result = wire::Obstacle::unknown;
    life_sign_.show_at(control().recorder);
    control().magic = wire::session_magic;
    written_ = fixed_bytes();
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
    written_ = fixed_bytes();
}

std::string_view Session::fixed_bytes() const {
    return bytes_between(&control().magic, &control().recorder);
}

bool Session::is_intact() const {
    return fixed_bytes() == written_ && (is_closed_ || life_sign_.is_shown_at(control().recorder));
}

bool Session::is_mapped_by(pid_t pid) const {
    struct stat status {};
    fstat(file_.get(), &status);
    return std::ranges::any_of(read_maps(live_thread(pid)), [&](const MapEntry& entry) {
        return entry.inode == status.st_ino && entry.path.ends_with(session_name);
    });
}

std::span<const uint64_t> Session::ring(uint32_t slot) const {
    return {reinterpret_cast<const uint64_t*>(memory_.data() + wire::ring_offset(slot)),
            wire::ring_bytes(slot) / sizeof(uint64_t)};
}

void Session::close() {
    control().recorder = FUTEX_OWNER_DIED;
    if (std::exchange(is_closed_, true)) return;
    const uint32_t used = std::min(control().slots_used.load(), wire::slot_count);
    for (wire::Slot& slot : std::span(control().slots).first(used)) wake(slot);
}

void wake(wire::Slot& slot) {
    if (slot.is_waiting.load() == 0) return;
    slot.is_waiting.store(0);
    syscall(SYS_futex, &slot.is_waiting, FUTEX_WAKE, 1);
}

}  // namespace sonde::capture
