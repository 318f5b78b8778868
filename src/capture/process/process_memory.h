#pragma once

#include <array>
#include <cstring>

#include "capture/process/proc.h"
#include "unwind/machine.h"

namespace sonde::capture {

// The stack of another process's thread that is not running. Walks go upward, so it reads ahead.
class ProcessMemory final : public unwind::Memory {
public:
    explicit ProcessMemory(pid_t tid) : tid_(tid) {}

    std::optional<uint64_t> read(uint64_t address) override {
        uint64_t word = 0;
        if (address < start_ || address - start_ + sizeof word > size_) {
            start_ = address & ~uint64_t{1023};
            size_ = read_memory(tid_, start_, bytes_);
            if (address - start_ + sizeof word > size_) return std::nullopt;
        }
        std::memcpy(&word, &bytes_[address - start_], sizeof word);
        return word;
    }

private:
    pid_t tid_;
    uint64_t start_ = 0;
    size_t size_ = 0;
    std::array<std::byte, 8192> bytes_{};
};

}  // namespace sonde::capture
