#include "render/export/folded.h"

#include <algorithm>

#include "analysis/call_tree.h"
#include "render/text.h"

namespace sonde::render {

void write_folded(const analysis::Selection& selection, const ViewOptions& options,
                  const Sink& sink) {
    const analysis::Costs costs = selection.costs(options.metric);
    const profile::Profile& profile = selection.profile();
    base::Table<profile::FunctionId, std::string> names;
    for (const profile::Function& function : profile.functions) {
        names.add(printable(function.name));
        std::ranges::replace(names.back(), ';', ':');  // As in Rust's `[u8; 4]`.
    }

    std::string piece;
    std::string path;
    std::vector<size_t> path_sizes;  // By depth.
    for (const analysis::TreeNode& node : analysis::call_tree(profile, costs, {.by_name = true})) {
        path_sizes.resize(node.depth);
        if (node.depth > 0) path.resize(path_sizes.back());
        if (node.depth > 1) path += ';';
        if (node.depth > 0) path += names[node.function];
        path_sizes.push_back(path.size());
        if (node.self == 0) continue;
        piece += node.depth > 0 ? std::string_view(path) : "[no stack]";
        piece += ' ' + format_exact(node.self, costs.measure.decimals) + '\n';
        flush_if_full(piece, sink);
    }
    sink(piece);
}

}  // namespace sonde::render
