#include "analysis/counts/marked_parts.h"

#include <fmt/core.h>

#include <algorithm>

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

    std::vector<MarkedPart> parts = {{"start", "end"}};
    for (const std::string& word : words_of_marks(marks)) {
        parts.back().to = word;
        parts.push_back({word, "end"});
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
