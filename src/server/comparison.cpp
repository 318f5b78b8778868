#include "analysis/diff/comparison.h"

#include <map>
#include <tuple>

#include "analysis/diff/change_tree.h"
#include "analysis/diff/doubts.h"
#include "base/error.h"
#include "base/text.h"
#include "render/names.h"
#include "server/answers.h"
#include "server/parts.h"

namespace sonde::server {
namespace {

using analysis::PairedFunction;
using analysis::Side;

// `pick` gives the side's profile from its shapes.
analysis::Trial trial_of(Side side, const Summed& sum, Shapes& shapes, const Query& query,
                         auto pick) {
    try {
        const std::shared_ptr<Shaped> shaped = pick(shapes);
        const profile::Profile& profile = shaped->profile();
        analysis::Trial trial = analysis::make_trial(side, sum.files.front(),
                                                     *shaped->select(query.filter), query.metric);
        const bool has_arcs = profile.import.callers == profile::Callers::arcs;
        analysis::keep_code(trial, has_arcs ? profile : code_of(profile));
        return trial;
    } catch (const base::Error& error) {
        base::fail("{}: {}", sum.files.front(), error.what());
    }
}

analysis::Comparison compare_sides(Session& session, const Query& query, auto pick) {
    Shapes& baseline = session.baseline_shapes();
    const Opened& opened = session.opened();
    std::vector<analysis::Trial> trials;
    trials.push_back(trial_of(Side::before, opened.baseline.value(), baseline, query, pick));
    trials.push_back(trial_of(Side::after, opened.shown, session.shapes(), query, pick));
    return analysis::compare(std::move(trials), query.filter.shape.group);
}

// Numbers equal keys alike, in the order in which they come.
template <class Key>
struct Numbering {
    std::map<Key, uint32_t> numbers;
    std::vector<Key> keys;

    uint32_t operator()(const Key& key) {
        const auto [entry, is_new] = numbers.try_emplace(key, keys.size());
        if (is_new) keys.push_back(key);
        return entry->second;
    }
};

// Gives a tree from another pairing the ids of `functions`, to which it adds what they lack.
void adopt_functions(analysis::ChangeTree& tree, const analysis::Pairing& pairing,
                     base::Table<profile::FunctionId, PairedFunction>& functions) {
    const auto key_of = [](const PairedFunction& row) {
        return std::tuple(row.name, row.module, row.file, row.line);
    };
    std::map<decltype(key_of({})), profile::FunctionId> known;
    for (const profile::FunctionId id : functions.ids()) known.emplace(key_of(functions[id]), id);
    base::Table<profile::FunctionId, profile::FunctionId> ids;
    for (const PairedFunction& row : pairing.functions) {
        const auto found = known.find(key_of(row));
        ids.add(found != known.end() ? found->second : functions.add(row));
    }
    for (analysis::ChangeNode& node : tree.nodes) {
        if (node.depth != 0) node.function = ids[node.function];
    }
}

void write_paired_functions(Reply& reply, std::span<const PairedFunction> rows) {
    Numbering<std::string_view> modules;
    Numbering<std::string_view> files;
    files("");
    reply.key("name").array(rows, [&](auto& row) { reply.value(row.name); });
    reply.key("shortName").array(rows, [&](auto& row) {
        reply.value(row.is_named ? render::shorten(row.name) : row.name);
    });
    reply.key("module").column<uint32_t>(
        rows, [&](auto& row) { return modules(base::file_name(row.module)); });
    reply.key("file").column<uint32_t>(rows, [&](auto& row) { return files(row.file); });
    reply.key("line").column<uint32_t>(rows, [](auto& row) { return row.line; });
    reply.key("origin").column<uint8_t>(
        rows, [](auto& row) { return provenance_of(row.name, row.is_own); });
    reply.key("modules").array(modules.keys);
    reply.key("files").array(files.keys);
}

// The keys that the rows and the tree share.
template <class Row>
void write_changes(Reply& reply, const std::vector<Row>& rows, const InUnit& in_unit) {
    reply.key("function").column<uint32_t>(rows, [](auto& row) { return row.function; });
    for (const auto& cost : {std::pair("self", &Row::self), std::pair("total", &Row::total)}) {
        const auto write = [&](std::string_view name, double analysis::Change::*part) {
            reply.key(name).column<double>(
                rows, [&](const Row& row) { return in_unit(row.*cost.second.*part); });
        };
        reply.key(cost.first).object([&] {
            write("before", &analysis::Change::before);
            write("after", &analysis::Change::after);
            write("noise", &analysis::Change::noise);
        });
    }
}

}  // namespace

void answer_comparison(Session& session, const Question& question, Reply& reply) {
    const Query& query = question.query;
    analysis::Comparison comparison = compare_sides(
        session, query, [&](Shapes& shapes) { return shapes.most_exact(query.filter); });
    analysis::Doubts doubts = analysis::find_doubts(comparison);
    doubts.warnings.insert(doubts.warnings.begin(), doubts.flaws.begin(), doubts.flaws.end());

    // Arcs give the exact rows, and stacks that are estimated from them give the tree.
    std::optional<analysis::Comparison> estimated;
    for (const analysis::Trial& trial : comparison.trials) {
        if (estimated || trial.profile.import.callers != profile::Callers::arcs) continue;
        estimated = compare_sides(
            session, query, [&](Shapes& shapes) { return shapes.with_stacks(query.filter.shape); });
    }
    analysis::ChangeTree tree = analysis::change_tree(estimated ? *estimated : comparison,
                                                      /*is_inverted=*/false, question.most_nodes);
    if (estimated) adopt_functions(tree, estimated->pairing, comparison.pairing.functions);

    const InUnit in_unit(comparison.measure);
    comparison.measure.total = std::llround(comparison.total.after);
    reply.object([&] {
        write_measure(reply.key("measure"), comparison.measure);
        write_warnings(reply.key("warnings"), doubts.warnings);
        reply.key("total").object([&] {
            reply.field("before", in_unit(comparison.total.before));
            reply.field("after", in_unit(comparison.total.after));
            reply.field("noise", in_unit(comparison.total.noise));
        });
        reply.key("functions").object([&] {
            write_paired_functions(reply, comparison.pairing.functions);
        });
        reply.key("rows").object([&] { write_changes(reply, comparison.functions, in_unit); });
        reply.key("tree").object([&] {
            reply.key("parent").column(parents_of(tree.nodes));
            write_changes(reply, tree.nodes, in_unit);
        });
    });
}

}  // namespace sonde::server
