#include "cli/diff_trials.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/error.h"
#include "cli/diff_runs.h"
#include "cli/in_order.h"
#include "formats/pool.h"
#include "render/heading.h"

namespace sonde::cli {
namespace {

constexpr size_t batches_of_side = 16;

struct TrialFiles {
    analysis::Side side{};
    std::vector<std::string> files;
    size_t runs = 1;
};

struct LoadedTrial {
    analysis::Trial trial;
    std::string filter;
    std::map<std::string, std::string> complaints;  // Of the patterns that match nothing in it.
};

LoadedTrial load_trial(const TrialFiles& source, InputOptions options, Needs needs) {
    options.pool = source.runs > 1;
    options.skip_bad = false;  // A run that is left out would still count in the mean.
    const auto place = [&](std::string_view text) {
        return fmt::format("{} ({}): {}", source.files.front(), side_name(source.side), text);
    };
    std::map<std::string, std::string> complaints;
    options.filter.on_no_match = [&](const std::string& pattern, const std::string& complaint) {
        complaints.try_emplace(pattern, place(complaint));
    };
    try {
        Input input = read_input(source.files, options, Names::demangled, needs);
        const analysis::Selection selection(input.profile, input.filter);
        LoadedTrial loaded{
            analysis::make_trial(source.side, source.files.front(), selection, options.metric),
            render::describe_filter(selection), std::move(complaints)};
        loaded.trial.runs = source.runs;
        analysis::keep_code(loaded.trial, std::move(input.profile));
        return loaded;
    } catch (const base::Error& error) {
        // Errors of reading name their file. Those of a filter or a metric do not.
        const std::string_view text = error.what();
        if (text.starts_with("cannot read")) throw;
        throw base::Error(place(text));
    }
}

// A sum's peak is the highest of its runs', and says nothing of their mean.
bool adds_up(const analysis::Trial& trial) {
    const std::string& metric = trial.costs.measure.name;
    return formats::can_pool(trial.profile) && metric != "peak" && metric != "mapped";
}

void deal_trials(std::vector<TrialFiles>& trials, analysis::Side side,
                 const std::vector<std::string>& files, const InputOptions& options, Needs needs) {
    const std::vector<std::vector<std::string>> runs = group_into_runs(files);
    const bool is_batched = runs.size() > most_unpooled_files &&
                            pooling_of(options) != Pooling::never &&
                            adds_up(load_trial({side, runs.front()}, options, needs).trial);
    const size_t count = is_batched ? batches_of_side : runs.size();
    for (size_t i = 0; i < count; ++i) {
        const size_t first = runs.size() * i / count;
        TrialFiles trial{.side = side, .runs = runs.size() * (i + 1) / count - first};
        for (const std::vector<std::string>& run : std::span(runs).subspan(first, trial.runs)) {
            trial.files.insert(trial.files.end(), run.begin(), run.end());
        }
        trials.push_back(std::move(trial));
    }
}

}  // namespace

LoadedRuns load_runs(const analysis::BySide<std::vector<std::string>>& files,
                     const InputOptions& options, Needs needs) {
    std::vector<TrialFiles> sources;
    for (const analysis::Side side : analysis::both_sides) {
        deal_trials(sources, side, files[side], options, needs);
    }
    LoadedRuns loaded;
    const auto load = [&](size_t i) { return load_trial(sources[i], options, needs); };
    // A function or a thread can be new, or gone. It is a mistake only if no run has it.
    std::map<std::string, std::string> complaints;
    in_order(sources.size(), load, [&](size_t, LoadedTrial each) {
        if (loaded.trials.empty()) complaints = each.complaints;
        std::erase_if(complaints,
                      [&](const auto& entry) { return !each.complaints.contains(entry.first); });
        loaded.trials.push_back(std::move(each.trial));
        loaded.filter = std::move(each.filter);
    });
    if (!complaints.empty()) throw base::Error(complaints.begin()->second);
    return loaded;
}

}  // namespace sonde::cli
