#include "analysis/counts/marked_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/arithmetic.h"
#include "analysis/metric_samples.h"

namespace sonde::analysis {

std::vector<MarkedPart> marked_parts(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    if (!profile.run.is_counted || selection.measures().empty()) return {};
    std::vector<profile::Mark> marks = profile.marks;
    std::erase_if(marks, [&](const profile::Mark& mark) {
        return !selection.tasks().processes[profile.threads[mark.thread].process];
    });
    if (marks.empty()) return {};
    std::ranges::stable_sort(marks, {}, &profile::Mark::time);

    struct Namesakes {
        size_t all = 0;
        size_t passed = 0;
    };
    std::map<std::string_view, Namesakes> by_name;
    for (const profile::Mark& mark : marks) ++by_name[mark.name].all;
    std::vector<MarkedPart> parts = {{"start", "end"}};
    for (const profile::Mark& mark : marks) {
        Namesakes& namesakes = by_name[mark.name];
        parts.back().to =
            namesakes.all == 1 ? mark.name : fmt::format("{}#{}", mark.name, ++namesakes.passed);
        parts.push_back({parts.back().to, "end"});
    }
    for_each_sample(
        selection, selection.measures().front().name, [&](const auto& sample, int64_t value) {
            const auto end = std::ranges::lower_bound(marks, sample.time, {}, &profile::Mark::time);
            add(parts[end - marks.begin()].value, value);
        });
    std::erase_if(parts, [](const MarkedPart& part) { return part.value == 0; });
    return parts;
}

}  // namespace sonde::analysis
