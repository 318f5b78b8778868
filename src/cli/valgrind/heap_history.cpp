#include "cli/valgrind/heap_history.h"

#include <algorithm>

namespace sonde::cli {

void HeapHistory::change(int64_t now, const std::optional<Block>& freed,
                         const std::optional<Block>& allocated) {
    const auto total = [](const std::optional<Block>& block) {
        return block ? block->useful + block->extra : 0;
    };
    const int64_t growth = total(allocated) - total(freed);
    const bool counts_bytes = choices_->clock == MassifChoices::Clock::bytes;
    if (!counts_bytes) time_ = std::max(time_, now);
    if (growth < 0 && is_new_peak()) take_peak();
    if (counts_bytes) time_ += std::abs(growth);
    if (freed) add(*freed, -1);
    if (allocated) add(*allocated, 1);
    has_unseen_change_ = true;
    if (time_ - snapshots_.back().time >= spacing_) take_snapshot();
}

std::vector<HeapSnapshot> HeapHistory::finish() {
    if (is_new_peak()) {
        if (!has_unseen_change_) snapshots_.pop_back();
        take_peak();
    } else if (has_unseen_change_) {
        take_snapshot();
    }
    return std::move(snapshots_);
}

void HeapHistory::add(const Block& block, int sign) {
    useful_ += sign * block.useful;
    extra_ += sign * block.extra;
    const auto site = sites_.try_emplace(block.site).first;
    site->second += sign * block.useful;
    if (site->second == 0) sites_.erase(site);
}

bool HeapHistory::is_new_peak() const {
    return static_cast<double>(useful_ + extra_) >
           static_cast<double>(peak_) * (1 + choices_->peak_inaccuracy);
}

void HeapHistory::take_peak() {
    for (HeapSnapshot& earlier : snapshots_) {
        if (earlier.kind == HeapSnapshot::Kind::peak) earlier.kind = HeapSnapshot::Kind::detailed;
    }
    peak_ = useful_ + extra_;
    keep(current(HeapSnapshot::Kind::peak));
}

void HeapHistory::take_snapshot() {
    const bool is_due = since_detailed_ + 1 >= choices_->detailed_every;
    keep(current(is_due ? HeapSnapshot::Kind::detailed : HeapSnapshot::Kind::empty));
}

HeapSnapshot HeapHistory::current(HeapSnapshot::Kind kind) const {
    HeapSnapshot snapshot{time_, useful_, extra_, kind};
    if (kind != HeapSnapshot::Kind::empty) snapshot.sites.assign(sites_.begin(), sites_.end());
    return snapshot;
}

void HeapHistory::keep(HeapSnapshot snapshot) {
    since_detailed_ = snapshot.kind == HeapSnapshot::Kind::empty ? since_detailed_ + 1 : 0;
    has_unseen_change_ = false;
    snapshots_.push_back(std::move(snapshot));
    if (snapshots_.size() >= choices_->most_snapshots) drop_half();
}

// Each time, the one whose neighbours are closest goes. The ends and the peak stay.
void HeapHistory::drop_half() {
    const size_t wanted = snapshots_.size() - snapshots_.size() / 2;
    while (snapshots_.size() > wanted) {
        size_t densest = 0;
        int64_t least = INT64_MAX;
        for (size_t i = 1; i + 1 < snapshots_.size(); ++i) {
            const int64_t span = snapshots_[i + 1].time - snapshots_[i - 1].time;
            if (span >= least || snapshots_[i].kind == HeapSnapshot::Kind::peak) continue;
            least = span;
            densest = i;
        }
        snapshots_.erase(snapshots_.begin() + densest);
    }
    // Not the least gap, which stays 0 for as long as many changes fall in one millisecond.
    spacing_ = std::max<int64_t>(time_ / static_cast<int64_t>(choices_->most_snapshots), 1);
}

}  // namespace sonde::cli
