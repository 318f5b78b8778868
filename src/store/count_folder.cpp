#include "store/count_folder.h"

#include <algorithm>
#include <map>
#include <utility>

namespace sonde::store {
namespace {

using profile::Profile;
using profile::Time;

void add_wrapping(int64_t& sum, int64_t value) {
    sum = static_cast<int64_t>(static_cast<uint64_t>(sum) + static_cast<uint64_t>(value));
}

// For each kind of row: an id that few others share, the rest of its key, and its sum.
uint32_t fold_index(const profile::Sample& row) { return base::index(row.stack); }
uint32_t fold_index(const profile::Execution& row) { return base::index(row.run); }
uint32_t fold_index(const profile::InstructionEvent& row) { return base::index(row.run); }
uint32_t fold_index(const profile::LeftoverArc& row) { return base::index(row.site); }
uint32_t fold_index(const profile::CallTimes& row) { return base::index(row.callee); }

auto fold_key(const profile::Sample& row) { return row.metric; }
auto fold_key(const profile::Execution& row) { return row.run; }
auto fold_key(const profile::InstructionEvent& row) {
    return std::pair(row.instruction, row.metric);
}
auto fold_key(const profile::LeftoverArc& row) { return std::pair(row.callee, row.metric); }
auto fold_key(const profile::CallTimes& row) { return row.returns > 0; }

void fold_into(profile::Sample& sum, const profile::Sample& row) {
    add_wrapping(sum.value, row.value);
}

void fold_into(profile::Execution& sum, const profile::Execution& row) {
    add_wrapping(sum.count, row.count);
    add_wrapping(sum.jumps, row.jumps);
}

void fold_into(profile::InstructionEvent& sum, const profile::InstructionEvent& row) {
    add_wrapping(sum.value, row.value);
}

void fold_into(profile::LeftoverArc& sum, const profile::LeftoverArc& row) {
    add_wrapping(sum.self, row.self);
    add_wrapping(sum.total, row.total);
}

void fold_into(profile::CallTimes& sum, const profile::CallTimes& row) {
    add_wrapping(sum.returns, row.returns);
    add_wrapping(sum.sum, row.sum);
    sum.shortest = std::min(sum.shortest, row.shortest);
    sum.longest = std::max(sum.longest, row.longest);
}

void for_each_count_table(auto& profile, auto visit) {
    visit(0, profile.samples, profile.stacks.size());
    visit(1, profile.executions, profile.code_runs.size());
    visit(2, profile.instruction_events, profile.code_runs.size());
    visit(3, profile.leftover_arcs, profile.frames.size());
    visit(4, profile.call_times, profile.frames.size());
}

// The time that a row's sum has. Rows come in long runs of one thread and time.
class FoldedTimes {
public:
    explicit FoldedTimes(const Profile& profile) {
        for (const profile::Mark& mark : profile.marks) cuts_.push_back(mark.time);
        for (const profile::Zeroing& row : profile.zeroings) cuts_.push_back(row.to);
        std::ranges::sort(cuts_);
    }

    // It is final once every row has been asked about.
    Time of(profile::ThreadId thread, Time time) {
        if (latest_ == nullptr || last_ != std::pair(thread, time)) {
            last_ = {thread, time};
            const size_t part = std::ranges::lower_bound(cuts_, time) - cuts_.begin();
            latest_ = &times_.try_emplace({thread, part}, time).first->second;
            *latest_ = std::max(*latest_, time);
        }
        return *latest_;
    }

private:
    std::vector<Time> cuts_;
    std::map<std::pair<profile::ThreadId, size_t>, Time> times_;
    std::pair<profile::ThreadId, Time> last_;
    Time* latest_ = nullptr;
};

template <class Row>
void fold_rows(std::vector<Row>& rows, size_t start, size_t ids, FoldedTimes& times) {
    // Rows that are not found in so many tries stay apart, which costs only memory.
    constexpr int most_tries = 32;
    constexpr uint32_t none = UINT32_MAX;
    if (start == rows.size()) return;
    std::vector<uint32_t> latest(ids, none);
    std::vector<uint32_t> earlier;  // For each sum, the one before it with the same index.
    for (size_t i = start; i < rows.size(); ++i) {
        Row row = rows[i];
        row.time = times.of(row.thread, row.time);
        uint32_t at = latest[fold_index(row)];
        for (int tries = 1; at != none; at = tries++ < most_tries ? earlier[at] : none) {
            const Row& sum = rows[start + at];
            if (fold_key(sum) == fold_key(row) && sum.thread == row.thread &&
                sum.time == row.time) {
                break;
            }
        }
        if (at != none) {
            fold_into(rows[start + at], row);
            continue;
        }
        rows[start + earlier.size()] = row;
        earlier.push_back(std::exchange(latest[fold_index(row)], earlier.size()));
    }
    rows.resize(start + earlier.size());
}

size_t rows_since(const Profile& profile, const std::array<size_t, 5>& starts) {
    size_t count = 0;
    for_each_count_table(profile, [&](size_t table, const auto& rows, size_t) {
        count += rows.size() - starts[table];
    });
    return count;
}

}  // namespace

void CountFolder::fold(Profile& profile) {
    FoldedTimes times(profile);
    for_each_count_table(profile, [&](size_t table, const auto& rows, size_t) {
        for (size_t i = starts_[table]; i < rows.size(); ++i)
            times.of(rows[i].thread, rows[i].time);
    });
    for_each_count_table(profile, [&](size_t table, auto& rows, size_t ids) {
        fold_rows(rows, starts_[table], ids, times);
    });
    folded_ = rows_since(profile, starts_);
}

bool CountFolder::is_due(const Profile& profile) const {
    constexpr size_t least_rows = size_t{1} << 21;
    return rows_since(profile, starts_) >= 3 * folded_ + least_rows;
}

void CountFolder::end_stretch(const Profile& profile) {
    for_each_count_table(
        profile, [&](size_t table, const auto& rows, size_t) { starts_[table] = rows.size(); });
    folded_ = 0;
}

}  // namespace sonde::store
