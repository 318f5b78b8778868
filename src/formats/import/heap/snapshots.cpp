#include "formats/import/heap/snapshots.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace sonde::formats {
namespace {

// Massif details a peak only when something is freed after it, so the largest snapshot of a heap
// that grows to the end has no tree. The largest tree that there is says more than none.
void explain_largest_snapshot(Builder& builder, std::vector<HeapSnapshot>& snapshots) {
    const auto largest = std::ranges::max_element(snapshots, {}, &HeapSnapshot::bytes);
    const auto detailed = std::ranges::max_element(snapshots, {}, [](const HeapSnapshot& each) {
        return each.holders.empty() ? 0 : each.bytes;
    });
    if (largest->bytes == 0 || (!detailed->holders.empty() && detailed->bytes == largest->bytes)) {
        return;
    }
    const auto size = [](uint64_t bytes) { return base::format_bytes(static_cast<double>(bytes)); };
    std::string text = fmt::format("the largest snapshot, number {} with {}, has no stacks",
                                   largest - snapshots.begin(), size(largest->bytes));
    uint64_t rest = largest->bytes;
    if (!detailed->holders.empty()) {
        text += fmt::format(". Those shown are of snapshot {}, with {}",
                            detailed - snapshots.begin(), size(detailed->bytes));
        largest->holders = detailed->holders;
        rest -= detailed->bytes;
    }
    largest->holders.emplace_back(
        builder.stack(profile::StackId::empty, add_label_frame(builder, "[not detailed]")), rest);
    builder.warn("peak-not-detailed", text + '.', "Run Massif with --detailed-freq=1.");
}

// A row's extra bytes have 32 bits.
void add_extra_rows(profile::Profile& profile, profile::SiteId site, uint64_t from, uint64_t to) {
    for (uint64_t left = std::max(from, to) - std::min(from, to); left != 0;) {
        const auto part = static_cast<uint32_t>(std::min<uint64_t>(left, UINT32_MAX));
        profile::HeapRow& row = profile.heap_rows.emplace_back(profile::HeapRow{site});
        (to > from ? row.extra_allocated : row.extra_freed) = part;
        left -= part;
    }
}

}  // namespace

profile::FrameId add_label_frame(Builder& builder, std::string text) {
    profile::Profile& profile = builder.profile();
    return profile.frames.add(
        {profile.modules.add({.path = std::move(text), .kind = profile::ModuleKind::label})});
}

void add_snapshot_steps(Builder& builder, std::vector<HeapSnapshot> snapshots) {
    if (snapshots.empty()) return;
    explain_largest_snapshot(builder, snapshots);
    profile::Profile& profile = builder.profile();
    absl::flat_hash_map<profile::StackId, profile::SiteId> sites;
    const auto site_of = [&](profile::StackId stack) {
        const auto [entry, is_new] = sites.try_emplace(stack);
        if (is_new) {
            entry->second =
                profile.heap_sites.add({.stack = stack, .size_class = profile::size_class(0)});
        }
        return entry->second;
    };
    const profile::SiteId unplaced = site_of(profile::StackId::empty);
    const bool has_stacks = std::ranges::max(snapshots, {}, &HeapSnapshot::stacks).stacks != 0;

    std::map<profile::SiteId, std::pair<uint64_t, uint64_t>> held;  // Before, and now.
    uint64_t extra = 0;
    for (const HeapSnapshot& snapshot : snapshots) {
        uint64_t rest = snapshot.bytes;
        for (const auto& [stack, bytes] : snapshot.holders) {
            held[site_of(stack)].second += bytes;
            rest -= bytes;
        }
        held[unplaced].second += rest;
        const size_t first_row = profile.heap_rows.size();
        for (auto& [site, amounts] : held) {
            const auto [before, now] = std::exchange(amounts, {amounts.second, 0});
            const uint64_t kept = std::min(before, now);
            if (before != now) {
                profile.heap_rows.push_back(
                    {.site = site, .allocated = now - kept, .freed = before - kept});
            }
        }
        std::erase_if(held, [](const auto& entry) { return entry.second.first == 0; });
        add_extra_rows(profile, unplaced, std::exchange(extra, snapshot.extra), snapshot.extra);
        profile.heap_steps.push_back(
            {.time = snapshot.time,
             .row_count = static_cast<uint32_t>(profile.heap_rows.size() - first_row)});
        if (has_stacks) {
            profile.memory_splits.push_back({.time = snapshot.time, .stacks = snapshot.stacks});
        }
    }
    profile.run.duration = snapshots.back().time;
}

}  // namespace sonde::formats
