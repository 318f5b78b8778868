#include "capture/stacks/waits.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <map>

#include "capture/process/wait_reasons.h"

namespace sonde::capture::stacks {
namespace {

// Offsets in pthread_mutex_t and pthread_rwlock_t, which are part of glibc's ABI.
constexpr uint64_t mutex_owner = 8;
constexpr uint64_t mutex_kind = 16;
constexpr uint64_t rwlock_writer = 24;
constexpr uint64_t rwlock_shared = 28;
// Bits of a mutex's kind.
constexpr uint32_t robust_or_inheriting = 0x30;
constexpr uint32_t between_processes = 0x80;
constexpr uint32_t unused_kind_bits = ~uint32_t{0x3f3};
constexpr uint32_t locked_with_waiters = 2;
// The word that pthread_join sleeps on is this near the start of the other's control block.
constexpr uint64_t control_block_size = 0x900;

const ThreadImage* find_thread(const ProcessImage& process, uint32_t inner_tid) {
    const auto found =
        std::ranges::find(process.threads, static_cast<pid_t>(inner_tid), &ThreadImage::inner_tid);
    return found != process.threads.end() ? &*found : nullptr;
}

pid_t outer_id(const ProcessImage& process, uint32_t inner_tid) {
    const ThreadImage* thread = find_thread(process, inner_tid);
    return thread != nullptr ? thread->tid : static_cast<pid_t>(inner_tid);
}

uint32_t field(const ProcessImage& process, uint64_t address) {
    return static_cast<uint32_t>(process.memory->read(address).value_or(0));
}

// Whether one of the innermost functions, up to the first of another module, has this in its name.
bool is_within(std::span<const Call> calls, std::string_view part) {
    for (const Call& call : calls.first(std::min<size_t>(calls.size(), 6))) {
        if (call.module != calls.front().module) break;
        if (call.function.find(part) != std::string::npos) return true;
    }
    return false;
}

std::optional<Wait> as_join(const ProcessImage& process, const ThreadImage& thread, uint64_t word,
                            std::span<const Call> calls) {
    const auto expected = static_cast<pid_t>(thread.unfinished_call.arguments[2]);
    // From glibc 2.43 the word holds a state and not the id. It is still the only one there that is
    // not private, since the kernel wakes it.
    const bool is_shared = (thread.unfinished_call.arguments[1] & FUTEX_PRIVATE_FLAG) == 0;
    for (const ThreadImage& other : process.threads) {
        // The control block's address is unknown for a thread that was not stopped.
        const bool is_near = word - other.thread_pointer < control_block_size;
        const bool holds_id = expected == other.inner_tid;
        const bool is_named = is_within(calls, "join");
        if (&other != &thread &&
            (is_near ? holds_id || is_named || is_shared : holds_id && is_named)) {
            return Wait{.kind = Wait::Kind::join, .owner = other.tid};
        }
    }
    return std::nullopt;
}

// A stripped glibc does not name the functions of every kind of mutex. Without a name, the owner
// must be a thread of the process, which nothing else that is waited on is likely to imitate.
std::optional<Wait> as_mutex(const ProcessImage& process, const ThreadImage& thread, uint64_t word,
                             std::span<const Call> calls) {
    const uint32_t kind = field(process, word + mutex_kind);
    const uint32_t lock = field(process, word);
    if (word % 8 != 0 || (kind & unused_kind_bits) != 0) return std::nullopt;
    const bool holds_id = (kind & robust_or_inheriting) != 0;
    const uint32_t owner = holds_id ? lock & FUTEX_TID_MASK : field(process, word + mutex_owner);
    const auto expected = static_cast<uint32_t>(thread.unfinished_call.arguments[2]);
    const bool is_contended = holds_id ? (lock & FUTEX_WAITERS) != 0
                                       : expected == locked_with_waiters && lock == expected;
    const bool is_named = is_within(calls, "pthread_mutex_");
    if (!is_named && !(is_contended && find_thread(process, owner) != nullptr)) return std::nullopt;
    return Wait{.kind = Wait::Kind::mutex,
                .address = word,
                .owner = outer_id(process, owner),
                .is_shared = (kind & between_processes) != 0};
}

// Readers sleep on its third word and writers on its third or fourth. Only a writer leaves its id.
std::optional<Wait> as_rwlock(const ProcessImage& process, uint64_t word,
                              std::span<const Call> calls) {
    if (!is_within(calls, "pthread_rwlock_")) return std::nullopt;
    const uint64_t lock = word - word % 8 - 8;
    // A reader that gives way to waiting writers sleeps on the first word. The words that then
    // stand where the padding should be are not zero.
    if (process.memory->read(lock + 16) != 0U) return std::nullopt;
    return Wait{.kind = Wait::Kind::rwlock,
                .address = lock,
                .owner = outer_id(process, field(process, lock + rwlock_writer)),
                .is_shared = field(process, lock + rwlock_shared) != 0};
}

}  // namespace

std::optional<uint64_t> awaited_word(const ThreadImage& thread) {
    const auto& [number, arguments] = thread.unfinished_call;
    // A wait with a timeout goes on as restart_syscall after a stop, with its registers unchanged.
    if (number != SYS_futex && number != SYS_restart_syscall) return std::nullopt;
    const int operation = static_cast<int>(arguments[1]) & FUTEX_CMD_MASK;
    const bool waits = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET ||
                       operation == FUTEX_LOCK_PI || operation == futex_lock_pi_2;
    return waits && arguments[0] > lock_size ? std::optional(arguments[0]) : std::nullopt;
}

std::optional<Wait> find_wait(const ProcessImage& process, const ThreadImage& thread,
                              std::span<const Call> calls) {
    const auto word = awaited_word(thread);
    if (!word) return std::nullopt;
    std::optional<Wait> wait = as_join(process, thread, *word, calls);
    if (!wait) wait = as_rwlock(process, *word, calls);
    if (!wait) wait = as_mutex(process, thread, *word, calls);
    if (wait) wait->has_timeout = thread.unfinished_call.arguments[3] != 0;
    return wait;
}

std::vector<std::vector<pid_t>> find_deadlocks(std::span<const ThreadDump> threads) {
    std::map<pid_t, pid_t> awaits;
    for (const ThreadDump& thread : threads) {
        if (thread.wait && !thread.wait->has_timeout) awaits[thread.tid] = thread.wait->owner;
    }
    std::vector<std::vector<pid_t>> cycles;
    while (!awaits.empty()) {
        std::vector<pid_t> path;
        pid_t tid = awaits.begin()->first;
        while (const auto edge = awaits.extract(tid)) {
            path.push_back(std::exchange(tid, edge.mapped()));
        }
        path.erase(path.begin(), std::ranges::find(path, tid));
        if (path.empty()) continue;
        std::rotate(path.begin(), std::ranges::min_element(path), path.end());
        cycles.push_back(std::move(path));
    }
    return cycles;
}

}  // namespace sonde::capture::stacks
