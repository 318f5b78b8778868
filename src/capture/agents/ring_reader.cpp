#include "capture/agents/ring_reader.h"

#include <cstring>

#include "capture/agents/session.h"

namespace sonde::capture {

void RingReader::refresh(const std::atomic<uint64_t>& counter) {
    head_ = slot_.head.load(std::memory_order_acquire);
    newest_stamp_ = counter.load() & wire::value_mask;
    if (words_left() > mask_ + 1) discard();
    if (slot_.tail.load(std::memory_order_relaxed) != released_) [[unlikely]] {
        ++damage_count_;
        slot_.tail.store(released_);
    }
}

std::string RingReader::bytes(size_t index, size_t count) const {
    std::string result(count * sizeof(uint64_t), '\0');
    for (size_t i = 0; i < count; ++i) {
        const uint64_t value = word(index + i);
        std::memcpy(&result[i * sizeof value], &value, sizeof value);
    }
    return result;
}

void RingReader::release() {
    if (released_ == position_) return;
    released_ = position_;
    slot_.tail.store(position_);
    wake(slot_);
}

}  // namespace sonde::capture
