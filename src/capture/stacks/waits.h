// Who waits for whom. A blocked thread's registers give the futex that it sleeps on, and glibc's
// locks keep their owner's id beside that word, so no debug information is needed.
#pragma once

#include "capture/stacks/image.h"

namespace sonde::capture::stacks {

// A lock lies within this many bytes of the word that its waiters sleep on.
inline constexpr uint64_t lock_size = 56;

// The address of the futex that a thread sleeps on.
std::optional<uint64_t> awaited_word(const ThreadImage& thread);

// `calls` are the thread's. The result has no `variable` yet.
std::optional<Wait> find_wait(const ProcessImage& process, const ThreadImage& thread,
                              std::span<const Call> calls);

// The cycles of waits that no timeout will break. Each starts with its lowest id.
std::vector<std::vector<pid_t>> find_deadlocks(std::span<const ThreadDump> threads);

}  // namespace sonde::capture::stacks
