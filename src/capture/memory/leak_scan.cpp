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
          states_(blocks.size()),
          unmarked_(blocks.size()),
          tally_(site_count) {}

    void mark_reachable(Roots& roots) {
        for (uint32_t block = 0; block < blocks_.size(); ++block) {
            if (graph_.is_pool(block)) spread({block}, LeakKind::reachable);
        }
        roots.for_each([&](uint32_t block, uint64_t address, const Roots::Name& name) {
            if (states_[block] == State::marked) return true;
            if (graph_.counts_as_start(block, address)) {
                spread({block, base::index(name())}, LeakKind::reachable);
            } else if (states_[block] == State::unseen) {
                suspect({block, base::index(name())});
            }
            return unmarked_ != 0;
        });
    }

    void mark_possible() {
        for (const Chain& chain : suspects_) {
            if (states_[chain.block] != State::marked) spread(chain, LeakKind::possible);
        }
    }

    // Each lost block in turn leads those that it reaches, until a later one turns out to reach it.
    void mark_lost() {
        if (unmarked_ == 0) return;
        std::vector<uint32_t> leaders(blocks_.size(), none);
        for (uint32_t leader = 0; leader < blocks_.size(); ++leader) {
            if (states_[leader] == State::unseen && leaders[leader] == none)
                gather(leader, leaders);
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
    enum class State : uint8_t { unseen, suspected, marked };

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
        states_[chain.block] = State::suspected;
        suspects_.push_back(chain);
    }

    // Breadth first, so that the blocks in the queue can be fetched ahead.
    void spread(Chain start, LeakKind kind) {
        states_[start.block] = State::marked;
        queue_.push_back({start.block, blocks_[start.block].site, start.holder});
        for (; !queue_.empty(); queue_.pop_front(), --unmarked_) {
            const Visit visit = queue_.front();
            const BlockIndex::Entry& block = blocks_[visit.block];
            const uint32_t holder =
                block.site != visit.parent_site ? visit.parent_site : visit.parent_holder;
            tally_.add(block, kind, start.root, holder);
            for (const PointerGraph::Edge edge : graph_.edges_from(visit.block)) {
                const uint32_t target = edge.target();
                if (states_[target] == State::marked) continue;
                if (!edge.is_interior() || kind == LeakKind::possible) {
                    states_[target] = State::marked;
                    __builtin_prefetch(&blocks_[target]);
                    queue_.push_back({target, block.site, holder});
                } else if (states_[target] == State::unseen) {
                    suspect({target, start.root,
                             blocks_[target].site != block.site ? block.site : holder});
                }
            }
        }
    }

    void gather(uint32_t leader, std::vector<uint32_t>& leaders) {
        leaders[leader] = leader;
        for (pending_ = {leader}; !pending_.empty();) {
            const uint32_t block = pending_.back();
            pending_.pop_back();
            for (const PointerGraph::Edge edge : graph_.edges_from(block)) {
                const uint32_t target = edge.target();
                if (states_[target] == State::marked) continue;
                if (leaders[target] == none) pending_.push_back(target);
                if (leaders[target] == none || leaders[target] == target) leaders[target] = leader;
            }
        }
    }

    const BlockIndex& blocks_;
    const PointerGraph& graph_;
    std::vector<State> states_;
    size_t unmarked_;
    std::deque<Visit> queue_;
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
