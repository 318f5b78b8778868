// A hash table that owns its items, and finds them by an address that several can share. Its memory
// follows the number of items that it has held at once.
#pragma once

#include "translator/support/containers.h"

namespace sonde::translator {

// An item has the members `start` and `next_in_bucket`.
template <class Item>
class AddressIndex {
public:
    Item& add(const Item& item) {
        if (size_ == bucket_count_) grow();
        ++size_;
        auto* added = static_cast<Item*>(memory_.allocate(sizeof(Item)));
        *added = item;
        link(*added);
        return *added;
    }

    void remove(Item& item) {
        unlink(item);
        --size_;
        memory_.free(&item, sizeof item);
    }

    void move(Item& item, uint64_t start) {
        unlink(item);
        item.start = start;
        link(item);
    }

    template <class Visit>
    void for_each_at(uint64_t start, Visit visit) const {
        for (Item* item = size_ == 0 ? nullptr : bucket_for(start); item != nullptr;
             item = item->next_in_bucket) {
            if (item->start == start) visit(*item);
        }
    }

    template <class Visit>
    void for_each(Visit visit) const {
        for (const Bucket& bucket : std::span(buckets_, bucket_count_)) {
            for (Item* item = bucket.first; item != nullptr; item = item->next_in_bucket)
                visit(*item);
        }
    }

    size_t size() const { return size_; }

private:
    struct Bucket {
        Item* first;
    };

    Item*& bucket_for(uint64_t start) const {
        return buckets_[start * golden_ratio >> __builtin_clzll(bucket_count_ - 1)].first;
    }

    void link(Item& item) {
        item.next_in_bucket = bucket_for(item.start);
        bucket_for(item.start) = &item;
    }

    void unlink(Item& item) {
        Item** place = &bucket_for(item.start);
        while (*place != &item) place = &(*place)->next_in_bucket;
        *place = item.next_in_bucket;
    }

    void grow() {
        const std::span old(buckets_, bucket_count_);
        bucket_count_ = old.empty() ? page_bytes / sizeof(Bucket) : 2 * old.size();
        buckets_ = static_cast<Bucket*>(reserve(bucket_count_ * sizeof(Bucket)));
        for (Bucket& bucket : old) {
            while (Item* item = bucket.first) {
                bucket.first = item->next_in_bucket;
                link(*item);
            }
        }
        if (!old.empty()) release(old.data(), old.size_bytes());
    }

    Pool memory_;
    Bucket* buckets_ = nullptr;
    size_t bucket_count_ = 0;
    size_t size_ = 0;
};

}  // namespace sonde::translator
