#include "tui/session.h"

#include "analysis/counts/call_figures.h"
#include "analysis/estimated_stacks.h"
#include "analysis/own_code.h"
#include "analysis/warnings.h"
#include "base/error.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::tui {

Session::Session(Subject subject)
    : subject_(std::move(subject)),
      selection_(std::make_unique<analysis::Selection>(subject_.profile, subject_.filter)),
      own_(analysis::own_functions(subject_.profile)) {
    load_warnings();
    load_costs();
}

void Session::load_warnings() {
    warnings_ = estimated_ ? analysis::warnings(analysis::Selection(*estimated_))
                           : analysis::warnings(*selection_);
}

void Session::load_costs() {
    costs_ = selection_->costs(asked_metric());
    estimated_costs_.reset();
    functions_.reset();
    calls_.reset();
    whole_tree_.reset();
    ++version_;
}

void Session::choose_metric(const std::string& metric) {
    expect_wait();
    subject_.options.metric = metric;
    load_costs();
}

void Session::choose_tasks(const std::string& process, const std::string& thread) {
    expect_wait();
    analysis::Filter filter = subject_.filter;
    filter.process = process;
    filter.thread = thread;
    selection_ = std::make_unique<analysis::Selection>(profile(), filter);
    load_warnings();
    if (selection_->find(asked_metric()) == nullptr) subject_.options.metric.clear();
    load_costs();
}

const std::vector<analysis::FunctionCost>& Session::functions() {
    if (!functions_) functions_ = analysis::function_costs(profile(), costs_);
    return *functions_;
}

const base::Table<profile::FunctionId, int64_t>& Session::calls() {
    if (!calls_) {
        calls_.emplace();
        if (profile().run.is_counted) calls_ = analysis::calls_by_function(*selection_);
    }
    return *calls_;
}

const profile::Profile& Session::stack_profile() {
    if (profile().import.callers != profile::Callers::arcs) return profile();
    if (!estimated_) {
        analysis::estimate_stacks(estimated_.emplace(profile()));
        load_warnings();
    }
    return *estimated_;
}

const analysis::Costs& Session::stack_costs() {
    if (&stack_profile() == &profile()) return costs_;
    if (!estimated_costs_) {
        estimated_costs_ = analysis::Selection(stack_profile()).costs(asked_metric());
    }
    return *estimated_costs_;
}

std::shared_ptr<const analysis::WholeTree> Session::whole_tree() {
    if (!whole_tree_) {
        expect_wait();
        whole_tree_ = std::make_shared<analysis::WholeTree>(stack_profile(), stack_costs());
    }
    return whole_tree_;
}

const std::string& Session::short_name(profile::FunctionId function) {
    short_names_.resize(profile().functions.size());
    std::string& name = short_names_[function];
    if (name.empty()) name = render::printable(render::short_name(profile().functions[function]));
    return name;
}

void Session::fetch(std::string_view view, const analysis::ListingOptions& options) {
    if (group() != analysis::Group::function) {
        base::fail("source and assembly are listed by function: start again without --group.");
    }
    if (on_wait_) on_wait_();
    subject_.fetch(view, *selection_, measure().name, options);
    if (!estimated_) return;
    estimated_->functions = profile().functions;
    estimated_->files = profile().files;
    estimated_->code_blocks = profile().code_blocks;
    estimated_->source_texts = profile().source_texts;
}

void Session::expect_wait() const {
    constexpr size_t many_rows = 100'000;
    const size_t rows =
        profile().stacks.size() + profile().samples.size() + profile().heap_rows.size();
    if (on_wait_ && rows >= many_rows) on_wait_();
}

}  // namespace sonde::tui
