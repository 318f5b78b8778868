// What the sessions with the agent and with the translator have in common.
#pragma once

#include <linux/futex.h>

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace sonde::capture {

// As base::own_file_path, but it throws base::Error if the file cannot be read.
std::string find_own_file(std::string_view name);

// The path by which another process opens one of this one's descriptors.
std::string own_descriptor_path(const base::Descriptor& file);

// For a new memory file that allows seals. Throws base::Error, with a clause that names the cause.
void size_and_seal(const base::Descriptor& file, uint64_t size);

// The bytes of a control block from one of its members up to another.
inline std::string_view bytes_between(const void* first, const void* end) {
    return {static_cast<const char*>(first), static_cast<const char*>(end)};
}

// A flag as a number, since a target can leave any byte in it.
inline uint8_t byte_of(const auto& flag) {
    static_assert(sizeof flag == 1);
    return __atomic_load_n(reinterpret_cast<const uint8_t*>(&flag), __ATOMIC_RELAXED);
}

// A robust futex, in which the kernel sets FUTEX_OWNER_DIED if this thread dies. A thread can have
// one at a time.
class LifeSign {
public:
    LifeSign();
    LifeSign(const LifeSign&) = delete;
    LifeSign& operator=(const LifeSign&) = delete;
    ~LifeSign();

    void show_at(std::atomic<uint32_t>& word);
    bool is_shown_at(const std::atomic<uint32_t>& word) const {
        return word == static_cast<uint32_t>(owner_);
    }

private:
    pid_t owner_;  // The thread that made it, which need not be the one that shows it.
    robust_list_head held_locks_{};
    robust_list held_lock_{};
};

}  // namespace sonde::capture
