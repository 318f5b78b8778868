#include "render/heading.h"
#include "render/tree_table.h"
#include "render/views.h"

namespace sonde::render {
namespace {

std::string view(const analysis::Selection& selection, const ViewOptions& options, bool inverted) {
    const analysis::Costs costs = selection.costs(options.metric);
    Page page = open_view(selection, costs.measure, options);
    add_tree_table(page, selection.profile(), costs,
                   {.inverted = inverted,
                    .threshold = options.threshold.value_or(default_tree_threshold),
                    .fold_self_calls = true});
    return page.text();
}

}  // namespace

std::string tree_view(const analysis::Selection& selection, const ViewOptions& options) {
    return view(selection, options, /*inverted=*/false);
}

std::string inverted_view(const analysis::Selection& selection, const ViewOptions& options) {
    return view(selection, options, /*inverted=*/true);
}

}  // namespace sonde::render
