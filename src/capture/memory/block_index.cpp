#include "capture/memory/block_index.h"

#include <absl/container/flat_hash_set.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.h"
#include "wire/events.h"

namespace sonde::capture {
namespace {

uint64_t start_of(const Block& block) { return block.address & ~wire::custom_block; }

// The builtin would be deleted along with its loop.
void prefetch(const auto& object) { asm volatile("prefetcht0 %0" : : "m"(object)); }

}  // namespace

// A counting sort into buckets of a few blocks each, which then serve as the index.
BlockIndex::BlockIndex(const std::function<void(const Visit&)>& for_each_block) {
    const size_t count = find_zones(for_each_block);
    if (count >> 31 != 0) base::fail("it has more than 2^31 live blocks");
    for (bucket_bits_ = 6; bucket_bits_ < zone_bits; ++bucket_bits_) {
        if (zones_.size() << (zone_bits - bucket_bits_) <= std::max<size_t>(count / 2, 8192)) break;
    }
    bucket_starts_.resize((zones_.size() << (zone_bits - bucket_bits_)) + 2);
    if (count == 0) return;

    std::vector<uint32_t*> cursors;
    const auto find_cursors = [&](std::span<const Block> blocks) {
        cursors.clear();
        for (const Block& block : blocks) {
            prefetch(*cursors.emplace_back(&bucket_starts_[bucket_of(start_of(block))]));
        }
    };
    for_each_block([&](std::span<const Block> blocks) {
        find_cursors(blocks);
        for (uint32_t* cursor : cursors) ++*cursor;
    });
    std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());

    memory_ =
        base::Mapping(count * sizeof(Entry), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
    if (!memory_) throw std::bad_alloc();
    madvise(memory_.data(), memory_.size(), MADV_HUGEPAGE);
    entries_ = {reinterpret_cast<Entry*>(memory_.data()), count};
    for_each_block([&](std::span<const Block> blocks) {
        find_cursors(blocks);
        for (const uint32_t* cursor : cursors) prefetch(entries_[*cursor - 1]);
        for (size_t i = 0; i < blocks.size(); ++i) {
            const Block& block = blocks[i];
            entries_[--*cursors[i]] = {start_of(block), block.address >> 47, block.size >> 32,
                                       static_cast<uint32_t>(block.size), block.site};
        }
    });
    sort_buckets();
}

size_t BlockIndex::find_zones(const std::function<void(const Visit&)>& for_each_block) {
    absl::flat_hash_set<uint64_t> zones;
    std::array<uint64_t, 256> recent{};  // Each a zone plus one.
    size_t count = 0;
    for_each_block([&](std::span<const Block> blocks) {
        count += blocks.size();
        for (const Block& block : blocks) {
            const uint64_t zone = start_of(block) >> zone_bits;
            if (std::exchange(recent[zone % recent.size()], zone + 1) != zone + 1)
                zones.insert(zone);
        }
    });
    zones_.assign(zones.begin(), zones.end());
    std::ranges::sort(zones_);
    return count;
}

void BlockIndex::sort_buckets() {
    for (size_t i = 0; i + 1 < bucket_starts_.size(); ++i) {
        const auto bucket =
            entries_.subspan(bucket_starts_[i], bucket_starts_[i + 1] - bucket_starts_[i]);
        if (bucket.size() < 2) continue;
        std::ranges::sort(bucket, {}, [](const Entry& entry) {
            return uint64_t{entry.start} << 1 | entry.is_custom;
        });
    }
    lowest_ = entries_.front().start;
    for (const Entry& entry : entries_) {
        span_ = std::max(span_, entry.end() + 1 - lowest_);
        const uint64_t first = entry.start >> cover_bits;
        const uint64_t last = std::min(entry.end() >> cover_bits, first + covered_.size());
        for (uint64_t part = first; part <= last; ++part) covered_[part % covered_.size()] = true;
    }
}

// For an address in no zone, the first bucket after it.
size_t BlockIndex::bucket_of(uint64_t address) const {
    const uint64_t zone = address >> zone_bits;
    size_t index = 0;
    for (size_t rest = zones_.size(); rest > 1; rest -= rest / 2) {
        index += zones_[index + rest / 2] <= zone ? rest / 2 : 0;  // No branch to mispredict.
    }
    if (zones_.empty() || zones_[index] > zone) return 0;
    if (zones_[index] < zone) return (index + 1) << (zone_bits - bucket_bits_);
    return (index << zone_bits | (address & ((1 << zone_bits) - 1))) >> bucket_bits_;
}

uint32_t BlockIndex::count_up_to(uint64_t address, size_t bucket) const {
    const auto next = std::upper_bound(
        entries_.begin() + bucket_starts_[bucket], entries_.begin() + bucket_starts_[bucket + 1],
        address, [](uint64_t wanted, const Entry& entry) { return wanted < entry.start; });
    return next - entries_.begin();
}

uint32_t BlockIndex::find(uint64_t address, size_t bucket) const {
    const uint32_t count = count_up_to(address, bucket);
    if (count == 0) return none;
    const Entry& entry = entries_[count - 1];
    return address < entry.end() || address == entry.start ? count - 1 : none;
}

void BlockIndex::find_all(std::span<const uint64_t> addresses, std::span<uint32_t> found) const {
    for (size_t i = 0; i < addresses.size(); ++i)
        prefetch(bucket_starts_[found[i] = bucket_of(addresses[i])]);
    for (size_t i = 0; i < addresses.size(); ++i) {
        const uint32_t first = std::min(bucket_starts_[found[i]], size() - 1);
        prefetch(entries_[first]);
        prefetch(entries_[std::min(first + 4, size() - 1)]);
    }
    for (size_t i = 0; i < addresses.size(); ++i) found[i] = find(addresses[i], found[i]);
}

}  // namespace sonde::capture
