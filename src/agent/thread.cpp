#include "agent/thread.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <new>
#include <utility>

#include "agent/dynamic_symbols.h"
#include "agent/memory.h"
#include "agent/modules.h"
#include "agent/sampling.h"
#include "agent/start.h"

namespace sonde::agent {

constinit thread_local ThreadLocal local{};

namespace {

constexpr size_t first_walk_capacity = 128;
constexpr size_t thread_bytes = sizeof(Thread) + unwind::CachedWalk::bytes_for(first_walk_capacity);

struct SignalLocal {
    Thread* thread;
    uint64_t image;
    uint64_t epoch;
};

constinit thread_local SignalLocal signal_local{};
constinit std::array<Thread*, wire::slot_count> threads{};

// Before glibc 2.34 these are in libpthread, which may not be loaded.
struct {
    decltype(pthread_mutexattr_setpshared)* set_shared;
    decltype(pthread_mutexattr_setrobust)* set_robust;
    decltype(pthread_mutex_init)* create;
    decltype(pthread_mutex_lock)* lock;
    decltype(pthread_mutex_unlock)* unlock;
} mutexes;

bool mark_presence(wire::Slot& slot) {
    if (mutexes.set_robust == nullptr) return false;
    pthread_mutexattr_t attributes{};
    mutexes.set_shared(&attributes, PTHREAD_PROCESS_SHARED);
    mutexes.set_robust(&attributes, PTHREAD_MUTEX_ROBUST);
    // After a raw clone, libc's idea of the thread is stale and the kernel would not mark it.
    return mutexes.create(&slot.presence, &attributes) == 0 && mutexes.lock(&slot.presence) == 0 &&
           (wire::presence_word(slot) & FUTEX_TID_MASK) == slot.tid;
}

Thread* thread_for_slot(uint32_t index) {
    Thread*& thread = threads[index];
    if (thread == nullptr) {
        void* memory = allocate_own(thread_bytes);
        if (memory == nullptr) return nullptr;
        auto* created = new (memory) Thread();
        created->walk.use(created + 1, first_walk_capacity);
        created->slot = index;
        thread = created;
    }
    if (thread->ring_words == nullptr) thread->ring_words = map_ring(index);
    return thread->ring_words != nullptr ? thread : nullptr;
}

enum class Use : bool { calls, signals };

// A handler's ring is a small one. It has no presence, as the handler may have interrupted a
// change to the thread's list of robust mutexes.
Thread* claim_slot(Use use) {
    wire::Control& control = *session.control;
    for (uint32_t index = use == Use::signals ? wire::large_ring_count : 0;
         index < wire::slot_count; ++index) {
        wire::Slot& slot = control.slots[index];
        auto expected = wire::SlotState::free;
        if (slot.state.load() != expected ||
            !slot.state.compare_exchange_strong(expected, wire::SlotState::claimed)) {
            continue;
        }
        Thread* thread = thread_for_slot(index);
        if (thread == nullptr) {
            slot.state.store(wire::SlotState::free);
            return nullptr;
        }
        slot.image = image.number;
        slot.pid = image.pid;
        slot.tid = wire::system_call(SYS_gettid);
        slot.has_presence = use == Use::calls && mark_presence(slot) ? 1 : 0;
        thread->ring.open(control, index, thread->ring_words, image.number);
        thread->random =
            uint64_t{slot.tid} << 32 ^ image.number ^ reinterpret_cast<uint64_t>(thread);
        thread->stack.reset();
        wire::raise_to(control.slots_used, index + 1);
        slot.state.store(wire::SlotState::active);
        control.claims.fetch_add(1);
        return thread;
    }
    return nullptr;
}

void free_walk(Thread& thread) {
    if (thread.walk.capacity() != first_walk_capacity) free_own(thread.walk.memory());
}

// Gives up what the calling thread has from an earlier recording, and joins this one.
Thread* claim_own_slot(Use use) {
    Thread*& own = use == Use::calls ? local.thread : signal_local.thread;
    Thread* old = std::exchange(own, nullptr);
    if (old != nullptr && old->ring.control() != session.control) {
        wire::Slot& slot = old->ring.control()->slots[old->slot];
        if (slot.has_presence != 0 && slot.tid == wire::system_call(SYS_gettid)) {
            mutexes.unlock(&slot.presence);
        }
        unmap_pages(old->ring_words, wire::ring_bytes(old->slot));
        free_walk(*old);
        free_own(old);
    }
    (use == Use::calls ? local.image : signal_local.image) = image.identity;
    return own = claim_slot(use);
}

wire::Hello introduce_image() {
    struct stat pid_namespace {};
    wire::system_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &pid_namespace, 0);
    return {.parent_pid = static_cast<uint32_t>(wire::system_call(SYS_getppid)),
            .is_fork = session.has_been_announced,
            .has_own_malloc = session.has_own_malloc,
            .has_other_allocator = session.has_other_allocator,
            .tracks_pages = session.has_page_hooks,
            .pid_namespace = pid_namespace.st_ino,
            .number_address = reinterpret_cast<uint64_t>(&image.number)};
}

void announce_image(Use use) {
    image.number = session.control->images.fetch_add(1) + 1;
    image.pid = wire::system_call(SYS_getpid);
    image.identity = begin_epoch();
    if (Thread* thread = claim_own_slot(use)) {
        const wire::Hello hello = introduce_image();
        thread->ring.send_bytes(wire::Kind::hello, &hello, sizeof hello);
        announce_modules_again(thread->ring);
        thread->ring.wait_until_read();
    } else {
        give_up_heap(wire::Obstacle::no_memory);
    }
    session.has_been_announced = true;
}

void announce_if_first(Use use) {
    auto expected = Image::Stage::unannounced;
    if (image.stage.compare_exchange_strong(expected, Image::Stage::announcing)) {
        announce_image(use);
        image.stage.store(Image::Stage::announced);
    }
}

void join_image() {
    announce_if_first(Use::calls);
    while (image.stage.load() != Image::Stage::announced) wire::system_call(SYS_sched_yield);
    // A vfork child shares its parent's thread-local state, and must not claim a slot in its name.
    if (local.image != image.identity && wire::system_call(SYS_getpid) == image.pid)
        claim_own_slot(Use::calls);
}

// A signal handler may have jumped out of the call that seems to be running.
bool is_within_call(const CallFrame* call) {
    const auto outer = reinterpret_cast<uint64_t>(&local.call->return_address);
    const auto inner = reinterpret_cast<uint64_t>(&call->return_address);
    return inner != outer && (page_start(inner) == page_start(outer) || is_readable(outer)) &&
           local.call->return_address == local.call_return_address;
}

}  // namespace

void start_threads() {
    bind(mutexes.set_shared, find_in_glibc("pthread_mutexattr_setpshared"));
    bind(mutexes.set_robust, find_in_glibc("pthread_mutexattr_setrobust"));
    bind(mutexes.create, find_in_glibc("pthread_mutex_init"));
    bind(mutexes.lock, find_in_glibc("pthread_mutex_lock"));
    bind(mutexes.unlock, find_in_glibc("pthread_mutex_unlock"));
    // Those of an earlier recording. Only their own threads can know when they are done with them.
    for (Thread*& thread : threads) {
        if (thread != nullptr) thread = nullptr;
    }
}

void unlock_threads() {
    for (Thread* thread : threads) {
        if (thread == nullptr) continue;
        unlock_own(thread);
        wire::system_call(SYS_munlock, thread->ring_words, wire::ring_bytes(thread->slot));
    }
}

Thread* thread_for_signal() {
    if (!session.is_active.load() || !check_recorder()) return nullptr;
    announce_if_first(Use::signals);
    // It cannot wait, as the thread that is announcing may be the one that it interrupted.
    if (image.stage.load() != Image::Stage::announced || wire::system_call(SYS_getpid) != image.pid)
        return nullptr;
    if (signal_local.image != image.identity) claim_own_slot(Use::signals);
    const uint64_t epoch = image.epoch.load();
    if (signal_local.thread != nullptr && std::exchange(signal_local.epoch, epoch) != epoch) {
        signal_local.thread->walk.forget();
    }
    return signal_local.thread;
}

bool grow_walk(Thread& thread) {
    using unwind::CachedWalk;
    const size_t capacity = thread.walk.capacity();
    void* memory = 4 * capacity <= wire::most_frames
                       ? allocate_own(CachedWalk::bytes_for(4 * capacity))
                       : nullptr;
    if (memory == nullptr) return false;
    free_walk(thread);
    thread.walk.use(memory, 4 * capacity);
    return true;
}

Thread* enter_slowly(const CallFrame* call) {
    ensure_started();
    if (!session.is_active.load()) return nullptr;
    const bool was_abandoned = local.call != nullptr;
    if (was_abandoned && is_within_call(call)) return nullptr;

    mark_entry(call);
    if (check_recorder()) join_image();
    const uint64_t epoch = image.epoch.load();
    Thread* thread = local.image == image.identity ? local.thread : nullptr;
    if (!session.is_active.load() || thread == nullptr) {
        if (session.is_active.load()) session.control->events_without_ring.fetch_add(1);
        leave();
        return nullptr;
    }
    if (was_abandoned) {
        session.control->events_interrupted.fetch_add(1);
        thread->ring.rewind();
    }
    thread->walk.forget();
    if (session.sampled != nullptr) draw_next_sample(*thread);
    local.ticket = ~epoch;
    return thread;
}

}  // namespace sonde::agent
