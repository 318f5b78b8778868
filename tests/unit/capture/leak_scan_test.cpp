#include "capture/memory/leak_scan.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "wire/events.h"

namespace sonde::capture {
namespace {

using profile::LeakKind;

BlockIndex shuffled_index(std::vector<Block> blocks, std::mt19937_64& random) {
    std::ranges::shuffle(blocks, random);
    return BlockIndex([&](const BlockIndex::Visit& visit) {
        for (size_t first = 0; first < blocks.size(); first += 37) {
            visit(std::span(blocks).subspan(first, std::min<size_t>(37, blocks.size() - first)));
        }
    });
}

// In order of address: dense runs, with gaps and sizes of every magnitude among them.
std::vector<Block> scattered_blocks(std::mt19937_64& random, uint32_t count) {
    const auto length = [&] { return random() % (uint64_t{1} << (random() % 20 == 0 ? 35 : 7)); };
    std::vector<Block> blocks;
    for (uint64_t address = 4096; blocks.size() < count;) {
        address += random() % 2 == 0 ? 0 : length();
        blocks.push_back({address, length(), static_cast<uint32_t>(blocks.size())});
        address += std::max<uint64_t>(blocks.back().size, 1);
    }
    return blocks;
}

uint32_t find_slowly(std::span<const Block> blocks, uint64_t address) {
    const auto found = std::ranges::find_if(blocks, [&](const Block& block) {
        return address - block.address < std::max<uint64_t>(block.size, 1);
    });
    return found != blocks.end() ? found->site : BlockIndex::none;
}

TEST(BlockIndex, AgreesWithASearchOfEveryBlock) {
    for (uint32_t seed = 0; seed < 12; ++seed) {
        std::mt19937_64 random(seed);
        const std::vector<Block> blocks = scattered_blocks(random, 1 + seed * seed * 3);
        const BlockIndex index = shuffled_index(blocks, random);
        ASSERT_EQ(index.size(), blocks.size());

        std::vector<uint64_t> addresses = {1, uint64_t{1} << 47, UINT64_MAX};
        for (const Block& block : blocks) {
            ASSERT_EQ(index[block.site].start, block.address);
            ASSERT_EQ(index[block.site].size(), block.size);
            ASSERT_EQ(index[block.site].site, block.site);
            const uint64_t end = block.address + block.size;
            addresses.insert(addresses.end(), {block.address - 1, block.address, end - 1, end,
                                               block.address + random() % (2 * block.size + 1)});
        }
        std::vector<uint32_t> together(addresses.size());
        index.find_all(addresses, together);
        for (size_t i = 0; i < addresses.size(); ++i) {
            const uint64_t address = addresses[i];
            const uint32_t wanted = find_slowly(blocks, address);
            ASSERT_EQ(index.find(address), wanted) << seed << " " << address;
            ASSERT_EQ(together[i], wanted) << seed << " " << address;
            ASSERT_TRUE(wanted == BlockIndex::none || index.may_point_in(address));
            ASSERT_EQ(
                index.count_below(address),
                std::ranges::lower_bound(blocks, address, {}, &Block::address) - blocks.begin());
        }
    }
}

TEST(BlockIndex, FindsNothingWhenEmpty) {
    std::mt19937_64 random(1);
    const BlockIndex index = shuffled_index({}, random);
    EXPECT_EQ(index.find(4096), BlockIndex::none);
    EXPECT_FALSE(index.may_point_in(4096));
}

TEST(BlockIndex, PrefersACustomBlockToItsPool) {
    std::mt19937_64 random(1);
    const BlockIndex index =
        shuffled_index({{4096, 1000, 0}, {4096 | wire::custom_block, 100, 1}}, random);
    EXPECT_EQ(index[index.find(4096)].site, 1U);
    EXPECT_EQ(index[index.find(4100)].site, 1U);
}

// Blocks in the test's own memory, each of a site of its own, and random pointers among them.
class RandomHeap {
public:
    RandomHeap(uint64_t seed, uint32_t count)
        : random_(seed), links_(count), roots_(count / 8 + 1) {
        // Some are too large, or too far apart, to be read together.
        const auto words = [&] { return random_() % (random_() % 40 == 0 ? 40'000 : 12); };
        size_t used = 0;
        for (uint32_t site = 0; site < count; ++site) {
            blocks_.push_back({8 * used, 32 + 8 * words() + random_() % 8, site});
            used += blocks_.back().size / 8 + 1 + words();
        }
        memory_.resize(used);
        for (Block& block : blocks_) block.address += reinterpret_cast<uint64_t>(memory_.data());
        for (const Block& block : blocks_) {
            auto* first = reinterpret_cast<uint64_t*>(block.address);
            for (uint64_t* word : {first, first + 2, first + block.size / 8 - 1}) {
                if (random_() % 8 < 1 + seed % 4) *word = point(links_[block.site]);
            }
            std::vector<Link> ignored;
            first[block.size / 8] = point(ignored);  // Not wholly within the block.
        }
        for (uint64_t& word : roots_) word = point(root_links_);
    }

    std::vector<profile::LeakRow> scan() {
        Area area;
        area.start = reinterpret_cast<uint64_t>(roots_.data());
        area.end = area.start + 8 * roots_.size();
        area.is_readable = true;
        area.anonymous = area.size();
        const Survey survey{.areas = {area}};
        RemoteMemory memory(getpid());
        Journal journal;
        RootTable table(journal);
        const BlockIndex index = shuffled_index(blocks_, random_);
        const PointerGraph graph(index, memory, survey);
        Roots roots(memory, survey, index, {}, false, table);
        return classify_blocks(index, graph, roots, blocks_.size());
    }

    std::set<uint32_t> reached_from_roots(bool by_any) const { return reach(root_links_, by_any); }
    std::set<uint32_t> reached_from(uint32_t site, const std::set<uint32_t>& avoided) const {
        return reach(links_[site], true, avoided);
    }
    uint64_t size_of(uint32_t site) const { return blocks_[site].size; }

private:
    struct Link {
        uint32_t target;
        bool is_interior;
    };

    uint64_t point(std::vector<Link>& links) {
        const Block& target = blocks_[random_() % blocks_.size()];
        links.push_back({target.site, random_() % 4 == 0});
        return target.address + (links.back().is_interior ? 1 + random_() % (target.size - 1) : 0);
    }

    std::set<uint32_t> reach(std::vector<Link> pending, bool by_any,
                             const std::set<uint32_t>& avoided = {}) const {
        std::set<uint32_t> reached;
        while (!pending.empty()) {
            const Link link = pending.back();
            pending.pop_back();
            if ((link.is_interior && !by_any) || avoided.contains(link.target)) continue;
            if (reached.insert(link.target).second)
                std::ranges::copy(links_[link.target], std::back_inserter(pending));
        }
        return reached;
    }

    std::mt19937_64 random_;
    std::vector<Block> blocks_;
    std::vector<uint64_t> memory_;
    std::vector<std::vector<Link>> links_;
    std::vector<uint64_t> roots_;
    std::vector<Link> root_links_;
};

// Any block of a lost cycle may lead it, so the leaders are checked by what must hold of them: only
// one in a cycle is reached by another (as in Memcheck), and each block's holder reaches it.
void check_lost(const RandomHeap& heap, std::span<const profile::LeakRow> rows,
                const std::set<uint32_t>& kept) {
    std::map<uint32_t, std::set<uint32_t>> held;
    for (const profile::LeakRow& row : rows) {
        const uint32_t site = base::index(row.site);
        if (row.kind == LeakKind::definite) held[site] = heap.reached_from(site, kept);
    }
    for (const auto& [leader, blocks] : held) {
        for (const uint32_t block : blocks) {
            EXPECT_TRUE(!held.contains(block) || held.at(block).contains(block)) << leader;
        }
    }
    for (const profile::LeakRow& row : rows) {
        if (row.kind != LeakKind::indirect) continue;
        EXPECT_TRUE(held.at(base::index(row.holder.value())).contains(base::index(row.site)));
    }
}

TEST(LeakScan, AgreesWithTheDefinitions) {
    std::map<LeakKind, int> seen;
    for (uint32_t seed = 0; seed < 100; ++seed) {
        SCOPED_TRACE(seed);
        const uint32_t count = 1 + 3 * seed;
        RandomHeap heap(seed, count);
        const std::vector<profile::LeakRow> rows = heap.scan();
        const std::set<uint32_t> reachable = heap.reached_from_roots(false);
        const std::set<uint32_t> kept = heap.reached_from_roots(true);
        ASSERT_EQ(rows.size(), count);
        for (const profile::LeakRow& row : rows) {
            const uint32_t site = base::index(row.site);
            ASSERT_EQ(row.bytes, heap.size_of(site));
            ASSERT_EQ(row.kind == LeakKind::reachable, reachable.contains(site)) << site;
            ASSERT_EQ(row.kind >= LeakKind::possible, kept.contains(site)) << site;
            ASSERT_EQ(row.root.has_value(), kept.contains(site));
            ++seen[row.kind];
        }
        check_lost(heap, rows, kept);
    }
    EXPECT_EQ(seen.size(), 4U);
}

}  // namespace
}  // namespace sonde::capture
