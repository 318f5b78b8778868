// What several answers have in common.
#pragma once

#include <span>
#include <vector>

#include "analysis/call_tree.h"
#include "analysis/origins.h"
#include "server/reply.h"
#include "server/session.h"

namespace sonde::server {

// A question's part of a profile.
struct Selected {
    Selected(std::shared_ptr<Shaped> source, const Query& query)
        : shaped(std::move(source)), kept(shaped->select(query.filter)) {}

    const analysis::Selection& selection() const { return *kept; }
    const profile::Profile& profile() const { return shaped->profile(); }

    std::shared_ptr<Shaped> shaped;
    std::shared_ptr<const analysis::Selection> kept;
};

Selected select_stacks(Session& session, const Query& query);
Selected select_most_exact(Session& session, const Query& query);

// Gives a cost in its measure's unit.
class InUnit {
public:
    explicit InUnit(const analysis::Measure& measure);
    double operator()(auto value) const { return static_cast<double>(value) / divisor_; }

private:
    double divisor_;
};

void write_measure(Reply& reply, const analysis::Measure& measure);
void write_measures(Reply& reply, std::span<const analysis::Measure> measures);
void write_warnings(Reply& reply, std::span<const profile::Warning> warnings);

// The keys of a `Place`, without braces.
void write_place_keys(Reply& reply, const profile::SourceLine& line);
void write_place(Reply& reply, const profile::SourceLine& line);
void write_places(Reply& reply, std::span<const profile::SourceLine> lines);
void write_place_cost(Reply& reply, const analysis::OriginCost& cost, const InUnit& in_unit);
void write_place_costs(Reply& reply, std::span<const analysis::OriginCost> costs,
                       const InUnit& in_unit);

// The selected crashes. A check's other errors have a page of their own.
std::vector<profile::Error> overview_faults(const analysis::Selection& selection);

// For nodes in preorder, each with a `depth`. The root is its own parent.
std::vector<uint32_t> parents_of(const auto& nodes) {
    std::vector<uint32_t> parents;
    parents.reserve(nodes.size());
    std::vector<uint32_t> path;
    for (const auto& node : nodes) {
        path.resize(node.depth);
        parents.push_back(path.empty() ? 0 : path.back());
        path.push_back(static_cast<uint32_t>(parents.size() - 1));
    }
    return parents;
}

void write_tree(Reply& reply, const analysis::Measure& measure,
                const std::vector<analysis::TreeNode>& nodes);

// The values of `Functions.origin`.
enum class Provenance : uint8_t { library, own, kernel, startup };

// As far as a name tells.
Provenance provenance_of(std::string_view name, bool is_own);

}  // namespace sonde::server
