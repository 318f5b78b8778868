#include "analysis/line_listing.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/arithmetic.h"
#include "analysis/own_code.h"
#include "analysis/stack_lines.h"

namespace sonde::analysis {
namespace {

using profile::FileId;
using profile::FrameId;
using profile::FunctionId;
using profile::Profile;
using profile::SourceLine;

struct LineSum : CodeSum {
    FrameId frame{};
};

// By the index of the first of equal lines.
std::vector<LineSum> sum_lines(const Profile& profile, const Costs& costs,
                               const PickedCode& picked) {
    const std::vector<uint32_t> first_equal = first_equal_lines(profile);
    const auto own = own_functions(profile);
    const CodeTree tree = code_tree(profile, costs);
    std::vector<LineSum> sums(profile.lines.size());
    for (uint32_t position = 1; position < tree.nodes.size(); ++position) {
        const CostNode& node = tree.nodes[position];
        const auto lines = picked.within(profile.all_lines_of(node.frame));
        int64_t own_cost = tree.own[position];
        for (size_t i = 0; i < lines.size(); ++i) {
            LineSum& sum = sums[first_equal[&lines[i] - profile.lines.data()]];
            sum.charge(position, node, i == 0 ? node.self : 0,
                       own[lines[i].function] ? std::exchange(own_cost, 0) : 0);
            sum.limit(tree, lines[i].function);
            sum.frame = node.frame;
        }
    }
    return sums;
}

class Lister {
public:
    Lister(const Profile& profile, const Costs& costs, const ListingOptions& options)
        : profile_(profile),
          options_(options),
          whole_(costs.measure.total),
          picked_(profile, options),
          sums_(sum_lines(profile, costs, picked_)) {
        for (uint32_t index = 0; index < sums_.size(); ++index) {
            const SourceLine& line = profile.lines[index];
            if (!sums_[index].is_charged() || line.line == 0) continue;
            by_function_[{line.function, line.file}][line.line] = index;
        }
    }

    LineListing run() {
        listing_.hottest = rank(&CodeCost::self);
        listing_.own = rank(&CodeCost::own);
        add_picked();
        constexpr size_t usual_functions = 5;
        const size_t most =
            options_.limit == SIZE_MAX ? SIZE_MAX : listing_.functions.size() + usual_functions;
        for (const auto* list : {&listing_.own, &listing_.hottest}) {
            for (const LineCost& row : *list) {
                if (listing_.functions.size() < most) annotate({row.line.function, row.line.file});
            }
        }
        return std::move(listing_);
    }

private:
    using Key = std::pair<FunctionId, FileId>;

    bool matters(int64_t value) const {
        return value != 0 && (std::abs(share(value, whole_)) >= options_.threshold);
    }

    std::vector<LineCost> rank(int64_t CodeCost::*column) {
        std::vector<uint32_t> order;
        for (uint32_t index = 0; index < sums_.size(); ++index) {
            if (matters(sums_[index].cost().*column)) order.push_back(index);
        }
        std::ranges::stable_sort(order, std::greater(),
                                 [&](uint32_t index) { return sums_[index].cost().*column; });
        order.resize(std::min(order.size(), options_.limit));
        std::vector<LineCost> rows;
        for (const uint32_t index : order) {
            rows.push_back({profile_.lines[index], sums_[index].cost()});
            listing_.frames.push_back(sums_[index].frame);
        }
        return rows;
    }

    // The named functions, the costliest first.
    void add_picked() {
        std::map<Key, int64_t> totals;
        for (const FunctionId id : profile_.functions.ids()) {
            if (picked_.names(id)) totals[{id, profile_.functions[id].file}] = 0;
        }
        for (const auto& [key, lines] : by_function_) {
            if (!picked_.names(key.first)) continue;
            for (const auto& [number, index] : lines) add(totals[key], sums_[index].cost().total);
        }
        std::vector<std::pair<Key, int64_t>> order(totals.begin(), totals.end());
        std::ranges::stable_sort(order, std::greater(), &std::pair<Key, int64_t>::second);
        order.resize(std::min(order.size(), options_.limit));
        for (const auto& [key, total] : order) annotate(key);
    }

    // The last line of a function that any kept code is from.
    uint32_t last_line(Key key) const {
        uint32_t last = 0;
        for (const profile::CodeBlock& block : profile_.code_blocks) {
            for (const auto& [line, caller] : block.positions) {
                if (Key(line.function, line.file) == key) last = std::max(last, line.line);
            }
        }
        return last;
    }

    void annotate(Key key) {
        const auto [function, file] = key;
        if (file == FileId::unknown || !annotated_.insert(key).second) return;
        const std::map<uint32_t, uint32_t>& costly = by_function_[key];
        const profile::Function& row = profile_.functions[function];
        const uint32_t heading = row.file == file ? row.line : 0;
        std::set<uint32_t> numbers;

        add_lines(numbers, heading, heading);
        for (const auto& [number, index] : costly) {
            if (!picked_.names(function) && !matters(sums_[index].cost().total)) continue;
            const uint32_t first = number - std::min(context_lines, number - 1);
            add_lines(numbers, number >= heading ? std::max(first, heading) : first,
                      number + context_lines);
            listing_.frames.push_back(sums_[index].frame);
        }
        if (picked_.names(function)) {
            add_lines(numbers, heading,
                      std::max(last_line(key), costly.empty() ? 0 : costly.rbegin()->first));
        }
        AnnotatedFunction annotated{function, file};
        for (const uint32_t number : numbers) {
            const auto found = costly.find(number);
            annotated.lines.push_back(
                {{function, file, number},
                 found != costly.end() ? sums_[found->second].cost() : CodeCost()});
        }
        if (!numbers.empty()) listing_.functions.push_back(std::move(annotated));
    }

    const Profile& profile_;
    const ListingOptions& options_;
    int64_t whole_;
    PickedCode picked_;
    std::vector<LineSum> sums_;
    std::map<Key, std::map<uint32_t, uint32_t>> by_function_;  // Indexes into `sums_`, by line.
    std::set<Key> annotated_;
    LineListing listing_;
};

}  // namespace

void add_lines(std::set<uint32_t>& numbers, uint32_t first, uint32_t last) {
    constexpr uint32_t longest_whole_function = 5000;
    if (first == 0 || last - first > longest_whole_function) return;
    for (uint32_t step = 0; step <= last - first; ++step) numbers.insert(first + step);
}

LineListing list_lines(const Profile& profile, const Costs& costs, const ListingOptions& options) {
    return Lister(profile, costs, options).run();
}

}  // namespace sonde::analysis
