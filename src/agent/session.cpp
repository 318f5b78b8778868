#include "agent/session.h"

#include <fcntl.h>

#include <algorithm>

#include "agent/dynamic_symbols.h"
#include "agent/memory.h"

namespace sonde::agent {

constinit Image image{};
constinit Session session{};

namespace {

// Outside `image`, so that a child's epochs differ from all of its parent's.
constinit std::atomic<uint64_t> latest_epoch{};

void detect_forks() {
    if (wire::system_call(SYS_madvise, &image, sizeof image, MADV_WIPEONFORK) == 0) return;
    // Kernels before 4.14, and some emulators.
    using Handler = void (*)();
    int (*register_handlers)(Handler, Handler, Handler, void*) = nullptr;
    bind(register_handlers, find_in_glibc("__register_atfork"));
    const Handler wipe = [] {
        image.epoch = 0;
        image.stage = Image::Stage::unannounced;
    };
    register_handlers(nullptr, nullptr, wipe, nullptr);
}

}  // namespace

bool connect(int file) {
    uint64_t magic = 0;
    wire::system_call(SYS_pread64, file, &magic, sizeof magic, 0);
    if (magic != wire::session_magic) return false;
    auto* control = static_cast<wire::Control*>(as_mapping(wire::system_call(
        SYS_mmap, nullptr, wire::control_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)));
    if (control == nullptr) return false;
    // Rings mapped from this block inherit these, and so stay out of the program's core files and
    // its allowance of locked memory.
    wire::system_call(SYS_madvise, control, wire::control_bytes, MADV_DONTDUMP);
    wire::system_call(SYS_munlock, control, wire::control_bytes);
    if (session.control == nullptr) detect_forks();
    // An earlier recording's block stays mapped: threads may still hold its robust mutexes.
    session.control = control;
    session.settings = control->settings;
    session.sampled = session.settings.sample_bytes != 0 ? &control->sampled : nullptr;
    session.has_been_announced = false;
    image.stage = Image::Stage::unannounced;
    return true;
}

bool connect(const char* path) {
    const long file = wire::system_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (file < 0) return false;
    const bool is_connected = connect(static_cast<int>(file));
    wire::system_call(SYS_close, file);
    return is_connected;
}

// Mapping every ring up front would count against the program's limits on address space and locked
// memory, and the descriptor may be out of reach by now. But mremap with an old size of 0 maps the
// same file again, at any length.
uint64_t* map_ring(uint32_t slot) {
    const size_t offset = wire::ring_offset(slot);
    void* whole = as_mapping(wire::system_call(SYS_mremap, session.control, 0,
                                               offset + wire::ring_bytes(slot), MREMAP_MAYMOVE));
    if (whole == nullptr) return nullptr;
    unmap_pages(whole, offset);
    return static_cast<uint64_t*>(whole) + offset / sizeof(uint64_t);
}

uint64_t begin_epoch() {
    const uint64_t epoch = latest_epoch.fetch_add(1) + 1;
    image.epoch.store(epoch);
    return epoch;
}

bool check_recorder() {
    if (session.control != nullptr && session.control->is_recording()) return true;
    if (session.is_active.exchange(false)) begin_epoch();
    return false;
}

void ring_doorbell(wire::Control& control) {
    control.doorbell.fetch_add(1);
    wire::system_call(SYS_futex, &control.doorbell, FUTEX_WAKE, 1);
}

void send_notice(wire::Notice::Kind kind, wire::Obstacle obstacle, long pid,
                 std::string_view path) {
    path.remove_prefix(path.rfind('/') + 1);
    for (wire::Notice& notice : session.control->notices) {
        auto expected = wire::SlotState::free;
        if (!notice.state.compare_exchange_strong(expected, wire::SlotState::claimed)) continue;
        notice.kind = kind;
        notice.obstacle = obstacle;
        notice.pid = pid;
        notice.name = {};
        std::copy_n(path.begin(), std::min(path.size(), notice.name.size() - 1),
                    notice.name.begin());
        notice.state.store(wire::SlotState::active);
        session.control->notices_sent.fetch_add(1);
        return;
    }
}

}  // namespace sonde::agent
