// Massif's files. Its manual does not specify them: this follows what Valgrind writes. After
// "desc:", "cmd:" and "time_unit:" come snapshots of KEY=VALUE lines, some with a tree. A node is
// "nCHILDREN: BYTES LABEL", indented by its depth, and its children are its callers.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "formats/import/gaps.h"
#include "formats/import/heap/names.h"
#include "formats/import/heap/snapshots.h"
#include "formats/import/readers.h"
#include "formats/import/scan.h"

namespace sonde::formats {
namespace {

class MassifReader {
public:
    explicit MassifReader(Lines& lines) : lines_(lines) { builder_.thread(); }

    profile::Profile read() && {
        try {
            read_header();
            while (next_line()) {
                if (!scan::is_chatter(line_)) read_snapshot();
            }
        } catch (const Cut&) {
            builder_.mark_cut(lines_.name(), fmt::format("line {}", lines_.number()));
        }
        if (snapshots_.empty()) lines_.fail("it ends before its first snapshot");
        add_snapshot_steps(builder_, std::move(snapshots_));
        profile::Profile& profile = builder_.profile();
        profile.import.has_only_snapshots = true;
        describe_heap_process(profile);
        return std::move(builder_).finish();
    }

private:
    // More than any machine has, and little enough that sums do not overflow.
    static constexpr uint64_t most_bytes = uint64_t{1} << 52;
    static constexpr uint64_t most_extra_bytes = uint64_t{1} << 40;

    struct Cut {};
    struct Node {
        profile::FrameId frame{};
        uint64_t children = 0;  // Those that are still to come.
        uint64_t bytes = 0;     // What its children so far have left.
    };

    [[noreturn]] void fail(std::string_view cause) const {
        if (lines_.is_unfinished()) throw Cut();
        lines_.fail(cause);
    }

    bool next_line() {
        while (lines_.next(line_)) {
            line_ = line_.substr(0, line_.find_last_not_of(" \t") + 1);
            if (!line_.empty() && !line_.starts_with('#')) return true;
        }
        return false;
    }

    void require_line() {
        if (!next_line()) throw Cut();
    }

    bool take(std::string_view start) { return scan::take_prefix(line_, start); }

    uint64_t take_number(uint64_t most) {
        uint64_t value = 0;
        const auto [end, error] = std::from_chars(line_.begin(), line_.end(), value);
        if (error == std::errc::invalid_argument) fail("a number is missing");
        if (error != std::errc() || value > most) fail("a number is too large");
        line_.remove_prefix(end - line_.begin());
        return value;
    }

    uint64_t read_value(std::string_view key, uint64_t most) {
        require_line();
        if (!take(key)) fail(fmt::format("expected {}", key));
        const uint64_t value = take_number(most);
        if (!line_.empty()) fail(fmt::format("{} is not followed by a whole number", key));
        return value;
    }

    void read_header() {
        profile::Profile& profile = builder_.profile();
        for (require_line(); !take("time_unit: "); require_line()) {
            if (line_.starts_with("desc: xtree.produce_report")) {
                lines_.fail(
                    "this is the tree of --xtree-memory, whose snapshots are different "
                    "quantities. Give --xtree-memory-file a name that does not end in .ms");
            }
            if (take("desc:") && line_.find("--pages-as-heap=yes") != line_.npos) {
                builder_.warn(
                    "pages-as-heap",
                    "Massif ran with --pages-as-heap, so the heap here is all mapped memory.");
            }
            if (take("cmd: ")) profile.run.command = scan::split_words(line_);
        }
        if (line_ == "ms") {
            time_scale_ = 1'000'000;
        } else if (line_ == "i" || line_ == "B") {
            profile.import.clock =
                line_ == "i" ? profile::Clock::instructions : profile::Clock::bytes;
        } else {
            fail("the time unit is not i, ms or B");
        }
    }

    void read_snapshot() {
        if (!take("snapshot=")) fail("expected snapshot=");
        HeapSnapshot snapshot;
        snapshot.time =
            static_cast<profile::Time>(read_value("time=", INT64_MAX / time_scale_) * time_scale_);
        if (!snapshots_.empty()) snapshot.time = std::max(snapshot.time, snapshots_.back().time);
        snapshot.bytes = read_value("mem_heap_B=", most_bytes);
        snapshot.extra = read_value("mem_heap_extra_B=", most_extra_bytes);
        snapshot.stacks = read_value("mem_stacks_B=", most_bytes);
        require_line();
        if (!take("heap_tree=")) fail("expected heap_tree=");
        const bool has_tree = line_ == "detailed" || line_ == "peak";
        if (!has_tree && line_ != "empty") fail("heap_tree is not empty, detailed or peak");
        snapshots_.push_back(snapshot);
        if (has_tree) snapshots_.back().holders = read_tree(snapshot.bytes);
    }

    std::vector<std::pair<profile::StackId, uint64_t>> read_tree(uint64_t total) {
        std::vector<std::pair<profile::StackId, uint64_t>> holders;
        std::vector<Node> path = {read_node(0, total)};
        while (path.size() > 1 || path.back().children != 0) {
            Node& node = path.back();
            if (node.children != 0) {
                --node.children;
                const Node child = read_node(path.size(), node.bytes);
                node.bytes -= child.bytes;
                path.push_back(child);
                continue;
            }
            if (node.bytes != 0) {
                profile::StackId stack = profile::StackId::empty;
                for (size_t i = path.size() - 1; i > 0; --i)
                    stack = builder_.stack(stack, path[i].frame);
                holders.emplace_back(stack, node.bytes);
            }
            path.pop_back();
        }
        return holders;
    }

    Node read_node(size_t depth, uint64_t room) {
        require_line();
        const bool is_indented = line_.find_first_not_of(' ') == depth;
        line_.remove_prefix(is_indented ? depth : 0);
        if (!is_indented || !take("n")) fail(fmt::format("expected a node of depth {}", depth));
        Node node{.children = take_number(UINT32_MAX)};
        if (!take(": ")) fail("expected a colon after the number of children");
        node.bytes = take_number(most_bytes);
        if (!take(" ")) fail("the node has no label");
        if (node.bytes > room) fail("the node has more bytes than the one above it");
        if (depth != 0 && node.bytes != 0) node.frame = frame_of(line_);
        return node;
    }

    // "0x4005: NAME (FILE:LINE)", "0x4005: NAME (in MODULE)", or "in 3 places, all below ...".
    profile::FrameId frame_of(std::string_view label) {
        if (label.starts_with("in ") && label.find(" below ") != label.npos) {
            if (!below_threshold_)
                below_threshold_ = add_label_frame(builder_, "[below threshold]");
            return *below_threshold_;
        }
        if (const size_t colon = label.find(": "); label.starts_with("0x") && colon != label.npos) {
            label.remove_prefix(colon + 2);
        }
        std::string_view module;
        profile::SourceLine place;
        const size_t colon = label.rfind(':');
        const size_t open = label.rfind(" (", colon);
        if (const size_t in = label.rfind(" (in "); label.ends_with(')') && in != label.npos) {
            module = label.substr(in + 5, label.size() - in - 6);
            label = label.substr(0, in);
        } else if (label.ends_with(')') && colon != label.npos && open != label.npos &&
                   std::from_chars(&label[colon + 1], label.end(), place.line).ptr ==
                       &label.back()) {
            place.file = builder_.file(label.substr(open + 2, colon - open - 2));
            label = label.substr(0, open);
        } else {
            place.line = 0;
        }
        // Without inlined frames, one function's lines can be in several files.
        place.function = label == "???"
                             ? unnamed_function(builder_, builder_.module(module))
                             : builder_.function(as_sonde_names_it(label), builder_.module(module));
        return builder_.frame(place);
    }

    Lines& lines_;
    std::string_view line_;  // What is left of it.
    Builder builder_{"massif", profile::Clock::nanoseconds};
    uint64_t time_scale_ = 1;
    std::optional<profile::FrameId> below_threshold_;
    std::vector<HeapSnapshot> snapshots_;
};

}  // namespace

bool is_massif(std::string_view head) {
    const size_t command = head.find("\ncmd: ");
    return command != head.npos && head.find("\ntime_unit: ", command) != head.npos;
}

profile::Profile read_massif(Lines& lines) { return MassifReader(lines).read(); }

}  // namespace sonde::formats
