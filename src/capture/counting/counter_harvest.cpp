#include "capture/counting/counter_harvest.h"

#include <algorithm>

#include "capture/counting/tally.h"

namespace sonde::capture {

bool CounterHarvest::add_cut(const wire::CutMessage& cut) {
    const auto end = std::ranges::upper_bound(image_.ends, cut.first_counter);
    if (end == image_.ends.end()) return false;
    const std::optional<BlockId> block = image_.blocks[end - image_.ends.begin()];
    const auto run = block ? blocks_.start_of(*block, cut.instruction_count) : std::nullopt;
    if (run) ++cuts_[*run];
    return run || cut.instruction_count == 0;
}

std::vector<CounterHarvest::Change> CounterHarvest::read_changes() {
    const auto counters =
        std::span(session_.thread(area_).counts.counters).first(image_.counter_count());
    seen_.resize(std::max(seen_.size(), counters.size() / page_counters + 1));
    std::vector<Change> changes;
    for (const auto part : session_.written_pages(area_, std::as_bytes(counters))) {
        const size_t first = (part.data() - std::as_bytes(counters).data()) / sizeof(uint64_t);
        const size_t end = first + part.size() / sizeof(uint64_t);
        for (size_t start = first; start < end; start += page_counters) {
            std::unique_ptr<Page>& page = seen_[start / page_counters];
            if (!page) page = std::make_unique<Page>();
            for (size_t i = 0; i < std::min(page_counters, end - start); ++i) {
                const uint64_t value = load_shared(counters[start + i]);
                const uint64_t change = value - std::exchange((*page)[i], value);
                if (change == 0) continue;
                if (change >= impossible_rise) {
                    session_.damage().note("the counts");
                    continue;
                }
                changes.push_back({static_cast<uint32_t>(start + i), static_cast<int64_t>(change)});
            }
        }
    }
    return changes;
}

void CounterHarvest::write(Journal& journal, profile::Time time,
                           const std::function<profile::ThreadId()>& thread_id) {
    const std::vector<Change> changes = read_changes();
    if (changes.empty() && cuts_.empty()) return;
    const profile::ThreadId thread = thread_id();
    const std::vector<uint32_t>& ends = image_.ends;
    std::vector<int64_t> values;
    size_t block = 0;
    for (auto change = changes.begin(); change != changes.end();) {
        while (ends[block] <= change->counter) ++block;
        const uint32_t first = block != 0 ? ends[block - 1] : 0;
        values.assign(ends[block] - first, 0);
        for (; change != changes.end() && change->counter < ends[block]; ++change) {
            values[change->counter - first] = change->value;
        }
        if (image_.blocks[block]) blocks_.count(*image_.blocks[block], values, time, thread);
    }
    for (const auto& [run, count] : std::exchange(cuts_, {})) {
        journal.batch().executions.push_back({time, thread, run, count});
    }
}

void CounterHarvest::clear() {
    session_.clear(area_, std::as_bytes(std::span(session_.thread(area_).counts.counters)));
    seen_.clear();
}

}  // namespace sonde::capture
