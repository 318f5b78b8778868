// Reads much of another process's memory without bringing any of it in.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/descriptor.h"
#include "capture/process/proc.h"

namespace sonde::capture {

class RemoteMemory {
public:
    using Words = std::span<const uint64_t>;

    static constexpr size_t most_bytes = 256 << 10;

    // `keep_up` is called between pieces, for work that cannot wait until all is read.
    explicit RemoteMemory(pid_t pid, std::function<void()> keep_up = {})
        : pid_(pid), keep_up_(std::move(keep_up)) {}

    pid_t pid() const { return pid_; }

    // At most `most_bytes`, from an aligned address. Unreadable pages are zeros. The words last
    // until the next call.
    Words read(uint64_t start, uint64_t end);

    // Visits the aligned words of a range in pieces, leaving out pages that were never touched.
    void for_each_piece(uint64_t start, uint64_t end,
                        const std::function<void(uint64_t, Words)>& visit);

    // The bytes of the resident pages that a range touches.
    uint64_t count_resident(uint64_t start, uint64_t end);

private:
    void for_each_run(uint64_t start, uint64_t end, uint64_t wanted_bits,
                      const std::function<void(uint64_t, uint64_t)>& visit);
    void ask_for_runs(uint64_t start, uint64_t end, uint64_t wanted_bits,
                      const std::function<void(uint64_t, uint64_t)>& visit);

    pid_t pid_;
    std::function<void()> keep_up_;
    base::Descriptor page_map_;
    std::optional<std::vector<MapEntry>> maps_;  // Once a long range has needed them.
    std::vector<uint64_t> words_;
    uint64_t bytes_since_keep_up_ = 0;
};

}  // namespace sonde::capture
