// The recorder's end of one thread's ring. It distrusts the ring: the program may have written
// over it.
#pragma once

#include <span>
#include <string>
#include <utility>

#include "wire/events.h"
#include "wire/session.h"

namespace sonde::capture {

class RingReader {
public:
    RingReader(wire::Slot& slot, std::span<const uint64_t> words)
        : slot_(slot),
          words_(words.data()),
          mask_(words.size() - 1),
          position_(slot.tail.load()),
          head_(position_),
          released_(position_) {}

    wire::Slot& slot() const { return slot_; }

    // Takes in what has been published. No true stamp is ahead of the image's counter.
    void refresh(const std::atomic<uint64_t>& counter);

    // Skips stamps, and says whether a record follows that is older than `horizon`.
    bool has_record_before(uint64_t horizon) {
        for (; position_ != head_ && wire::kind_of(word(0)) == wire::Kind::stamp; ++position_) {
            stamp_ = wire::value_of(word(0));
        }
        if (stamp_ > newest_stamp_ && position_ != head_) [[unlikely]] {
            discard();
        }
        return position_ != head_ && stamp_ < horizon;
    }

    uint64_t stamp() const { return stamp_; }

    uint64_t words_left() const { return head_ - position_; }
    uint64_t word(size_t index) const { return words_[(position_ + index) & mask_]; }
    // `count` words from the one at `index`.
    std::string bytes(size_t index, size_t count) const;

    void prefetch() const { __builtin_prefetch(&words_[(position_ + 96) & mask_]); }
    void skip(size_t count) { position_ += count; }

    // Gives the thread its room back, at the end of a round and now and then during a long one.
    void release();
    void release_if_worthwhile() {
        if (position_ - released_ > mask_ / 4) release();
    }

    // Drops all that is unread, because it makes no sense.
    void discard() {
        position_ = head_;
        stamp_ = 0;
        ++damage_count_;
    }
    uint64_t take_damage_count() { return std::exchange(damage_count_, 0); }

private:
    wire::Slot& slot_;
    const uint64_t* words_;
    uint64_t mask_;
    uint64_t position_;
    uint64_t head_;
    uint64_t released_;
    uint64_t stamp_ = 0;
    uint64_t newest_stamp_ = 0;
    uint64_t damage_count_ = 0;
};

}  // namespace sonde::capture
