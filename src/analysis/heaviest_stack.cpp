#include "analysis/heaviest_stack.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analysis/arithmetic.h"
#include "analysis/cost_tree.h"

namespace sonde::analysis {
namespace {

// One function of a node's frame. A function on the path stands at many, one for each address.
struct PathPosition {
    uint32_t node = 0;
    uint32_t line = 0;  // An index into `Profile::lines`.
    uint32_t caller_line = 0;
};

template <class Key>
class HeaviestKey {
public:
    void add_cost(Key key, int64_t value) { add(sums_[key], value); }
    bool empty() const { return sums_.empty(); }
    std::pair<Key, int64_t> get() const {
        return *std::ranges::max_element(sums_, {}, [](const auto& row) { return row.second; });
    }

private:
    std::map<Key, int64_t> sums_;
};

}  // namespace

std::vector<HeavyCall> heaviest_stack(const profile::Profile& profile, const Costs& costs) {
    if (profile.import.callers != profile::Callers::stacks || costs.charges.empty()) return {};
    const std::vector<CostNode> nodes = cost_tree(profile, costs);
    const auto function_at = [&](const PathPosition& at) {
        return profile.lines[at.line].function;
    };
    std::vector<PathPosition> callees;
    const auto add_children = [&](uint32_t node, uint32_t caller_line) {
        for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end) {
            const profile::Frame& frame = profile.frames[nodes[child].frame];
            callees.push_back({child, frame.first_line + frame.line_count - 1, caller_line});
        }
    };
    using Place = std::pair<profile::FileId, uint32_t>;
    const auto place_at = [&](uint32_t line) {
        return Place(profile.lines[line].file, profile.lines[line].line);
    };

    std::vector<HeavyCall> path;
    const auto settle_line = [&](const HeaviestKey<Place>& lines) {
        if (path.empty() || lines.empty()) return;
        std::tie(path.back().line.file, path.back().line.line) = lines.get().first;
    };
    add_children(0, 0);
    HeaviestKey<Place> own_lines;
    for (int64_t self = 0; !callees.empty();) {
        HeaviestKey<profile::FunctionId> functions;
        for (const PathPosition& at : callees) {
            functions.add_cost(function_at(at), nodes[at.node].total);
        }
        const auto [function, total] = functions.get();
        if (total <= std::max<int64_t>(self, 0)) break;

        HeaviestKey<Place> call_lines;
        own_lines = {};
        self = 0;
        for (const PathPosition& at : std::exchange(callees, {})) {
            if (function_at(at) != function) continue;
            const CostNode& node = nodes[at.node];
            call_lines.add_cost(place_at(at.caller_line), node.total);
            if (at.line > profile.frames[node.frame].first_line) {
                callees.push_back({at.node, at.line - 1, at.line});
                continue;
            }
            add(self, node.self);
            own_lines.add_cost(place_at(at.line), node.self);
            add_children(at.node, at.line);
        }
        settle_line(call_lines);
        path.push_back({{function}, total});
    }
    // A counted stack ends at an entry. The function's hottest line in all its contexts stands in.
    if (!path.empty() && costs.is_by_instruction()) {
        own_lines = {};
        for (const auto& [frame, value] : costs.instructions) {
            const uint32_t line = profile.frames[frame].first_line;
            if (profile.lines[line].function != path.back().line.function) continue;
            own_lines.add_cost(place_at(line), value);
        }
    }
    settle_line(own_lines);
    return path;
}

}  // namespace sonde::analysis
