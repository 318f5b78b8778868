#include "agent/thread.h"

#include <new>

#include "agent/dynamic_symbols.h"
#include "agent/memory.h"
#include "agent/modules.h"
#include "agent/start.h"

namespace sonde::agent {

constinit thread_local ThreadLocal local{};

namespace {

constexpr size_t first_walk_capacity = 128;
constexpr size_t thread_bytes = sizeof(Thread) + unwind::CachedWalk::bytes_for(first_walk_capacity);

constinit std::array<Thread*, wire::slot_count> threads{};

// Before glibc 2.34 these are in libpthread, which may not be loaded.
struct {
    decltype(pthread_mutexattr_setpshared)* set_shared;
    decltype(pthread_mutexattr_setrobust)* set_robust;
    decltype(pthread_mutex_init)* create;
    decltype(pthread_mutex_lock)* lock;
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
        void* memory = map_pages(thread_bytes);
        if (memory == nullptr) return nullptr;
        auto* created = new (memory) Thread();
        created->walk.use(created + 1, first_walk_capacity);
        thread = created;
    }
    if (thread->ring_words == nullptr) thread->ring_words = map_ring(index);
    return thread->ring_words != nullptr ? thread : nullptr;
}

Thread* claim_slot() {
    wire::Control& control = *session.control;
    for (uint32_t index = 0; index < wire::slot_count; ++index) {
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
        slot.has_presence = mark_presence(slot) ? 1 : 0;
        thread->ring.open(slot, thread->ring_words, wire::ring_bytes(index),
                          control.stamp_of(image.number));
        thread->stack.reset();
        wire::raise_to(control.slots_used, index + 1);
        slot.state.store(wire::SlotState::active);
        control.claims.fetch_add(1);
        return thread;
    }
    return nullptr;
}

void announce_image() {
    image.number = session.control->images.fetch_add(1) + 1;
    image.pid = wire::system_call(SYS_getpid);
    local.image = image.number;
    local.thread = claim_slot();
    if (local.thread != nullptr) {
        const wire::Hello hello{static_cast<uint32_t>(wire::system_call(SYS_getppid)),
                                session.has_been_announced, session.has_own_malloc};
        local.thread->ring.send_bytes(wire::Kind::hello, &hello, sizeof hello);
        announce_modules_again(local.thread->ring);
        local.thread->ring.wait_until_read();
    } else {
        give_up_heap(wire::Obstacle::no_memory);
    }
    session.has_been_announced = true;
    begin_epoch();
}

void join_image() {
    auto expected = Image::Stage::unannounced;
    if (image.stage.compare_exchange_strong(expected, Image::Stage::announcing)) {
        announce_image();
        image.stage.store(Image::Stage::announced);
    }
    while (image.stage.load() != Image::Stage::announced) wire::system_call(SYS_sched_yield);
    // A vfork child shares its parent's thread-local state, and must not claim a slot in its name.
    if (local.image != image.number && wire::system_call(SYS_getpid) == image.pid) {
        local.image = image.number;
        local.thread = claim_slot();
    }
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
}

bool grow_walk(Thread& thread) {
    using unwind::CachedWalk;
    const size_t capacity = thread.walk.capacity();
    void* old_memory = thread.walk.memory();
    void* memory = 4 * capacity <= wire::most_frames
                       ? map_pages(CachedWalk::bytes_for(4 * capacity))
                       : nullptr;
    if (memory == nullptr) return false;
    thread.walk.use(memory, 4 * capacity);
    if (capacity != first_walk_capacity) unmap_pages(old_memory, CachedWalk::bytes_for(capacity));
    return true;
}

Thread* enter_slowly(const CallFrame* call) {
    ensure_started();
    if (!session.tracks_heap.load()) return nullptr;
    const bool was_abandoned = local.call != nullptr;
    if (was_abandoned && is_within_call(call)) return nullptr;

    mark_entry(call);
    if (check_recorder()) join_image();
    const uint64_t epoch = image.epoch.load();
    Thread* thread = local.image == image.number ? local.thread : nullptr;
    if (!session.tracks_heap.load() || thread == nullptr) {
        if (session.tracks_heap.load()) session.control->events_without_ring.fetch_add(1);
        leave();
        return nullptr;
    }
    if (was_abandoned) {
        session.control->events_interrupted.fetch_add(1);
        thread->ring.rewind();
    }
    thread->walk.forget();
    local.ticket = ~epoch;
    return thread;
}

}  // namespace sonde::agent
