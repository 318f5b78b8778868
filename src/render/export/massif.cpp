// Massif's manual does not specify the format. This follows what Valgrind 3.19 writes and what its
// ms_print reads.
#include "render/export/massif.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/call_tree.h"
#include "analysis/clock.h"
#include "analysis/imported_heap.h"
#include "base/text.h"
#include "render/tree_table.h"

namespace sonde::render {
namespace {

using analysis::TreeNode;
using profile::Profile;

constexpr size_t detailed_every = 10;
// Perl warns when ms_print recurses 100 deep. Massif keeps 30 frames.
constexpr uint32_t deepest = 96;

// ms_print takes '#' for the start of a comment, and lambdas have one in their names.
std::string massif_text(std::string_view bytes) {
    std::string text = printable(bytes);
    std::ranges::replace(text, '#', '_');
    return text;
}

class TreeWriter {
public:
    TreeWriter(const Profile& profile, profile::Pool pool, double threshold)
        : profile_(profile), pool_(pool), threshold_(threshold), offsets_(profile.lines.size()) {
        for (const profile::Frame& frame : profile.frames) {
            std::fill_n(offsets_.begin() + frame.first_line, frame.line_count, frame.offset);
        }
    }

    std::string write(const analysis::Costs& costs) const {
        const std::vector<TreeNode> nodes = analysis::call_tree(profile_, costs,
                                                                {.inverted = true,
                                                                 .threshold = threshold_,
                                                                 .by_line = true,
                                                                 .stops_at_main = true,
                                                                 .depth = deepest});
        std::string text;
        std::vector<const TreeNode*> open;  // Those whose line for small children is still to come.
        for (uint32_t i = 0; i <= nodes.size(); ++i) {
            for (; !open.empty() && open.back()->end <= i; open.pop_back()) {
                text += small_children(*open.back());
            }
            if (i == nodes.size()) break;
            const TreeNode& node = nodes[i];
            const bool has_small = node.omitted_count > 0 && node.depth < deepest;
            size_t children = has_small ? 1 : 0;
            for (uint32_t child = i + 1; child < node.end; child = nodes[child].end) ++children;
            text +=
                fmt::format("{:{}}n{}: {} {}\n", "", node.depth, children, node.total, label(node));
            if (has_small) open.push_back(&node);
        }
        return text;
    }

private:
    std::string label(const TreeNode& node) const {
        if (node.depth == 0) {
            return pool_ == profile::Pool::heap
                       ? "(heap allocation functions) malloc/new/new[], --alloc-fns, etc."
                       : "(page allocation syscalls) mmap/mremap/brk, --alloc-fns, etc.";
        }
        const profile::SourceLine& line = profile_.lines[node.line];
        const profile::Function& function = profile_.functions[line.function];
        const profile::Module& module = profile_.modules[function.module];
        // An imported file's own line for its small children.
        if (module.kind == profile::ModuleKind::label && module.path == "[below threshold]") {
            return "in some places, all below massif's threshold";
        }
        std::string place;
        if (line.line != 0) {
            place = fmt::format(" ({}:{})", base::file_name(profile_.files[line.file]), line.line);
        } else if (!module.path.empty()) {
            place = fmt::format(" (in {})", module.path);
        }
        return massif_text(fmt::format("0x{:X}: {}{}", offsets_[node.line], function.name, place));
    }

    std::string small_children(const TreeNode& node) const {
        return fmt::format("{:{}}n0: {} in {} {} below massif's threshold ({:.2f}%)\n", "",
                           node.depth + 1, node.omitted, node.omitted_count,
                           node.omitted_count == 1 ? "place," : "places, all", 100 * threshold_);
    }

    const Profile& profile_;
    profile::Pool pool_;
    double threshold_;
    std::vector<uint64_t> offsets_;  // By line.
};

}  // namespace

void write_massif(const analysis::Selection& selection, const ViewOptions& options,
                  const Sink& sink) {
    const Profile& profile = selection.profile();
    const auto timeline = analysis::timeline(selection, options.metric, options.timeline);
    const profile::Clock clock = analysis::clock_of(profile, timeline);
    const std::string_view unit = analysis::unit_of(clock);
    const std::vector<bool> has_stacks = analysis::find_detailed_steps(profile);
    const profile::Process& process = profile.processes[timeline.process];
    sink(fmt::format("desc: --time-unit={}{}{} (from Sonde{}{})\ncmd: {}\ntime_unit: {}\n", unit,
                     timeline.pool == profile::Pool::pages ? " --pages-as-heap=yes" : "",
                     timeline.options.stacks ? " --stacks=yes" : "",
                     timeline.measure.is_estimate ? "; estimates from a sample" : "",
                     profile.run.is_attached ? "; without blocks from before the attach" : "",
                     massif_text(process.command.empty() ? format_command({process.name})
                                                         : format_command(process.command)),
                     unit));
    const TreeWriter trees(profile, timeline.pool,
                           options.threshold.value_or(default_tree_threshold));
    for (size_t n = 0; n < timeline.snapshots.size(); ++n) {
        const size_t index = timeline.snapshots[n];
        const analysis::Snapshot& point = timeline.points[index];
        const bool is_wanted = index == timeline.peak || (n + 1) % detailed_every == 0 ||
                               n + 1 == timeline.snapshots.size() ||
                               (profile.import.has_only_snapshots && point.useful != 0);
        const bool is_detailed = is_wanted && has_stacks[point.steps];
        sink(fmt::format(
            "#-----------\nsnapshot={}\n#-----------\ntime={}\nmem_heap_B={}\nmem_heap_extra_B={}\n"
            "mem_stacks_B={}\nheap_tree={}\n{}",
            n, analysis::in_unit(clock, point.position), point.useful, point.extra, point.stacks,
            !is_detailed             ? "empty"
            : index == timeline.peak ? "peak"
                                     : "detailed",
            is_detailed ? trees.write(analysis::live_at(selection, timeline, index)) : ""));
    }
}

}  // namespace sonde::render
