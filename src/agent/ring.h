#pragma once

#include <cstdint>

#include "wire/events.h"
#include "wire/session.h"

namespace sonde::agent {

// A thread's end of its ring: `begin`, `put` the words, `publish`.
class Ring {
public:
    void open(wire::Control& control, uint32_t slot, uint64_t* words, uint32_t image_number);

    wire::Control* control() const { return control_; }

    // Makes room for `count` words and stamps them. False if the recorder has gone.
    [[gnu::always_inline]] bool begin(size_t count) {
        if (head_ + count + 1 > limit_ && !make_room(count + 1)) [[unlikely]] {
            return false;
        }
        if (counter_->load(std::memory_order_acquire) != stamp_) [[unlikely]] {
            stamp_ = counter_->fetch_add(1) + 1;
            put(wire::first_word(wire::Kind::stamp, 0, stamp_));
        }
        return true;
    }

    void put(uint64_t word) { words_[head_++ & mask_] = word; }

    // Puts `count` words, the one at each index given by `word_at`.
    template <class WordAt>
    [[gnu::always_inline]] void put_each(size_t count, WordAt word_at) {
        uint64_t* const words = words_;
        const uint64_t head = head_;
        const uint64_t mask = mask_;
        for (size_t i = 0; i < count; ++i) words[(head + i) & mask] = word_at(i);
        head_ = head + count;
    }

    void publish() {
        const uint64_t head = head_;
        // The recorder's core read this line last.
        __builtin_prefetch(&words_[(head + 64) & mask_], 1);
        slot_->head.store(head, std::memory_order_release);
    }

    // A record of one word.
    [[gnu::always_inline]] void send(wire::Kind kind, uint64_t value) {
        if (!begin(1)) return;
        put(wire::first_word(kind, 0, value));
        publish();
    }

    // A record that holds a struct and then some text.
    void send_bytes(wire::Kind kind, const void* data, size_t size, std::string_view text = {});

    void wait_until_read();

    [[gnu::always_inline]] void wait_while_reallocs_are_held() const {
        if (control_->holds_reallocs.load(std::memory_order_relaxed)) [[unlikely]] {
            wait_for_scan();
        }
    }

    // Drops a half-written record.
    void rewind();

private:
    void wait_for_scan() const;
    bool make_room(size_t count);
    bool wait_for_tail(uint64_t wanted);

    uint64_t* words_ = nullptr;
    uint64_t mask_ = 0;
    uint64_t head_ = 0;
    uint64_t limit_ = 0;  // Beyond this, look at the tail again.
    uint64_t stamp_ = 0;
    std::atomic<uint64_t>* counter_ = nullptr;
    wire::Slot* slot_ = nullptr;
    wire::Control* control_ = nullptr;
};

}  // namespace sonde::agent
