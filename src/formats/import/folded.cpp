// Folded stacks: "main;parse;read 12". A differential file has two counts, before and after.
#include <vector>

#include "formats/import/gaps.h"
#include "formats/import/limits.h"
#include "formats/import/readers.h"
#include "formats/import/scan.h"
#include "formats/import/tally.h"

namespace sonde::formats {
namespace {

// Names can hold spaces, so the count is taken from the end.
std::optional<long double> take_folded_count(std::string_view& line) {
    std::string_view rest = line;
    const auto count = scan::to_number(scan::take_last_word(rest));
    if (!count || rest.empty()) return std::nullopt;
    line = rest;
    return count;
}

// Prose has a space after a semicolon.
bool has_joined_names(std::string_view text) {
    for (size_t at = 0; (at = text.find(';', at)) != text.npos;) {
        if (++at < text.size() && text[at] != ' ') return true;
    }
    return false;
}

// A prompt or a warning can end in a number too: "$ head -n 20".
bool is_folded_chatter(std::string_view stack) {
    stack = scan::trim(stack);
    return stack.starts_with("# ") || (!has_joined_names(stack) && scan::is_chatter(stack));
}

struct FoldedShape {
    size_t stacks = 0;
    size_t joined = 0;       // Stacks of several frames.
    size_t two_counts = 0;   // Stacks that end in two numbers.
    size_t other_lines = 0;  // Neither stacks nor chatter.
    size_t strays = 0;       // Those of them that follow a stack.
};

FoldedShape find_folded_shape(std::string_view head) {
    constexpr size_t long_line = 10'000;
    FoldedShape shape;
    while (!head.empty()) {
        const bool is_last = head.find('\n') == head.npos;
        std::string_view line = scan::take_until(head, '\n');
        const bool has_count = take_folded_count(line).has_value();
        if ((!has_count && scan::trim(line).empty()) || is_folded_chatter(line)) continue;
        if (has_count || (is_last && line.size() > long_line && has_joined_names(line))) {
            ++shape.stacks;
            shape.joined += has_joined_names(line);
            shape.two_counts += has_count && take_folded_count(line);
        } else {
            ++shape.other_lines;
            shape.strays += shape.stacks > 0;
        }
    }
    return shape;
}

// The size of the first name. Rust's "[u8; 4]" and Java's "Ljava/io/File;::list" are one each.
size_t folded_name_size(std::string_view stack) {
    size_t checked = 0;
    ptrdiff_t brackets = 0;
    for (size_t at = 0; (at = stack.find(';', at)) != stack.npos; ++at) {
        const std::string_view after = stack.substr(at + 1);
        if (after.starts_with("::") && stack.starts_with('L')) continue;
        if (!after.starts_with(' ')) return at;
        for (; checked < at; ++checked) {
            brackets += (stack[checked] == '[') - (stack[checked] == ']');
        }
        if (brackets <= 0) return at;
    }
    return stack.size();
}

class FoldedReader {
public:
    explicit FoldedReader(Lines& lines) : lines_(lines), shape_(find_folded_shape(lines.head())) {
        // In a plain file too a name can end in a number, but hardly on every line.
        if (shape_.two_counts > 0 && shape_.two_counts == shape_.stacks) {
            before_ = builder_.metric("before", "count");
        }
    }

    profile::Profile read() && {
        for (std::string_view line; lines_.next(line);) read_line(line);
        skipped_.warn(lines_, builder_);
        return std::move(builder_).finish();
    }

private:
    void read_line(std::string_view line) {
        const auto count = take_folded_count(line);
        if ((!count && scan::trim(line).empty()) || is_folded_chatter(line)) return;
        const auto earlier = count && before_ ? take_folded_count(line) : std::nullopt;
        if (!count || (before_ && !earlier)) return read_odd_line(line);
        const profile::StackId stack = find_stack(scan::trim(line));
        add(stack, metric_, *count);
        if (before_) add(stack, *before_, *earlier);
    }

    void read_odd_line(std::string_view line) {
        const bool is_above_data = builder_.profile().samples.empty();
        if (is_above_data && (!has_joined_names(line) || scan::is_chatter(line))) return;
        if (lines_.is_unfinished() && !is_above_data) {
            builder_.mark_cut(lines_.name(), "line " + std::to_string(lines_.number()));
        } else if (has_joined_names(line)) {
            lines_.fail(before_ ? "a folded stack lacks the two counts that the others have"
                                : "a folded stack does not end in a count");
        } else {
            skipped_.add(lines_);
        }
    }

    profile::StackId find_stack(std::string_view text) {
        profile::StackId stack = profile::StackId::empty;
        if (text == "[no stack]") return stack;
        for (size_t depth = 1; !text.empty(); ++depth) {
            if (depth > deepest_stack) lines_.fail(too_deep());
            const size_t size = folded_name_size(text);
            const std::string_view name = scan::trim(text.substr(0, size));
            text.remove_prefix(std::min(size + 1, text.size()));
            if (name.empty()) continue;
            stack = builder_.stack(stack, frames_.get(name, [&] { return builder_.frame(name); }));
        }
        return stack;
    }

    void add(profile::StackId stack, profile::MetricId metric, long double count) {
        if (count < 0) lines_.fail("the count is negative");
        if (!tally_.add({.thread = thread_, .stack = stack, .metric = metric}, count)) {
            lines_.fail(Tally::overflow);
        }
    }

    Lines& lines_;
    FoldedShape shape_;
    Builder builder_{"folded", profile::Clock::none};
    Tally tally_{builder_};
    profile::ThreadId thread_ = builder_.thread();
    profile::MetricId metric_ = builder_.metric("samples", "count");
    std::optional<profile::MetricId> before_;
    scan::TextMap<profile::FrameId> frames_;
    SkippedLines skipped_;
};

}  // namespace

bool is_folded(std::string_view head) {
    const FoldedShape shape = find_folded_shape(head);
    if (shape.stacks == 0 || head.substr(0, head.find('\n')).find('\0') != head.npos) return false;
    return shape.joined > 0 ? shape.strays <= shape.stacks : shape.other_lines == 0;
}

profile::Profile read_folded(Lines& lines) { return FoldedReader(lines).read(); }

}  // namespace sonde::formats
