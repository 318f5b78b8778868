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

void connect(const char* path) {
    const long file = wire::system_call(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (file < 0) return;
    uint64_t magic = 0;
    wire::system_call(SYS_pread64, file, &magic, sizeof magic, 0);
    if (magic == wire::session_magic) {
        session.control = static_cast<wire::Control*>(as_mapping(wire::system_call(
            SYS_mmap, nullptr, wire::control_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)));
    }
    wire::system_call(SYS_close, file);
    if (session.control == nullptr) return;
    // Rings mapped from this block inherit the advice, and stay out of the program's core files.
    wire::system_call(SYS_madvise, session.control, wire::control_bytes, MADV_DONTDUMP);
    detect_forks();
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

void begin_epoch() { image.epoch.store(latest_epoch.fetch_add(1) + 1); }

bool check_recorder() {
    if (session.control != nullptr && session.control->is_recording()) return true;
    if (session.tracks_heap.exchange(false)) begin_epoch();
    return false;
}

void ring_doorbell() {
    session.control->doorbell.fetch_add(1);
    wire::system_call(SYS_futex, &session.control->doorbell, FUTEX_WAKE, 1);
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
