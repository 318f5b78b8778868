#include "server/shaped.h"

#include "analysis/estimated_stacks.h"
#include "analysis/reshape.h"
#include "analysis/warnings.h"

namespace sonde::server {
namespace {

// A shape holds a copy of the profile, and a selection a row for each of the heap's sites.
constexpr size_t most_shapes = 4;
constexpr size_t most_selections = 3;
constexpr size_t most_judgements = 16;

bool has_only_arcs(const profile::Profile& profile) {
    return profile.import.callers == profile::Callers::arcs;
}

}  // namespace

profile::Profile code_of(const profile::Profile& profile) {
    return {.run = profile.run,
            .import = profile.import,
            .complete = profile.complete,
            .warnings = profile.warnings,
            .modules = profile.modules,
            .files = profile.files,
            .functions = profile.functions,
            .lines = profile.lines,
            .frames = profile.frames,
            .stacks = profile.stacks,
            .code_blocks = profile.code_blocks,
            .source_texts = profile.source_texts,
            .processes = profile.processes,
            .threads = profile.threads,
            .metrics = profile.metrics,
            .errors = profile.errors};
}

Shaped::Shaped(const Summed& sum, const analysis::Shape& shape, bool keeps_arcs)
    : profile_(&sum.profile),
      filter_{.suppressions = sum.suppressions, .shape = shape},
      selections_(most_selections),
      judgements_(most_judgements) {
    const bool estimates = has_only_arcs(sum.profile) && !keeps_arcs;
    if (!estimates && shape == analysis::Shape()) return;
    profile::Profile& changed = changed_.emplace(sum.profile);
    if (estimates) analysis::estimate_stacks(changed);
    analysis::reshape(changed, filter_);
    profile_ = &changed;
}

const analysis::Origins& Shaped::origins() {
    if (!origins_) origins_.emplace(*profile_);
    return *origins_;
}

std::shared_ptr<const analysis::Selection> Shaped::select(const analysis::Filter& filter) {
    return selections_.get(key_of(filter), [&] {
        analysis::Filter whole = filter_;
        whole.process = filter.process;
        whole.thread = filter.thread;
        whole.from = filter.from;
        whole.to = filter.to;
        return std::make_shared<const analysis::Selection>(*profile_, whole);
    });
}

std::shared_ptr<const Shaped::Judgement> Shaped::judge(const analysis::Filter& filter) {
    return judgements_.get(key_of(filter), [&] {
        const auto selection = select(filter);
        return std::make_shared<const Judgement>(Judgement{
            analysis::warnings(*selection), analysis::advice::advise(*selection, origins())});
    });
}

Shaped::Listed& Shaped::listed(const formats::ListingPlaces& places) {
    if (!listed_) listed_.emplace(*profile_, places);
    return *listed_;
}

Shapes::Shapes(const Summed& sum) : sum_(sum), recent_(most_shapes) {}

std::shared_ptr<Shaped> Shapes::most_exact(const analysis::Filter& filter) {
    const bool is_whole = filter.keeps_all() && filter.shape == analysis::Shape();
    return get(filter.shape, is_whole && has_only_arcs(sum_.profile));
}

std::shared_ptr<Shaped> Shapes::get(const analysis::Shape& shape, bool keeps_arcs) {
    return recent_.get({shape, keeps_arcs},
                       [&] { return std::make_shared<Shaped>(sum_, shape, keeps_arcs); });
}

}  // namespace sonde::server
