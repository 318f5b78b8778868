// What every pane looks at: the profile, under the chosen metric and thread.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/functions.h"
#include "analysis/listing_parts.h"
#include "analysis/open_tree.h"
#include "render/views.h"

namespace sonde::tui {

// A view of `sonde report`, shown as the text that it prints.
struct TextView {
    std::string name;
    std::string purpose;
    std::string (*render)(const analysis::Selection&, const render::ViewOptions&) = nullptr;
};

// What the browser is given. All that needs files is behind `fetch`.
struct Subject {
    const profile::Profile& profile;
    analysis::Filter filter;
    render::ViewOptions options;
    std::vector<TextView> views;
    // Adds to the profile the source and code that the view "lines" or "asm" will show. Its tables
    // only grow. Throws base::Error.
    std::function<void(std::string_view view, const analysis::Selection&, const std::string& metric,
                       const analysis::ListingOptions&)>
        fetch;
};

class Session {
public:
    // Throws base::Error if the filter or the metric matches nothing.
    explicit Session(Subject subject);

    const Subject& subject() const { return subject_; }
    const profile::Profile& profile() const { return subject_.profile; }
    const analysis::Selection& selection() const { return *selection_; }
    const analysis::Measure& measure() const { return costs_.measure; }
    const std::vector<profile::Warning>& warnings() const { return warnings_; }
    // Whether stacks that were made from arcs are in use.
    bool has_estimates() const {
        return (estimated_ ? *estimated_ : profile()).import.callers == profile::Callers::estimated;
    }
    analysis::Group group() const { return subject_.filter.shape.group; }
    // Empty unless a metric was asked for.
    const std::string& asked_metric() const { return subject_.options.metric; }
    // Changes whenever the costs do.
    uint32_t version() const { return version_; }

    void choose_metric(const std::string& metric);
    // Falls back on the default metric if these tasks lack the chosen one. Throws base::Error.
    void choose_tasks(const std::string& process, const std::string& thread);

    // These are worked out when first asked for.
    const std::vector<analysis::FunctionCost>& functions();
    // Empty unless the recording is a counted one.
    const base::Table<profile::FunctionId, int64_t>& calls();
    std::shared_ptr<const analysis::WholeTree> whole_tree();
    // The profile and the costs again, but with estimated stacks if there are only arcs.
    const profile::Profile& stack_profile();
    const analysis::Costs& stack_costs();
    const std::string& short_name(profile::FunctionId function);

    bool is_own(profile::FunctionId function) const { return own_.has(function) && own_[function]; }
    // Throws base::Error.
    void fetch(std::string_view view, const analysis::ListingOptions& options);

    // Is told of work that may take a while.
    void on_wait(std::function<void()> listener) { on_wait_ = std::move(listener); }
    void expect_wait() const;

private:
    void load_costs();
    void load_warnings();

    Subject subject_;
    std::unique_ptr<analysis::Selection> selection_;
    // Of a profile that has only arcs, a copy with stacks.
    std::optional<profile::Profile> estimated_;
    std::optional<analysis::Costs> estimated_costs_;
    analysis::Costs costs_;
    std::vector<profile::Warning> warnings_;
    uint32_t version_ = 0;
    std::optional<std::vector<analysis::FunctionCost>> functions_;
    std::optional<base::Table<profile::FunctionId, int64_t>> calls_;
    std::shared_ptr<const analysis::WholeTree> whole_tree_;
    base::Table<profile::FunctionId, bool> own_;
    base::Table<profile::FunctionId, std::string> short_names_;
    std::function<void()> on_wait_;
};

}  // namespace sonde::tui
