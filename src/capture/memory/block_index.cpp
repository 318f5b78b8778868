#include "capture/memory/block_index.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "base/error.h"
#include "wire/events.h"

namespace sonde::capture {
namespace {

uint64_t start_of(const Block& block) { return block.address & ~wire::custom_block; }

using Entry = BlockIndex::Entry;

constexpr unsigned part_bits = 20;
constexpr size_t padding = 8;

uint32_t key_in_part(const Entry& entry) {
    return (entry.start & ((1 << part_bits) - 1)) << 1 | entry.is_custom;
}

// Moves entries in order of some bits of their key, keeping the order of equals.
template <unsigned shift, unsigned bits>
void sort_by_digit(std::span<const Entry> from, std::span<Entry> to) {
    const auto digit = [](const Entry& entry) {
        return key_in_part(entry) >> shift & ((1 << bits) - 1);
    };
    std::array<uint32_t, 1 << bits> places{};
    for (const Entry& entry : from) ++places[digit(entry)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const Entry& entry : from) to[places[digit(entry)]++] = entry;
}

void sort_part(std::span<Entry> part, std::vector<Entry>& spare) {
    if (part.size() < 200) {
        std::ranges::sort(part, {}, key_in_part);
        return;
    }
    spare.resize(part.size());
    sort_by_digit<0, 12>(part, spare);
    sort_by_digit<12, part_bits + 1 - 12>(spare, part);
}

// A counter for each megabyte of the zones that are in use.
template <unsigned zone_bits>
class PartCounters {
public:
    using Zone = std::array<uint32_t, 1 << (zone_bits - part_bits)>;

    uint32_t& at(uint64_t address) {
        const uint64_t number = address >> zone_bits;
        auto& [known, zone] = recent_[number % recent_.size()];
        if (zone == nullptr || known != number) {
            known = number;
            zone = &zones_[number];
        }
        return (*zone)[(address >> part_bits) % zone->size()];
    }

    std::map<uint64_t, Zone>& zones() { return zones_; }

private:
    std::map<uint64_t, Zone> zones_;
    std::array<std::pair<uint64_t, Zone*>, 1024> recent_{};
};

}  // namespace

BlockIndex::BlockIndex(const std::function<void(const Visit&)>& for_each_block) {
    sort_blocks(for_each_block);
    make_buckets();
}

// First into parts of a megabyte, each of which is then sorted within the processor's cache.
void BlockIndex::sort_blocks(const std::function<void(const Visit&)>& for_each_block) {
    PartCounters<zone_bits> parts;
    size_t count = 0;
    for_each_block([&](std::span<const Block> blocks) {
        count += blocks.size();
        for (const Block& block : blocks) ++parts.at(start_of(block));
    });
    if (count >> 30 != 0) base::fail("it has more than 2^30 live blocks");
    for (auto& [number, zone] : parts.zones()) {
        zones_.push_back(number);
        for (uint32_t& part : zone) size_ += std::exchange(part, size_);
    }
    entries_ = LargeArray<Entry>(size_ + padding);
    std::ranges::fill(entries_.last(padding), Entry{.start = wire::custom_block - 1});
    for_each_block([&](std::span<const Block> blocks) {
        for (const Block& block : blocks) {
            const uint32_t place = parts.at(start_of(block))++;
            entries_[place] = {start_of(block), block.address >> 47, block.size >> 32,
                               static_cast<uint32_t>(block.size), block.site};
            prefetch(entries_[place + padding]);
        }
    });
    std::vector<Entry> spare;
    uint32_t start = 0;
    for (const auto& [number, zone] : parts.zones()) {
        for (const uint32_t end : zone) {
            sort_part(entries_.subspan(start, end - start), spare);
            start = end;
        }
    }
}

void BlockIndex::make_buckets() {
    for (bucket_bits_ = 6; bucket_bits_ < zone_bits; ++bucket_bits_) {
        if (zones_.size() << (zone_bits - bucket_bits_) <= std::max<size_t>(size_ / 2, 8192)) break;
    }
    bucket_starts_ = LargeArray<uint32_t>((zones_.size() << (zone_bits - bucket_bits_)) + 2);
    lowest_ = entries_.front().start;
    uint64_t next_part = 0;  // Those below it are covered, where a block reaches them.
    for (const Entry& entry : entries_.first(size_)) {
        ++bucket_starts_[bucket_of(entry.start) + 1];
        span_ = std::max(span_, entry.end() + 1 - lowest_);
        const uint64_t first = entry.start >> cover_bits;
        const uint64_t last = std::min(entry.end() >> cover_bits, first + covered_.size());
        for (next_part = std::max(next_part, first); next_part <= last; ++next_part) {
            covered_[next_part % covered_.size()] = true;
        }
    }
    std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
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
    // Nearly every bucket is small, and counting has no branch to mispredict.
    if (const uint32_t first = bucket_starts_[bucket]; bucket_starts_[bucket + 1] - first <= 4) {
        uint32_t count = first;
        for (const Entry& entry : entries_.subspan(first, 4))
            count += entry.start <= address ? 1 : 0;
        return std::min(count, size_);
    }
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
        prefetch(entries_[bucket_starts_[found[i]]]);
        prefetch(entries_[bucket_starts_[found[i]] + 3]);
    }
    for (size_t i = 0; i < addresses.size(); ++i) found[i] = find(addresses[i], found[i]);
}

}  // namespace sonde::capture
