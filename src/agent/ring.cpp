#include "agent/ring.h"

#include <algorithm>
#include <ctime>

#include "agent/session.h"
#include "wire/system_call.h"

namespace sonde::agent {

void Ring::open(wire::Control& control, uint32_t slot, uint64_t* words, uint32_t image_number) {
    control_ = &control;
    slot_ = &control.slots[slot];
    words_ = words;
    mask_ = wire::ring_bytes(slot) / sizeof *words - 1;
    counter_ = &control.stamp_of(image_number);
    rewind();
}

void Ring::rewind() {
    head_ = limit_ = slot_->head.load(std::memory_order_relaxed);
    stamp_ = UINT64_MAX;
}

void Ring::send_bytes(wire::Kind kind, const void* data, size_t size, std::string_view text) {
    const size_t count = (size + text.size() + 7) / 8;
    if (!begin(1 + count)) return;
    put(wire::first_word(kind, count, 0));
    put_each(count, [&](size_t index) {
        uint64_t word = 0;
        for (size_t at = std::min(8 * index + 8, size + text.size()); at-- > 8 * index;) {
            word = word << 8 | (at < size ? static_cast<const uint8_t*>(data)[at]
                                          : static_cast<uint8_t>(text[at - size]));
        }
        return word;
    });
    publish();
}

void Ring::wait_until_read() {
    ring_doorbell(*control_);
    wait_for_tail(head_);
}

void Ring::wait_for_scan() const {
    const timespec moment{.tv_nsec = 1'000'000};
    while (control_->holds_reallocs && control_->is_recording())
        wire::system_call(SYS_nanosleep, &moment, nullptr);
}

bool Ring::make_room(size_t count) {
    const uint64_t size = mask_ + 1;
    const uint64_t end = head_ + count;
    limit_ = slot_->tail.load(std::memory_order_acquire) + size / 2;
    if (end <= limit_) return true;
    ring_doorbell(*control_);
    if (end > size && !wait_for_tail(end - size)) return false;
    limit_ = slot_->tail.load(std::memory_order_acquire) + size;
    return true;
}

bool Ring::wait_for_tail(uint64_t wanted) {
    while (slot_->tail.load() < wanted) {
        if (!check_recorder() || !control_->is_recording()) return false;
        slot_->is_waiting.store(1);
        if (slot_->tail.load() >= wanted) break;
        const timespec between_checks{.tv_nsec = 50'000'000};
        wire::system_call(SYS_futex, &slot_->is_waiting, FUTEX_WAIT, 1, &between_checks);
    }
    return true;
}

}  // namespace sonde::agent
