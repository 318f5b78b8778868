#include "capture/checking/heap_scan.h"

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "capture/agents/pid_namespaces.h"
#include "capture/memory/leak_scan.h"
#include "wire/events.h"

namespace sonde::capture {
namespace {

using profile::LeakKind;
using profile::LeakRow;

static_assert(+Checking::std_string == +PointerGraph::old_string &&
              +Checking::length64 == +PointerGraph::size_first &&
              +Checking::new_array == +PointerGraph::count_first &&
              +Checking::multiple_inheritance == +PointerGraph::polymorphic);

[[noreturn]] void fail_as_overwritten() { base::fail("Sonde's own memory in it was overwritten"); }

// Untouched memory reads as zeros, so the size of an array is no proof that it is real.
template <class Item>
size_t checked_count(wire::RemoteArray array) {
    constexpr uint64_t most_other_bytes = 256 << 20;
    const uint64_t most =
        std::is_same_v<Item, wire::LiveBlock> ? (1 << 30) - 1 : most_other_bytes / sizeof(Item);
    if (array.count > most) fail_as_overwritten();
    return array.count;
}

template <class Item, class Visit>
void read_in_batches(pid_t pid, wire::RemoteArray array, Visit visit) {
    constexpr uint64_t batch_size = 8192;
    std::vector<Item> batch;
    for (uint64_t done = 0; done < checked_count<Item>(array); done += batch.size()) {
        batch.resize(std::min(array.count - done, batch_size));
        const auto bytes = std::as_writable_bytes(std::span(batch));
        errno = EFAULT;
        if (read_memory(pid, array.address + done * sizeof(Item), bytes) != bytes.size()) {
            if (errno == EFAULT) fail_as_overwritten();
            throw base::Error(errno == ESRCH ? "it was killed during the scan"
                                             : explain_refusal(pid).cause);
        }
        visit(std::span<const Item>(batch));
    }
}

template <class Item>
std::vector<Item> read_whole(pid_t pid, wire::RemoteArray array) {
    std::vector<Item> items;
    read_in_batches<Item>(pid, array, [&](std::span<const Item> batch) {
        items.insert(items.end(), batch.begin(), batch.end());
    });
    return items;
}

// A copy, since the index reads them twice and relies on their being the same. A block's site is
// twice its stack's number, plus 1 if it is not to be reported.
class RemoteBlocks {
public:
    RemoteBlocks(pid_t pid, wire::RemoteArray array, uint32_t stack_limit, bool reports_inherited)
        : entries_(checked_count<wire::LiveBlock>(array)) {
        constexpr uint64_t end_of_memory = wire::custom_block - 1;
        auto entry = entries_.begin();
        read_in_batches<wire::LiveBlock>(pid, array, [&](std::span<const wire::LiveBlock> batch) {
            for (const wire::LiveBlock& block : batch) {
                const bool is_blank = block.start == 0 && block.family != wire::Family::custom;
                if (is_blank || block.start >= end_of_memory ||
                    block.size >= end_of_memory - block.start) {
                    fail_as_overwritten();
                }
                const uint32_t stack = block.stack < stack_limit ? block.stack : 0;
                const bool is_hidden = !reports_inherited && byte_of(block.is_inherited) != 0;
                *entry++ = {block.start, block.family == wire::Family::custom ? 1U : 0U,
                            block.size >> 32, static_cast<uint32_t>(block.size),
                            stack * 2 + (is_hidden ? 1 : 0)};
            }
        });
    }

    void for_each(const BlockIndex::Visit& visit) const {
        std::array<Block, 128> batch;
        size_t count = 0;
        for (const BlockIndex::Entry& entry : entries_) {
            batch[count++] = {entry.start | (entry.is_custom != 0 ? wire::custom_block : 0),
                              entry.size(), entry.site};
            if (count == batch.size()) visit(std::span(batch).first(std::exchange(count, 0)));
        }
        visit(std::span(batch).first(count));
    }

private:
    LargeArray<BlockIndex::Entry> entries_;
};

// The kernel joins the program's mappings with the translator's, so areas are cut.
std::vector<Area> without_ranges(const std::vector<Area>& areas,
                                 std::vector<wire::AddressRange> ranges) {
    std::ranges::sort(ranges, {}, &wire::AddressRange::start);
    std::vector<Area> left;
    auto first = ranges.begin();
    for (Area rest : areas) {
        if (rest.path.starts_with("/memfd:sonde-")) continue;
        // No block is there, since the translator keeps the heap. It is from the program's `sbrk`.
        if (rest.purpose == Area::Purpose::allocator) rest.purpose = Area::Purpose::other;
        while (first != ranges.end() && first->end <= rest.start) ++first;
        for (auto range = first; range != ranges.end() && range->start < rest.end; ++range) {
            if (range->start > rest.start) left.emplace_back(rest).end = range->start;
            rest.start = std::max(rest.start, range->end);
        }
        if (rest.start < rest.end) left.push_back(std::move(rest));
    }
    return left;
}

std::vector<ThreadState> read_stopped_threads(pid_t pid, wire::RemoteArray array) {
    const bool shares_ids = read_inner_id(pid, pid) == pid;
    std::vector<ThreadState> threads;
    for (const wire::StoppedThread& thread : read_whole<wire::StoppedThread>(pid, array)) {
        if (thread.tid <= 0) fail_as_overwritten();
        threads.push_back({.tid = shares_ids ? thread.tid : find_thread(pid, thread.tid),
                           .lowest_live = thread.live_stack,
                           .thread_pointer = thread.thread_pointer,
                           .words = {thread.registers.begin(), thread.registers.end()}});
    }
    return threads;
}

std::vector<LeakRow> classify(CheckContext& context, const wire::ScanMessage& scan, pid_t pid,
                              const BlockIndex& blocks, size_t site_count) {
    RemoteMemory memory(pid);
    Survey survey = survey_memory(memory, context.tool.catalog, {}, false);
    if (survey.areas.empty()) throw base::Error(explain_refusal(pid).cause);
    survey.areas =
        without_ranges(survey.areas, read_whole<wire::AddressRange>(pid, scan.not_roots));
    const PointerGraph graph(blocks, memory, survey,
                             context.checking.heuristics | PointerGraph::thread_vector);
    const std::vector<ThreadState> threads = read_stopped_threads(pid, scan.threads);
    Roots roots(memory, survey, blocks, threads, false, context.roots);
    std::vector<LeakRow> rows = classify_blocks(blocks, graph, roots, site_count);
    // Memory that cannot be read looks like zeros, and all that it held would seem lost.
    read_whole<wire::LiveBlock>(pid, {scan.blocks.address, 1});
    return rows;
}

std::vector<LeakRow> sum_by_site(const RemoteBlocks& blocks, size_t site_count) {
    std::vector<LeakRow> rows(site_count);
    blocks.for_each([&](std::span<const Block> batch) {
        for (const Block& block : batch) {
            LeakRow& row = rows[block.site];
            row = {profile::SiteId{block.site}, LeakKind::reachable, row.blocks + 1,
                   row.bytes + block.size};
        }
    });
    std::erase_if(rows, [](const LeakRow& row) { return row.blocks == 0; });
    return rows;
}

}  // namespace

std::vector<LeakRow> scan_heap(CheckContext& context, const wire::ScanMessage& scan, pid_t pid,
                               uint32_t stack_limit, bool classifies) {
    if (scan.blocks.count == 0) return {};
    const size_t site_count = 2 * size_t{stack_limit};
    std::optional<RemoteBlocks> remote(std::in_place, pid, scan.blocks, stack_limit,
                                       context.checking.settings.reports_inherited_blocks);
    std::vector<LeakRow> rows;
    if (classifies) {
        const BlockIndex blocks([&](const BlockIndex::Visit& visit) { remote->for_each(visit); });
        remote.reset();
        rows = classify(context, scan, pid, blocks, site_count);
    } else {
        rows = sum_by_site(*remote, site_count);
    }
    const auto is_hidden = [](profile::SiteId site) { return base::index(site) % 2 != 0; };
    std::erase_if(rows, [&](const LeakRow& row) { return is_hidden(row.site); });
    for (LeakRow& row : rows) {
        row.site = profile::SiteId{base::index(row.site) / 2};
        if (!row.holder) continue;
        if (is_hidden(*row.holder) && row.kind == LeakKind::indirect) {
            row.kind = LeakKind::definite;  // No other record would have it.
            row.holder.reset();
        } else {
            row.holder = profile::SiteId{base::index(*row.holder) / 2};
        }
    }
    return rows;
}

std::vector<wire::OpenDescriptor> read_opened_descriptors(const wire::ScanMessage& scan,
                                                          pid_t pid) {
    return read_whole<wire::OpenDescriptor>(pid, scan.descriptors);
}

}  // namespace sonde::capture
