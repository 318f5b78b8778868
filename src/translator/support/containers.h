// Containers of plain values for code without a heap. None has a destructor, so they can be global.
#pragma once

#include <cstring>
#include <span>

#include "translator/support/failure.h"
#include "translator/support/memory.h"

namespace sonde::translator {

// Its items never move, so a signal handler can read it while another thread adds to it.
template <class T>
class Table {
public:
    void reserve_items(size_t capacity) {
        items_ = static_cast<T*>(reserve(capacity * sizeof(T)));
        capacity_ = capacity;
    }

    T& add(const T& item) {
        if (size_ == capacity_) fail("a table of ", capacity_, " items is full");
        items_[size_] = item;
        __atomic_store_n(&size_, size_ + 1, __ATOMIC_RELEASE);
        return items_[size_ - 1];
    }

    // Puts `added` in the place of `count` items.
    void replace(size_t first, size_t count, std::span<const T> added) {
        if (size_ - count + added.size() > capacity_)
            fail("a table of ", capacity_, " items is full");
        std::memmove(items_ + first + added.size(), items_ + first + count,
                     (size_ - first - count) * sizeof(T));
        for (const T& item : added) items_[first++] = item;
        size_ += added.size() - count;
    }

    void truncate(size_t size) { size_ = size; }
    size_t size() const { return size_; }
    size_t room() const { return capacity_ - size_; }
    T& operator[](size_t index) const { return items_[index]; }
    T* begin() const { return items_; }
    T* end() const { return items_ + size_; }

private:
    T* items_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

inline constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;

// A key that is absent has the value T{}. No key is 0.
template <class T>
class Map {
public:
    T get(uint64_t key) const { return size_ == 0 ? T{} : slot_for(key).value; }

    T& at(uint64_t key) {
        if (2 * size_ >= capacity_) grow();
        Slot& slot = slot_for(key);
        size_ += slot.key == 0 ? 1 : 0;
        slot.key = key;
        return slot.value;
    }

    void clear() {
        if (slots_ != nullptr) release(slots_, capacity_ * sizeof(Slot));
        *this = {};
    }

    size_t size() const { return size_; }

private:
    struct Slot {
        uint64_t key;
        T value;
    };

    Slot& slot_for(uint64_t key) const {
        size_t index = key * golden_ratio >> __builtin_clzll(capacity_ - 1);
        while (slots_[index].key != key && slots_[index].key != 0) {
            index = (index + 1) & (capacity_ - 1);
        }
        return slots_[index];
    }

    void grow() {
        Map old = *this;
        capacity_ = capacity_ == 0 ? 1024 : 2 * capacity_;
        slots_ = static_cast<Slot*>(reserve(capacity_ * sizeof(Slot)));
        populate(slots_, capacity_ * sizeof(Slot));
        for (const Slot& slot : std::span(old.slots_, old.capacity_)) {
            if (slot.key != 0) slot_for(slot.key) = slot;
        }
        old.clear();
    }

    Slot* slots_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

}  // namespace sonde::translator
