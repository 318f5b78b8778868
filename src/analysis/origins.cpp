#include "analysis/origins.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "analysis/arc_costs.h"
#include "analysis/arithmetic.h"
#include "analysis/counts/own_share.h"
#include "analysis/own_code.h"

namespace sonde::analysis {
namespace {

using profile::FunctionId;
using profile::Profile;
using profile::SourceLine;
using profile::StackId;

// How much it tells the user that a cost arose under a function.
enum class Rank : uint8_t { runtime, vague, library, own_wrapper, own };

// Such as xmalloc, PyMem_Realloc or sqlite3DbStrDup. "alloc" alone is too common a word for the
// user's own functions to be passed over for it.
bool wraps_allocator(std::string_view name, bool is_own) {
    std::string lower(name.substr(0, name.find_first_of("(<")));
    for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    const auto has = [&](std::string_view word) { return lower.find(word) != lower.npos; };
    if (!has("alloc")) return has("strdup") || has("strndup");
    return !is_own || has("malloc") || has("calloc") || (has("realloc") && !has("reallocat")) ||
           has("zalloc");
}

base::Table<FunctionId, Rank> rank_functions(const Profile& profile,
                                             const base::Table<FunctionId, bool>& own) {
    base::Table<profile::ModuleId, bool> runtime;
    for (const profile::Module& module : profile.modules) runtime.add(is_runtime_module(module));
    base::Table<FunctionId, Rank> ranks;
    for (const FunctionId id : profile.functions.ids()) {
        const profile::Function& function = profile.functions[id];
        const bool wraps = function.is_named && wraps_allocator(function.name, own[id]);
        if (own[id]) {
            ranks.add(wraps ? Rank::own_wrapper : Rank::own);
        } else if (runtime[function.module] || function.symbol == "_start") {
            ranks.add(Rank::runtime);
        } else {
            ranks.add(wraps || !function.is_named ? Rank::vague : Rank::library);
        }
    }
    return ranks;
}

// Costs summed by source line, which many addresses can share.
class PlaceSums {
public:
    void add_cost(const SourceLine& line, int64_t value) { add(sums_[line], value); }

    std::vector<OriginCost> top(size_t limit) const {
        std::vector<OriginCost> rows;
        rows.reserve(sums_.size());
        for (const auto& [place, value] : sums_) rows.push_back({place, value});
        const auto end = rows.begin() + static_cast<ptrdiff_t>(std::min(limit, rows.size()));
        std::ranges::partial_sort(rows, end, [](const OriginCost& a, const OriginCost& b) {
            return a.value != b.value ? a.value > b.value : a.place < b.place;
        });
        rows.erase(end, rows.end());
        return rows;
    }

private:
    absl::flat_hash_map<SourceLine, int64_t> sums_;
};

// Calls `visit(origin, value)` for each charge. Where the user's functions are counted by
// instruction, those stand in for the stacks that end there.
template <class Visit>
void for_each_origin(const Origins& origins, const Costs& costs, Visit visit) {
    const Profile& profile = origins.profile();
    const OwnShares shares(profile, costs,
                           [&](profile::FrameId frame) { return origins.is_always_origin(frame); });
    for (Charge charge : costs.charges) {
        if (charge.stack != StackId::empty && costs.placement != Placement::in_stacks) {
            const profile::FrameId leaf = profile.stacks[charge.stack].frame;
            if (profile.modules[profile.frames[leaf].module].path == profile::other_contexts)
                continue;
            charge.value = shares.rest_of(leaf, charge.value);
        }
        visit(origins[charge.stack], charge.value);
    }
    for (const auto& [frame, value] : costs.instructions) {
        if (origins.is_always_origin(frame)) visit(Origins::Origin{origins.line_of(frame)}, value);
    }
    for (const Detail& detail : costs.details) {
        if (!detail.site) continue;
        const uint32_t callee = origins.line_of(detail.callee);
        if (origins.is_always_origin(detail.callee)) {
            if (!costs.is_by_instruction()) visit(Origins::Origin{callee}, detail.self);
        } else if (origins.is_always_origin(*detail.site)) {
            visit(Origins::Origin{origins.line_of(*detail.site), callee}, detail.total);
        }
    }
}

void find_callees(const Origins& origins, const Costs& costs,
                  const std::vector<uint32_t>& row_of_line, std::vector<OriginCost>& rows) {
    const Profile& profile = origins.profile();
    std::vector<PlaceSums> callees(rows.size());
    std::vector<int64_t> in_place(rows.size());
    for_each_origin(origins, costs, [&](Origins::Origin origin, int64_t value) {
        const uint32_t row = origin.line == Origins::none ? origin.line : row_of_line[origin.line];
        if (row == Origins::none) return;
        if (origin.callee == Origins::none) {
            add(in_place[row], value);
        } else {
            callees[row].add_cost({profile.lines[origin.callee].function}, value);
        }
    });
    for (size_t i = 0; i < rows.size(); ++i) {
        for (const OriginCost& callee : callees[i].top(1)) {
            if (callee.value <= in_place[i]) continue;
            rows[i].callee = callee.place.function;
            rows[i].callee_value = callee.value;
        }
    }
}

}  // namespace

Origins::Origins(const Profile& profile)
    : profile_(profile), own_(own_functions(profile)), origins_(profile.stacks.size()) {
    struct Best {
        Origin origin;
        uint32_t outermost = 0;
        Rank rank = Rank::runtime;
    };
    for (const std::string& path : profile.files) library_files_.add(is_library_source(path));
    hosted_files_.resize(profile.files.size());
    for (const FunctionId id : profile.functions.ids()) {
        if (profile.run.is_counted && own_[id]) hosted_files_[profile.functions[id].file] = true;
    }
    const base::Table<FunctionId, Rank> ranks = rank_functions(profile, own_);
    base::Table<profile::FrameId, Best> frames;
    absl::flat_hash_map<SourceLine, uint32_t> first_lines(profile.frames.size() -
                                                          profile.instruction_frames.size());
    frames.reserve(profile.frames.size());
    const profile::Frame* previous = nullptr;
    for (const profile::Frame& frame : profile.frames) {
        // A counted recording has a frame for each instruction, and neighbours share their lines.
        const profile::Frame* before = std::exchange(previous, &frame);
        if (before != nullptr && before->first_line == frame.first_line &&
            before->line_count == frame.line_count) {
            frames.add(frames.back());
            continue;
        }
        Best best{{frame.first_line, none}, frame.first_line + frame.line_count - 1};
        for (uint32_t line = frame.first_line; line <= best.outermost; ++line) {
            const SourceLine& place = profile.lines[line];
            const Rank rank = is_hosted(place) ? Rank::own : ranks[place.function];
            if (rank <= best.rank) continue;
            best.rank = rank;
            best.origin = {line, line == frame.first_line ? none : line - 1};
        }
        uint32_t& line = best.origin.line;
        line = first_lines.try_emplace(profile.lines[line], line).first->second;
        frames.add(best);
    }
    for (const Best& best : frames) {
        frame_lines_.add(best.origin.line);
        is_always_origin_.add(best.rank == Rank::own);
    }

    base::Table<StackId, Rank> stack_ranks(profile.stacks.size());
    for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
        const StackId id{i};
        const profile::Stack& stack = profile.stacks[id];
        const Best& best = frames[stack.frame];
        const bool is_origin = best.rank >= stack_ranks[stack.caller];
        Origin origin = is_origin ? best.origin : origins_[stack.caller];
        if (!is_origin && origin.callee == none) origin.callee = best.outermost;
        origins_[id] = origin;
        stack_ranks[id] = std::max(best.rank, stack_ranks[stack.caller]);
    }
}

StackLines Origins::position_of(StackId stack) const {
    StackLines walk(profile_, stack);
    while (!walk.is_done() && walk.line() != profile_.lines[origins_[stack].line]) walk.step();
    return walk;
}

std::vector<OriginCost> top_origins(const Origins& origins, const Costs& costs, size_t limit) {
    const Profile& profile = origins.profile();
    std::vector<int64_t> by_line(profile.lines.size());
    for_each_origin(origins, costs, [&](Origins::Origin origin, int64_t value) {
        if (origin.line != Origins::none) add(by_line[origin.line], value);
    });
    std::vector<uint32_t> lines;
    for (uint32_t i = 0; i < by_line.size(); ++i) {
        if (by_line[i] != 0) lines.push_back(i);
    }
    const auto end = lines.begin() + static_cast<ptrdiff_t>(std::min(limit, lines.size()));
    std::ranges::partial_sort(lines, end, [&](uint32_t a, uint32_t b) {
        return std::tie(by_line[b], a) < std::tie(by_line[a], b);
    });
    lines.erase(end, lines.end());

    std::vector<OriginCost> rows;
    std::vector<uint32_t> row_of_line(profile.lines.size(), Origins::none);
    for (const uint32_t line : lines) {
        row_of_line[line] = static_cast<uint32_t>(rows.size());
        rows.push_back({.place = profile.lines[line], .value = by_line[line], .line = line});
    }
    find_callees(origins, costs, row_of_line, rows);
    return rows;
}

bool has_measured_arcs(const Profile& profile, const Measure& measure) {
    return profile.import.callers == profile::Callers::arcs && !profile.arcs.empty() &&
           measure.name != "calls" && !is_shared_by_calls(profile, measure.name);
}

std::vector<OriginCost> top_lines(const Origins& origins, const Costs& costs, size_t limit) {
    const Profile& profile = origins.profile();
    if (!has_measured_arcs(profile, costs.measure)) return top_origins(origins, costs, limit);
    PlaceSums sums;
    const auto charge_to = [&](profile::FrameId frame, int64_t value) {
        const SourceLine& line = profile.lines_of(frame).front();
        if (!origins.is_own(line.function)) return;
        const profile::Function& function = profile.functions[line.function];
        const SourceLine start{line.function, function.file, function.line};
        sums.add_cost(origins.is_own(line) ? line : start, value);
    };
    for (const Charge& charge : costs.charges) {
        if (charge.stack != StackId::empty)
            charge_to(profile.stacks[charge.stack].frame, charge.value);
    }
    for (const profile::Arc& arc : profile.arcs) {
        if (profile.metrics[arc.metric].name == costs.measure.name &&
            !origins.is_own(profile.lines_of(arc.callee).front().function)) {
            charge_to(arc.caller, arc.value);
        }
    }
    return sums.top(limit);
}

std::vector<HotFunction> hot_functions(const Origins& origins, const Costs& costs, size_t limit) {
    const Profile& profile = origins.profile();
    std::vector<HotFunction> rows;
    base::Table<FunctionId, uint32_t> row_of(profile.functions.size(), Origins::none);
    for (const FunctionCost& cost : function_costs(profile, costs)) {
        if (rows.size() == limit || cost.self == 0) break;
        row_of[cost.function] = static_cast<uint32_t>(rows.size());
        rows.push_back({cost});
    }

    std::vector<PlaceSums> lines(rows.size());
    std::vector<PlaceSums> own_lines(rows.size());
    std::vector<PlaceSums> sources(rows.size());
    const auto add_line = [&](const SourceLine& leaf, int64_t value) {
        const uint32_t row = row_of[leaf.function];
        if (row == Origins::none) return;
        lines[row].add_cost(leaf, value);
        if (origins.is_own(leaf)) own_lines[row].add_cost(leaf, value);
    };
    for (const auto& [frame, value] : costs.instructions) {
        add_line(profile.lines_of(frame).front(), value);
    }
    for (const Charge& charge : costs.charges) {
        if (charge.stack == StackId::empty) continue;
        const profile::Stack& stack = profile.stacks[charge.stack];
        const SourceLine& leaf = profile.lines_of(stack.frame).front();
        const uint32_t row = row_of[leaf.function];
        if (row == Origins::none) continue;
        if (!costs.is_by_instruction() || !profile.frames[stack.frame].is_entry) {
            add_line(leaf, charge.value);
        }
        if (origins.is_own(leaf.function)) continue;
        // A library function can be its own origin, which says nothing new: try its caller's.
        for (const StackId from : {charge.stack, stack.caller}) {
            const uint32_t line = origins[from].line;
            if (line == Origins::none || profile.lines[line].function == leaf.function) continue;
            sources[row].add_cost(profile.lines[line], charge.value);
            break;
        }
    }
    for (size_t i = 0; i < rows.size(); ++i) {
        const FunctionId function = rows[i].cost.function;
        rows[i].hottest_line = {function, profile.functions[function].file};
        for (const OriginCost& any : lines[i].top(1)) rows[i].hottest_line = any.place;
        for (const OriginCost& own : own_lines[i].top(1)) rows[i].hottest_line = own.place;
        for (const OriginCost& origin : sources[i].top(1)) rows[i].origin = origin;
    }
    return rows;
}

}  // namespace sonde::analysis
