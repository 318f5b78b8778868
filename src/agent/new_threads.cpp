#include "agent/new_threads.h"

#include <threads.h>

#include "agent/dynamic_symbols.h"
#include "agent/signal_stacks.h"
#include "agent/start.h"
#include "agent/thread.h"
#include "agent/timer.h"

namespace sonde::agent {
namespace {

using Routine = void*(void*);

// Carries a thread's routine from its creator to its first instruction.
struct Handover {
    std::atomic<bool> is_taken;
    Routine* routine;
    void* argument;
};

struct {
    decltype(::pthread_create)* pthread_create;
    decltype(::thrd_create)* thrd_create;
    decltype(::pthread_setspecific)* set_key;
} next;

constinit std::array<Handover, 16384> handovers{};
pthread_key_t exit_key = 0;
bool is_watching = false;

// Null if a great many threads are waiting to start.
Handover* hand_over(Routine* routine, void* argument) {
    if (!is_watching || !session.is_active) return nullptr;
    for (Handover& handover : handovers) {
        if (handover.is_taken.load() || handover.is_taken.exchange(true)) continue;
        handover.routine = routine;
        handover.argument = argument;
        return &handover;
    }
    if (session.settings.uses_timers) session.control->threads_without_timer.fetch_add(1);
    return nullptr;
}

// It ends in a tail call, and so leaves no frame beneath the routine's.
void* begin_thread(void* data) {
    auto& handover = *static_cast<Handover*>(data);
    Routine* const routine = handover.routine;
    void* const argument = handover.argument;
    handover.argument = nullptr;
    handover.is_taken = false;
    next.set_key(exit_key, &exit_key);
    give_signal_stack();
    install_sample_handler();
    start_own_timer();
    return routine(argument);
}

void end_thread(void* /*unused*/) {
    stop_own_timer();
    take_back_signal_stack();
}

void begin_child() {
    start_own_timer();
    const auto* call = static_cast<const CallFrame*>(__builtin_frame_address(0));
    if (session.settings.announces_forks && enter(call) != nullptr) leave();
}

// `create` takes a routine and its argument, and returns 0 on success.
template <class Create>
[[gnu::always_inline]] inline int create_thread(Routine* routine, void* argument, Create create) {
    Handover* handover = hand_over(routine, argument);
    if (handover == nullptr) return create(routine, argument);
    const int error = create(begin_thread, handover);
    if (error != 0) handover->is_taken = false;
    install_sample_handler();
    return error;
}

}  // namespace

void watch_new_threads() {
    if (is_watching) return;
    decltype(::pthread_key_create)* create_key = nullptr;
    int (*add_fork_handlers)(void (*)(), void (*)(), void (*)(), void*) = nullptr;
    bind(create_key, find_in_glibc("pthread_key_create"));
    bind(next.set_key, find_in_glibc("pthread_setspecific"));
    bind(add_fork_handlers, find_in_glibc("__register_atfork"));
    add_fork_handlers(nullptr, nullptr, begin_child, nullptr);
    is_watching = create_key != nullptr && create_key(&exit_key, end_thread) == 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

[[gnu::visibility("default")]] int pthread_create(pthread_t* thread,
                                                  const pthread_attr_t* attributes,
                                                  Routine* routine, void* argument) noexcept {
    ensure_started();
    if (next.pthread_create == nullptr) bind(next.pthread_create, find_next("pthread_create"));
    return create_thread(routine, argument, [&](Routine* first, void* data) {
        return next.pthread_create(thread, attributes, first, data);
    });
}

[[gnu::visibility("default")]] int thrd_create(thrd_t* thread, thrd_start_t routine,
                                               void* argument) {
    ensure_started();
    if (next.thrd_create == nullptr) bind(next.thrd_create, find_next("thrd_create"));
    return create_thread(
        reinterpret_cast<Routine*>(reinterpret_cast<void*>(routine)), argument,
        [&](Routine* first, void* data) {
            return next.thrd_create(
                thread, reinterpret_cast<thrd_start_t>(reinterpret_cast<void*>(first)), data);
        });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// It stays so: without a recording, the wrapper only passes the call on.
void redirect_thread_creation() {
    const Definition original = find_first("pthread_create");
    if (next.pthread_create != nullptr || !original) return;
    bind(next.pthread_create, original);
    const Rebinding rebinding{"pthread_create", original.address(),
                              reinterpret_cast<void*>(pthread_create)};
    redirect_lookups(original, rebinding.to);
    rebind_references({&rebinding, 1});
}

}  // namespace sonde::agent
