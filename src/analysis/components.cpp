#include "analysis/components.h"

#include <algorithm>
#include <limits>

#include "analysis/buckets.h"

namespace sonde::analysis {

// Tarjan's algorithm, with the path in a vector, since a file can make it as long as it likes.
Components find_components(size_t functions, std::span<const ArcCost> arcs) {
    using profile::FunctionId;
    constexpr uint32_t open = std::numeric_limits<uint32_t>::max();
    struct Visit {
        FunctionId function;
        uint32_t lowest;  // The earliest arrival that it reaches among the open functions.
        uint32_t next_arc;
    };
    const Buckets calls(functions, arcs.size(),
                        [&](uint32_t i) { return base::index(arcs[i].caller); });
    Components components;
    components.of.assign(functions, open);
    base::Table<FunctionId, uint32_t> arrivals(functions);
    uint32_t clock = 0;
    std::vector<Visit> path;
    std::vector<FunctionId> waiting;
    const auto arrive = [&](FunctionId function) {
        arrivals[function] = ++clock;
        path.push_back({function, clock, 0});
        waiting.push_back(function);
    };
    const auto close = [&](FunctionId first) {
        const auto number = static_cast<uint32_t>(components.sizes.size());
        uint32_t& size = components.sizes.emplace_back();
        for (; components.of[first] == open; waiting.pop_back(), ++size) {
            components.of[waiting.back()] = number;
        }
    };

    for (const FunctionId start : arrivals.ids()) {
        if (arrivals[start] == 0) arrive(start);
        while (!path.empty()) {
            Visit& visit = path.back();
            const auto out = calls[base::index(visit.function)];
            if (visit.next_arc < out.size()) {
                const FunctionId callee = arcs[out[visit.next_arc++]].callee;
                if (arrivals[callee] == 0) {
                    arrive(callee);
                } else if (components.of[callee] == open) {
                    visit.lowest = std::min(visit.lowest, arrivals[callee]);
                }
                continue;
            }
            const Visit done = visit;
            path.pop_back();
            if (done.lowest == arrivals[done.function]) close(done.function);
            if (!path.empty()) path.back().lowest = std::min(path.back().lowest, done.lowest);
        }
    }
    return components;
}

}  // namespace sonde::analysis
