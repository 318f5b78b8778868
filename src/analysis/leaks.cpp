#include "analysis/leaks.h"

#include <algorithm>
#include <map>

#include "analysis/arithmetic.h"

namespace sonde::analysis {
namespace {

using profile::LeakKind;
using profile::LeakRow;
using profile::SiteId;

// The site that answers for a row in the list of one kind, if any does.
std::optional<SiteId> answering_site(const LeakRow& row, LeakKind kind) {
    if (row.kind == kind) return row.site;
    if (kind != LeakKind::definite || row.kind != LeakKind::indirect) return std::nullopt;
    return row.holder.value_or(row.site);
}

template <class Item>
void sort_by_bytes(std::vector<Item>& items) {
    std::ranges::stable_sort(items, std::greater(), [](auto& item) { return item.amount.bytes; });
}

}  // namespace

Leaks leaks(const Selection& selection, const Origins& origins, LeakKind kind,
            const Listing& listing) {
    const profile::Profile& profile = selection.profile();
    Costs costs{selection.measure(leak_metrics[static_cast<size_t>(kind)])};
    costs.measure.total = 0;
    for (const LeakRow& row : selection.scans().rows) {
        const auto id = answering_site(row, kind);
        if (!id) continue;
        const profile::HeapSite& site = profile.heap_sites[*id];
        costs.charges.push_back({site.stack, site.thread, static_cast<int64_t>(row.bytes)});
        add(costs.measure.total, costs.charges.back().value);
    }
    Leaks result{kind, Sources(origins, costs, listing)};
    result.rows.resize(result.sources.top().size());

    const auto line_of = [&](std::optional<SiteId> site) {
        return site ? origins[profile.heap_sites[*site].stack].line : Origins::none;
    };
    std::map<std::pair<uint32_t, uint32_t>, Amount> dependents;
    std::map<std::tuple<uint32_t, std::optional<profile::RootId>, uint32_t>, Amount> keepers;
    for (const LeakRow& row : selection.scans().rows) {
        const auto site = answering_site(row, kind);
        const uint32_t index = site ? result.sources.row_of(*site) : Sources::none;
        if (index == Sources::none) continue;
        Leak& leak = result.rows[index];
        (row.kind == kind ? leak.direct : leak.indirect).add(row);
        if (row.kind != kind) {
            dependents[{index, line_of(row.site)}].add(row);
        } else if (kind != LeakKind::definite) {
            // Blocks that one line allocates on different stacks are alike to the reader.
            const uint32_t holder = line_of(row.holder);
            const bool says_more = kind == LeakKind::indirect || holder != line_of(row.site);
            keepers[{index, row.root, says_more ? holder : Origins::none}].add(row);
        }
    }
    for (const auto& [key, amount] : dependents) {
        if (key.second == Origins::none) continue;
        result.rows[key.first].dependents.push_back({profile.lines[key.second], amount});
    }
    for (const auto& [key, amount] : keepers) {
        const auto [index, root, line] = key;
        Keeper keeper{.root = root, .amount = amount};
        if (line != Origins::none) keeper.block = profile.lines[line];
        result.rows[index].keepers.push_back(keeper);
    }
    for (Leak& leak : result.rows) {
        sort_by_bytes(leak.dependents);
        sort_by_bytes(leak.keepers);
    }
    return result;
}

}  // namespace sonde::analysis
