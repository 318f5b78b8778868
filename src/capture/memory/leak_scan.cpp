#include "capture/memory/leak_scan.h"

#include <algorithm>
#include <deque>
#include <tuple>

namespace sonde::capture {
namespace {

using profile::LeakKind;
using profile::LeakRow;

constexpr uint32_t none = UINT32_MAX;
constexpr size_t most_holders_per_site = 3;

// Sums blocks by site, kind and holders.
class Tally {
public:
    explicit Tally(size_t site_count) : latest_(site_count, none) {}

    void add(const BlockIndex::Entry& block, LeakKind kind, uint32_t root, uint32_t holder) {
        const Key key{block.site, kind, root, holder};
        uint32_t& latest = latest_[block.site];
        if (latest == none || sums_[latest].key != key) {
            latest = indices_.try_emplace(key, sums_.size()).first->second;
            if (latest == sums_.size()) sums_.push_back({key});
        }
        ++sums_[latest].blocks;
        sums_[latest].bytes += block.size();
    }

    std::vector<LeakRow> rows() {
        std::ranges::sort(sums_, {}, [](const Sum& sum) {
            return std::tuple(std::get<0>(sum.key), std::get<1>(sum.key), ~sum.bytes, sum.key);
        });
        std::vector<LeakRow> rows;
        size_t rank = 0;
        for (const Sum& sum : sums_) {
            const auto& [site, kind, root, holder] = sum.key;
            LeakRow row{.site = profile::SiteId{site}, .kind = kind};
            const bool continues =
                !rows.empty() && rows.back().site == row.site && rows.back().kind == kind;
            rank = continues ? rank + 1 : 0;
            const bool is_lesser = rank >= most_holders_per_site && kind != LeakKind::indirect;
            if (!is_lesser && root != none) row.root = profile::RootId{root};
            if (!is_lesser && holder != none) row.holder = profile::SiteId{holder};
            if (!is_lesser || rank == most_holders_per_site) rows.push_back(row);
            rows.back().blocks += sum.blocks;
            rows.back().bytes += sum.bytes;
        }
        return rows;
    }

private:
    using Key = std::tuple<uint32_t, LeakKind, uint32_t, uint32_t>;
    struct Sum {
        Key key;
        uint64_t blocks = 0;
        uint64_t bytes = 0;
    };

    std::vector<Sum> sums_;
    absl::flat_hash_map<Key, uint32_t> indices_;
    std::vector<uint32_t> latest_;  // By site: the sum that it last added to.
};

class Marker {
public:
    Marker(const BlockIndex& blocks, const PointerGraph& graph, size_t site_count)
        : blocks_(blocks),
          graph_(graph),
          is_marked_(blocks.size()),
          is_suspect_(blocks.size()),
          unmarked_(blocks.size()),
          tally_(site_count) {}

    void mark_reachable(Roots& roots) {
        for (uint32_t block = 0; block < blocks_.size(); ++block) {
            if (graph_.is_pool(block)) spread({block}, LeakKind::reachable);
        }
        roots.for_each([&](uint32_t block, uint64_t address, const Roots::Name& name) {
            if (is_marked_[block]) return true;
            if (graph_.counts_as_start(block, address)) {
                spread({block, base::index(name())}, LeakKind::reachable);
            } else if (!is_suspect_[block]) {
                suspect({block, base::index(name())});
            }
            return unmarked_ != 0;
        });
    }

    void mark_possible() {
        for (const Chain& chain : suspects_) {
            if (!is_marked_[chain.block]) spread(chain, LeakKind::possible);
        }
    }

    // Each lost block in turn leads those that it reaches, until a later one turns out to reach it.
    void mark_lost() {
        if (unmarked_ == 0) return;
        const LargeArray<uint32_t> leaders(blocks_.size());
        std::ranges::fill(leaders, none);
        for (uint32_t leader = 0; leader < blocks_.size(); ++leader) {
            if (!is_marked_[leader] && leaders[leader] == none) gather(leader, leaders);
        }
        for (uint32_t block = 0; block < blocks_.size(); ++block) {
            if (leaders[block] == none) continue;
            uint32_t leader = block;
            while (leaders[leader] != leader) leader = leaders[leader] = leaders[leaders[leader]];
            const bool is_leader = leader == block;
            tally_.add(blocks_[block], is_leader ? LeakKind::definite : LeakKind::indirect, none,
                       is_leader ? none : blocks_[leader].site);
        }
    }

    std::vector<LeakRow> rows() { return tally_.rows(); }

private:
    struct Chain {
        uint32_t block = 0;
        uint32_t root = none;
        uint32_t holder = none;
    };

    // A block on its way to being counted, and what is known of the one that points to it.
    struct Visit {
        uint32_t block;
        uint32_t parent_site;
        uint32_t parent_holder;
    };

    void suspect(Chain chain) {
        is_suspect_[chain.block] = true;
        suspects_.push_back(chain);
    }

    // Breadth first, so that the blocks of a level can be fetched ahead.
    void spread(Chain start, LeakKind kind) {
        constexpr size_t ahead = 12;
        is_marked_[start.block] = true;
        next_level_.push_back({start.block, blocks_[start.block].site, start.holder});
        for (; !next_level_.empty(); level_.clear()) {
            std::swap(level_, next_level_);
            for (size_t i = 0; i < level_.size(); ++i) {
                if (i + ahead < level_.size()) fetch(level_[i + ahead].block);
                visit(level_[i], start.root, kind);
            }
            unmarked_ -= level_.size();
        }
    }

    void fetch(uint32_t block) const {
        graph_.prefetch_edges(block);
        prefetch(blocks_[block]);
    }

    void visit(Visit at, uint32_t root, LeakKind kind) {
        const BlockIndex::Entry& block = blocks_[at.block];
        const uint32_t holder = block.site != at.parent_site ? at.parent_site : at.parent_holder;
        for (const PointerGraph::Edge edge : graph_.edges_from(at.block)) {
            const uint32_t target = edge.target();
            if (next_level_.empty()) fetch(target);  // In a list, this is the only head start.
            if (is_marked_[target]) continue;
            if (!edge.is_interior() || kind == LeakKind::possible) {
                is_marked_[target] = true;
                next_level_.push_back({target, block.site, holder});
            } else if (!is_suspect_[target]) {
                suspect({target, root, blocks_[target].site != block.site ? block.site : holder});
            }
        }
        tally_.add(block, kind, root, holder);
    }

    void gather(uint32_t leader, std::span<uint32_t> leaders) {
        leaders[leader] = leader;
        for (pending_ = {leader}; !pending_.empty();) {
            const uint32_t block = pending_.back();
            pending_.pop_back();
            for (const PointerGraph::Edge edge : graph_.edges_from(block)) {
                const uint32_t target = edge.target();
                if (is_marked_[target]) continue;
                if (leaders[target] == none) pending_.push_back(target);
                if (leaders[target] == none || leaders[target] == target) leaders[target] = leader;
            }
        }
    }

    const BlockIndex& blocks_;
    const PointerGraph& graph_;
    // As bits, which fit in the processor's cache.
    std::vector<bool> is_marked_;
    std::vector<bool> is_suspect_;
    size_t unmarked_;
    std::vector<Visit> level_;
    std::vector<Visit> next_level_;
    std::deque<Chain> suspects_;  // Blocks with an interior pointer from what is reachable.
    std::vector<uint32_t> pending_;
    Tally tally_;
};

}  // namespace

std::vector<LeakRow> classify_blocks(const BlockIndex& blocks, const PointerGraph& graph,
                                     Roots& roots, size_t site_count) {
    if (blocks.size() == 0) return {};
    Marker marker(blocks, graph, site_count);
    marker.mark_reachable(roots);
    marker.mark_possible();
    marker.mark_lost();
    return marker.rows();
}

}  // namespace sonde::capture
