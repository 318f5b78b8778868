// There can be a million instructions with a dozen metrics each, so costs are summed in one table
// by frame, and only its rows are sorted.
#include "render/export/counted_grind.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <tuple>

#include "analysis/arithmetic.h"
#include "analysis/cost_tree.h"
#include "analysis/counts/jumps.h"
#include "render/export/grind_lines.h"

namespace sonde::render {
namespace {

using profile::FrameId;
using profile::FunctionId;
using profile::Profile;

// Rows of one number for each measure, by a key.
template <class Key>
class KeyedCosts {
public:
    explicit KeyedCosts(size_t columns) : columns_(columns) {}

    void add(const Key& key, size_t column, int64_t value) {
        const auto [row, is_new] = rows_.try_emplace(key, values_.size());
        if (is_new) values_.resize(values_.size() + columns_);
        analysis::add(values_[row->second + column], value);
    }

    void for_each(auto visit) const {
        for (const auto& [key, first] : rows_)
            visit(key, std::span(values_).subspan(first, columns_));
    }

private:
    size_t columns_;
    absl::flat_hash_map<Key, size_t> rows_;
    std::vector<int64_t> values_;
};

struct CountedPlace {
    GrindPlace source;
    uint64_t address = 0;

    auto operator<=>(const CountedPlace&) const = default;
};

// A line of the body, with those that introduce it.
struct CountedRow {
    enum class Kind : uint8_t { own, call, jump };

    CountedPlace place;
    Kind kind = Kind::own;
    FunctionId callee{};
    std::span<const int64_t> costs;
    const analysis::CountedJump* jump = nullptr;
};

class CountedTables {
public:
    CountedTables(const analysis::Selection& selection, const GrindTables& tables, bool has_calls)
        : profile_(selection.profile()),
          tables_(tables),
          columns_(tables.measures().size()),
          own_(columns_),
          calls_(columns_ + 1),
          shifts_(profile_.modules.size()),
          entries_(profile_.functions.size()),
          unplaced_(columns_) {
        for (const profile::CodeBlock& block : profile_.code_blocks) {
            shifts_[block.module] = block.address - block.offset;
        }
        for (size_t column = 0; column < columns_; ++column) {
            const analysis::Costs costs = selection.costs(tables.measures()[column].name);
            add_own_costs(costs, column);
            if (has_calls) add_calls(costs, column);
        }
        if (!has_calls) return;
        if (selection.find("calls")) add_calls(selection.costs("calls"), columns_);
        for (size_t i = 0; i < profile_.instruction_frames.size(); ++i) {
            if (profile_.instruction_frames[i] == profile::no_frame) continue;
            const profile::Frame& frame = profile_.frames[profile_.instruction_frames[i]];
            starts_[{frame.module, frame.offset + profile_.instructions[i].size - 1}] =
                frame.offset;
            instructions_[{frame.module, frame.offset}] = profile_.instruction_frames[i];
        }
        jumps_ = analysis::count_jumps(selection);
    }

    // In the order of the file. A call's costs are followed by its count.
    std::vector<CountedRow> rows(const GrindLayout& layout) const {
        std::vector<CountedRow> rows;
        own_.for_each([&](FrameId frame, std::span<const int64_t> costs) {
            rows.push_back({.place = place_of(frame), .costs = costs});
        });
        if (std::ranges::any_of(unplaced_, [](int64_t value) { return value != 0; })) {
            rows.push_back({.costs = unplaced_});
        }
        calls_.for_each([&](const auto& ends, std::span<const int64_t> costs) {
            const bool is_root = ends.first == profile::no_frame;
            if (is_root && !is_called_.contains(ends.second)) return;
            rows.push_back({is_root ? CountedPlace() : place_of(ends.first), CountedRow::Kind::call,
                            ends.second, costs});
        });
        for (const analysis::CountedJump& jump : jumps_) {
            if (!layout.has_jumps) break;
            const auto target = target_of(jump);
            const CountedPlace from = place_of(jump.frame);
            // A jump to another function is among the calls.
            if (jump.taken == 0 || !target || target->source.function != from.source.function) {
                continue;
            }
            rows.push_back({.place = from, .kind = CountedRow::Kind::jump, .jump = &jump});
        }
        for (CountedRow& row : rows) {
            // Jumps of one line differ in their targets, so they must not be joined.
            if (!layout.has_addresses && !row.jump) row.place.address = 0;
        }
        std::ranges::sort(rows, {}, [](const CountedRow& row) {
            return std::tie(row.place, row.kind, row.callee);
        });
        return rows;
    }

    const std::vector<int64_t>& totals() const { return totals_; }
    uint64_t entry_of(FunctionId function) const { return entries_[function]; }

    std::optional<CountedPlace> target_of(const analysis::CountedJump& jump) const {
        const auto found = instructions_.find({profile_.frames[jump.frame].module, jump.target});
        if (jump.target == 0 || found == instructions_.end()) return std::nullopt;
        return place_of(found->second);
    }

private:
    using Offset = std::pair<profile::ModuleId, uint64_t>;

    FunctionId function_of(FrameId frame) const {
        return tables_.as_written(profile_.all_lines_of(frame).back().function);
    }

    // A call site's frame is at the call's last byte.
    CountedPlace place_of(FrameId id) const {
        const profile::Frame& frame = profile_.frames[id];
        const profile::SourceLine& line = profile_.all_lines_of(id).front();
        const auto start = starts_.find({frame.module, frame.offset});
        return {{function_of(id), line.file, line.line},
                (start != starts_.end() ? start->second : frame.offset) + shifts_[frame.module]};
    }

    void add_own_costs(const analysis::Costs& costs, size_t column) {
        int64_t placed = 0;
        const auto add_at = [&](FrameId frame, int64_t value) {
            if (value != 0) own_.add(frame, column, value);
            analysis::add(placed, value);
        };
        const bool has_leftovers = !profile_.leftover_arcs.empty();
        for (const analysis::Charge& charge : costs.charges) {
            if (charge.stack == profile::StackId::empty) continue;
            const FrameId frame = profile_.stacks[charge.stack].frame;
            if (has_leftovers && is_label(frame)) continue;
            if (!costs.is_by_instruction() || !profile_.frames[frame].is_entry) {
                add_at(frame, charge.value);
            }
        }
        for (const auto& [frame, value] : costs.instructions) add_at(frame, value);
        for (const analysis::Detail& detail : costs.details) {
            if (!costs.is_by_instruction()) add_at(detail.callee, detail.self);
        }
        // Stacks and instructions are collected a moment apart while the program runs.
        unplaced_[column] = std::max<int64_t>(analysis::difference(costs.measure.total, placed), 0);
        analysis::add(placed, unplaced_[column]);
        totals_.push_back(placed);
    }

    bool is_label(FrameId frame) const {
        return profile_.modules[profile_.frames[frame].module].path == profile::other_contexts;
    }

    void add_call(FrameId site, FrameId callee, size_t column, int64_t value) {
        const FunctionId function = function_of(callee);
        if (profile_.frames[callee].is_entry) entries_[function] = place_of(callee).address;
        if (site != profile::no_frame) is_called_.insert(function);
        calls_.add({site, function}, column, value);
    }

    // A call that enters a running function again has no cost, so that recursion counts once.
    void add_calls(const analysis::Costs& costs, size_t column) {
        const bool is_count = column == columns_;
        const bool has_leftovers = !profile_.leftover_arcs.empty();
        const std::vector<analysis::CostNode> nodes = analysis::cost_tree(profile_, costs);
        base::Table<FunctionId, uint32_t> running_until(profile_.functions.size());
        std::vector<uint32_t> path = {0};
        for (uint32_t i = 1; i < nodes.size(); ++i) {
            const analysis::CostNode& node = nodes[i];
            while (nodes[path.back()].end <= i) path.pop_back();
            const FrameId site = path.back() == 0 ? profile::no_frame : nodes[path.back()].frame;
            path.push_back(i);
            uint32_t& until = running_until[function_of(node.frame)];
            const int64_t value = is_count ? node.self : i < until ? 0 : node.total;
            until = std::max(until, node.end);
            if (value == 0 || (has_leftovers && is_label(node.frame))) continue;
            add_call(site, node.frame, column, value);
        }
        for (const analysis::Detail& detail : costs.details) {
            if (!has_leftovers) break;
            add_call(detail.site.value_or(profile::no_frame), detail.callee, column,
                     is_count ? detail.self : detail.total);
        }
    }

    const Profile& profile_;
    const GrindTables& tables_;
    size_t columns_;
    KeyedCosts<FrameId> own_;
    KeyedCosts<std::pair<FrameId, FunctionId>> calls_;  // From `no_frame` where stacks begin.
    base::Table<profile::ModuleId, uint64_t> shifts_;   // From file offsets to addresses.
    base::Table<FunctionId, uint64_t> entries_;
    absl::flat_hash_set<FunctionId> is_called_;
    absl::flat_hash_map<Offset, uint64_t> starts_;  // By an instruction's last byte.
    absl::flat_hash_map<Offset, FrameId> instructions_;
    std::vector<analysis::CountedJump> jumps_;
    std::vector<int64_t> unplaced_;
    std::vector<int64_t> totals_;
};

// Passes on the sum of each run of rows that `is_same` joins.
void join_rows(const std::vector<CountedRow>& rows, auto is_same, auto write) {
    std::vector<int64_t> sum;
    for (auto row = rows.begin(); row != rows.end();) {
        const CountedRow& first = *row;
        sum.assign(first.costs.size(), 0);
        for (; row != rows.end() && (&*row == &first || is_same(first, *row)); ++row) {
            for (size_t i = 0; i < sum.size(); ++i) analysis::add(sum[i], row->costs[i]);
        }
        write(first, std::span<const int64_t>(sum));
    }
}

}  // namespace

void write_counted_callgrind(const analysis::Selection& selection, const ViewOptions& options,
                             const Sink& sink, const GrindLayout& layout) {
    const GrindTables tables(selection, options.metric, {"calls"});
    const CountedTables counted(selection, tables, /*has_calls=*/true);
    const std::string totals = fmt::format(" {}\n", fmt::join(counted.totals(), " "));
    std::string text = "# callgrind format\nversion: 1\ncreator: sonde\n" +
                       tables.command_line(layout.command) + layout.header + tables.cache_lines() +
                       "positions:" + (layout.has_addresses ? " instr" : "") +
                       (layout.has_lines ? " line\n" : "\n") + tables.definition_lines("event:") +
                       tables.events_line() + "summary:" + totals;
    CallgrindNames names(selection.profile(), tables, text, layout.numbers_names);
    const auto is_same = [](const CountedRow& a, const CountedRow& b) {
        return a.place == b.place && a.kind == b.kind && a.callee == b.callee;
    };
    const auto position = [&](uint64_t address, uint32_t line) {
        return !layout.has_addresses ? std::to_string(line)
               : layout.has_lines    ? fmt::format("{:#x} {}", address, line)
                                     : fmt::format("{:#x}", address);
    };
    join_rows(
        counted.rows(layout), is_same, [&](const CountedRow& row, std::span<const int64_t> costs) {
            const auto out = std::back_inserter(text);
            names.move_to(row.place.source);
            if (row.kind == CountedRow::Kind::call) {
                names.name_callee(row.callee);
                fmt::format_to(out, "calls={} {}\n", std::max<int64_t>(costs.back(), 1),
                               position(counted.entry_of(row.callee),
                                        selection.profile().functions[row.callee].line));
                costs = costs.first(costs.size() - 1);
            } else if (const auto to = row.jump ? counted.target_of(*row.jump) : std::nullopt) {
                names.name_jumps_file(to->source.file);
                text += row.jump->kind == profile::Jump::conditional
                            ? fmt::format("jcnd={}/{}", row.jump->taken, row.jump->executed)
                            : fmt::format("jump={}", row.jump->taken);
                fmt::format_to(out, " {}\n", position(to->address, to->source.line));
            }
            while (costs.size() > 1 && costs.back() == 0) costs = costs.first(costs.size() - 1);
            write_cost_line(position(row.place.address, row.place.source.line), costs, text, sink);
        });
    sink(text + "\ntotals:" + totals);
}

void write_counted_cachegrind(const analysis::Selection& selection, const ViewOptions& options,
                              const Sink& sink, const GrindLayout& layout) {
    const GrindTables tables(selection, options.metric,
                             {"calls", "elapsed", "blocked", "application"});
    const CountedTables counted(selection, tables, /*has_calls=*/false);
    CachegrindLines lines(tables, sink, layout.command);
    join_rows(
        counted.rows(layout),
        [](const CountedRow& a, const CountedRow& b) { return a.place.source == b.place.source; },
        [&](const CountedRow& row, std::span<const int64_t> costs) {
            lines.write(row.place.source, costs);
        });
    lines.finish(fmt::format("summary: {}\n", fmt::join(counted.totals(), " ")));
}

}  // namespace sonde::render
