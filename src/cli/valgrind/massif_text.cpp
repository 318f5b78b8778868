#include "cli/valgrind/massif_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace sonde::cli {
namespace {

// What is left of a site's stack, below a node of the tree.
struct Branch {
    std::span<const profile::NamedFrame> frames;
    int64_t bytes = 0;
};

struct Caller {
    std::string label;
    int64_t bytes = 0;
    std::vector<Branch> branches;
};

// ms_print takes '#' for the start of a comment, and lambdas have one in their names.
std::string without_comments(std::string_view bytes) {
    std::string text = render::printable(bytes);
    std::ranges::replace(text, '#', '_');
    return text;
}

std::string label_of(const profile::NamedFrame& frame) {
    const std::string place = frame.line != 0 ? fmt::format(" ({}:{})", frame.file, frame.line)
                              : frame.object.empty() ? ""
                                                     : fmt::format(" (in {})", frame.object);
    return without_comments(fmt::format("0x{:X}: {}{}", frame.address,
                                        frame.function.empty() ? "???" : frame.function, place));
}

// Largest first.
std::vector<Caller> callers_of(const Caller& node) {
    std::map<std::tuple<uint64_t, std::string_view, std::string_view>, size_t> places;
    std::vector<Caller> callers;
    for (const Branch& branch : node.branches) {
        if (branch.frames.empty()) continue;
        const profile::NamedFrame& frame = branch.frames.front();
        const auto [place, is_new] =
            places.try_emplace({frame.address, frame.object, frame.function}, callers.size());
        if (is_new) callers.push_back({label_of(frame)});
        callers[place->second].bytes += branch.bytes;
        callers[place->second].branches.push_back({branch.frames.subspan(1), branch.bytes});
    }
    std::ranges::sort(callers, [](const Caller& a, const Caller& b) {
        return std::tie(b.bytes, a.label) < std::tie(a.bytes, b.label);
    });
    return callers;
}

struct SnapshotTree {
    double threshold = 0;
    double least_bytes = 0;
    std::string text;

    void add(const Caller& node, size_t depth) {
        const std::vector<Caller> callers = callers_of(node);
        const auto small = std::ranges::find_if(callers, [&](const Caller& caller) {
            return static_cast<double>(caller.bytes) < least_bytes;
        });
        const auto small_count = callers.end() - small;
        text += fmt::format("{:{}}n{}: {} {}\n", "", depth,
                            small - callers.begin() + (small_count != 0), node.bytes, node.label);
        int64_t small_bytes = 0;
        for (auto caller = callers.begin(); caller != callers.end(); ++caller) {
            caller < small ? add(*caller, depth + 1) : void(small_bytes += caller->bytes);
        }
        if (small_count == 0) return;
        text += fmt::format("{:{}}n0: {} in {} {} below massif's threshold ({:.2f}%)\n", "",
                            depth + 1, small_bytes, small_count,
                            small_count == 1 ? "place," : "places, all", 100 * threshold);
    }
};

std::string tree_text(const MassifChoices& choices, const HeapSnapshot& snapshot,
                      const SiteFrames& frames_of) {
    Caller root{choices.counts_pages
                    ? "(page allocation syscalls) mmap/mremap/brk, --alloc-fns, etc."
                    : "(heap allocation functions) malloc/new/new[], --alloc-fns, etc.",
                snapshot.useful};
    for (const auto& [site, bytes] : snapshot.sites) {
        const std::span<const profile::NamedFrame> frames = frames_of(site);
        root.branches.push_back(
            {frames.first(std::min<size_t>(frames.size(), choices.depth)), bytes});
    }
    SnapshotTree tree{choices.threshold,
                      choices.threshold * static_cast<double>(snapshot.useful + snapshot.extra)};
    tree.add(root, 0);
    return std::move(tree.text);
}

}  // namespace

void write_snapshots(const Choices& choices, const std::vector<std::string>& command,
                     std::span<const HeapSnapshot> snapshots, const SiteFrames& frames_of,
                     const render::Sink& sink) {
    constexpr std::array units = {"i", "ms", "B"};
    constexpr std::array kinds = {"empty", "detailed", "peak"};
    const std::string options = fmt::format("{}", fmt::join(choices.tool_options, " "));
    sink(fmt::format("desc: {}\ncmd: {}\ntime_unit: {}\n",
                     options.empty() ? "(none)" : without_comments(options),
                     without_comments(render::format_command(command)),
                     units[static_cast<size_t>(choices.massif.clock)]));
    for (size_t n = 0; n < snapshots.size(); ++n) {
        const HeapSnapshot& snapshot = snapshots[n];
        sink(fmt::format(
            "#-----------\nsnapshot={}\n#-----------\ntime={}\nmem_heap_B={}\nmem_heap_extra_B={}\n"
            "mem_stacks_B=0\nheap_tree={}\n",
            n, snapshot.time, snapshot.useful, snapshot.extra,
            kinds[static_cast<size_t>(snapshot.kind)]));
        if (snapshot.kind != HeapSnapshot::Kind::empty) {
            sink(tree_text(choices.massif, snapshot, frames_of));
        }
    }
}

}  // namespace sonde::cli
