#include "capture/checking/loss_records.h"

#include <algorithm>

#include "base/text.h"
#include "capture/process/glibc_files.h"

namespace sonde::capture {
namespace {

using profile::LeakKind;
using profile::LeakRow;

bool is_wanted_change(uint8_t delta, const profile::LossRecord::Change& change, bool is_new) {
    switch (delta) {
        case 1:
            return change.bytes > 0 || change.indirect_bytes > 0 || change.blocks > 0;
        case 2:
            return change.bytes != 0 || change.indirect_bytes != 0 || change.blocks != 0;
        case 3:
            return is_new;
        default:
            return true;
    }
}

}  // namespace

LossRecords::Key LossRecords::key_of(LeakKind kind, profile::SiteId site) const {
    std::span<const SpotId> stack = stacks_.stack(base::index(site));
    const size_t depth = context_.checking.leak_resolution;
    if (depth != 0 && depth < stack.size()) stack = stack.first(depth);
    return {kind, {stack.begin(), stack.end()}};
}

LossRecords::Sums LossRecords::sum(const std::vector<LeakRow>& rows) const {
    Sums sums;
    for (const LeakRow& row : rows) {
        Sum& sum = sums[key_of(row.kind, row.site)];
        sum.stack = base::index(row.site);
        sum.bytes += row.bytes;
        sum.blocks += row.blocks;
        if (row.kind == LeakKind::indirect && row.holder) {
            sums[key_of(LeakKind::definite, *row.holder)].indirect_bytes += row.bytes;
        }
    }
    return sums;
}

profile::LeakCheck LossRecords::judge(std::vector<LeakRow>& rows, Search search) {
    Sums sums = sum(rows);
    for (const auto& [key, earlier] : previous_) {
        if (search.delta == 2 && earlier.blocks != 0) sums.try_emplace(key, Sum{earlier.stack});
    }
    std::vector<Sums::pointer> order;
    for (auto& entry : sums) order.push_back(&entry);
    // Among equals, the worst kind comes last, where it is seen.
    std::ranges::stable_sort(order, {}, [](Sums::pointer entry) {
        const auto& [key, sum] = *entry;
        return std::tuple(sum.bytes + sum.indirect_bytes, -static_cast<int>(key.first), sum.blocks);
    });
    profile::LeakCheck check{
        .is_full = search.is_full,
        .record_count = static_cast<uint32_t>(order.size()),
        .shows_reachable = (context_.checking.shown_leaks & bit_of(LeakKind::reachable)) != 0};
    errors_.begin_leak_search();
    for (uint32_t i = 0; i < order.size(); ++i) {
        judge(order[i]->first, order[i]->second, i + 1, search, check);
    }
    if (check.suppressed.blocks != 0) {
        std::erase_if(rows, [&](const LeakRow& row) {
            return sums.at(key_of(row.kind, row.site)).is_suppressed;
        });
    }
    previous_ = std::move(sums);
    return check;
}

const Suppression* LossRecords::find_suppression(LeakKind kind, wire::StackNumber number) {
    const std::span<const SpotId> stack = stacks_.stack(number);
    LeakKinds kinds = bit_of(kind);
    // To Memcheck, the loader's table of a thread's TLS blocks is possibly lost.
    if (kind == LeakKind::reachable && stack.size() > 1 &&
        is_glibcs_loader(stacks_.spot(stack[1]).place.module->row.path)) {
        kinds |= bit_of(LeakKind::possible);
    }
    return context_.find_suppression(stacks_, stack, [&](const Suppression& each) {
        return each.kind == "Leak" && (each.leak_kinds & kinds) != 0;
    });
}

void LossRecords::judge(const Key& key, Sum& sum, uint32_t position, Search search,
                        profile::LeakCheck& check) {
    const LeakKind kind = key.first;
    const auto found = previous_.find(key);
    const Sum earlier = found != previous_.end() ? found->second : Sum();
    const profile::LossRecord::Change change{
        static_cast<int64_t>(sum.bytes - earlier.bytes),
        static_cast<int64_t>(sum.indirect_bytes - earlier.indirect_bytes),
        static_cast<int64_t>(sum.blocks - earlier.blocks)};
    const bool is_wanted =
        search.is_full && is_wanted_change(search.delta, change, earlier.blocks == 0);
    const bool is_error =
        is_wanted && sum.blocks != 0 && (context_.checking.error_leaks & bit_of(kind)) != 0;

    const Suppression* suppression = find_suppression(kind, sum.stack);
    sum.is_suppressed = suppression != nullptr;
    profile::LeakAmount& total =
        sum.is_suppressed ? check.suppressed : check.kinds.at(static_cast<size_t>(kind));
    total.bytes += sum.bytes;
    total.blocks += sum.blocks;
    if (suppression != nullptr) {
        errors_.add_suppressed_leak(*suppression, {sum.bytes, sum.blocks}, is_error);
        return;
    }
    if (is_error) errors_.add_leak();
    if (!is_wanted || (context_.checking.shown_leaks & bit_of(kind)) == 0) return;
    check.records.push_back({.number = context_.next_number(),
                             .position = position,
                             .kind = kind,
                             .bytes = sum.bytes,
                             .indirect_bytes = sum.indirect_bytes,
                             .blocks = sum.blocks,
                             .change = search.delta != 0 ? std::optional(change) : std::nullopt,
                             .stack = context_.name(stacks_, sum.stack)});
}

profile::SiteId LossRecords::site_of(profile::SiteId number, uint64_t mean_size,
                                     profile::ThreadId thread) {
    const auto [entry, is_new] = sites_.try_emplace(number);
    if (!is_new) return entry->second;
    // A site's stack ends at the allocator's caller.
    std::span<const SpotId> stack = stacks_.stack(base::index(number));
    if (!stack.empty() && stacks_.spot(stack[0]).hook != nullptr) stack = stack.subspan(1);
    const profile::StackId id =
        context_.record(stacks_, stack, stacks_.is_cut(base::index(number)));
    return entry->second =
               context_.tool.journal.add_site({thread, id, profile::size_class(mean_size)});
}

void LossRecords::record(std::vector<LeakRow> rows, profile::LeakScan scan,
                         profile::ThreadId first_thread) {
    store::Batch& batch = context_.tool.journal.batch();
    for (LeakRow& row : rows) row.site = site_of(row.site, row.bytes / row.blocks, first_thread);
    for (LeakRow& row : rows) {
        if (row.holder) row.holder = site_of(*row.holder, 0, first_thread);
    }
    batch.leak_rows.insert(batch.leak_rows.end(), rows.begin(), rows.end());
    scan.row_count = rows.size();
    batch.leak_scans.push_back(scan);
}

}  // namespace sonde::capture
