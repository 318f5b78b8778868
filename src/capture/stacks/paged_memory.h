#pragma once

#include <absl/container/flat_hash_map.h>
#include <sys/types.h>

#include <span>
#include <vector>

#include "unwind/machine.h"

namespace sonde::capture::stacks {

// Another process's memory. Each page is copied when it is first read, and stays as it was then.
class PagedMemory final : public unwind::Memory {
public:
    explicit PagedMemory(pid_t tid) : tid_(tid) {}

    std::optional<uint64_t> read(uint64_t address) override;

    // Copies the pages of a range now, in one system call.
    void keep(uint64_t start, uint64_t end);

    // The process runs again, so what was not copied from this range is lost.
    void forget_rest_of(uint64_t start, uint64_t end) { lost_.emplace_back(start, end); }

private:
    std::span<const std::byte> page_at(uint64_t address);

    pid_t tid_;
    std::vector<std::vector<std::byte>> copies_;
    absl::flat_hash_map<uint64_t, std::span<const std::byte>> pages_;  // Empty if unreadable.
    std::vector<std::pair<uint64_t, uint64_t>> lost_;
};

}  // namespace sonde::capture::stacks
