// Backtraces from GDB, pstack and eu-stack, among whatever else the session printed. Each one is a
// hit. GDB writes a frame in one of these ways, and wraps it if it is long:
//
//   #1  0x00005555 in parse (text=0x0) at parse.c:7
//   #2  main () at main.c:3                     no address: the frame before it is inlined here
//   #3  0x00007fff in ?? () from /lib/libc.so.6
#include <vector>

#include "base/error.h"
#include "formats/import/gaps.h"
#include "formats/import/limits.h"
#include "formats/import/readers.h"
#include "formats/import/scan.h"

namespace sonde::formats {
namespace backtrace_text {
namespace {

// Without colours, prompts, the pager's question, and the no-break spaces of a bug tracker's page.
std::string_view clean(std::string_view line, std::string& storage) {
    if (scan::contains(line, "\x1b[") || scan::contains(line, "\u00a0")) {
        storage.clear();
        while (!line.empty()) {
            if (scan::take_prefix(line, "\u00a0")) {
                storage += ' ';
            } else if (scan::take_prefix(line, "\x1b[")) {
                const auto end = std::ranges::find_if(line, scan::is_letter);
                line.remove_prefix(std::min<size_t>(end - line.begin() + 1, line.size()));
            } else {
                storage += line.front();
                line.remove_prefix(1);
            }
        }
        line = storage;
    }
    while (scan::take_prefix(line, "(gdb) ")) continue;
    if (line.starts_with("--Type <") || line.starts_with("---Type <")) {
        line.remove_prefix(line.rfind("--", line.find('#')));
        line.remove_prefix(std::min(line.find_first_not_of("-c"), line.size()));
    }
    return line;
}

std::optional<size_t> take_frame_number(std::string_view& line) {
    std::string_view rest = line;
    std::string_view word = scan::take_word(rest);
    if (!scan::take_prefix(word, "#")) return std::nullopt;
    const auto number = scan::to_integer<size_t>(word);
    if (number) line = scan::trim(rest);
    return number;
}

// Names hold parentheses too, and arguments hold anything, but they start with "NAME=".
size_t find_arguments(std::string_view text) {
    for (size_t at = 0; (at = text.find(" (", at)) != text.npos; ++at) {
        const std::string_view inside = scan::trim(text.substr(at + 2));
        const auto end = std::ranges::find_if_not(inside, [](char c) {
            return scan::is_letter(c) || scan::is_digit(c) || scan::contains("_@#$.~", {&c, 1});
        });
        if (end != inside.end() && *end == '=') return at;
    }
    return text.ends_with(" (...)") ? text.rfind(" (") : text.rfind(" ()");
}

struct Frame {
    std::string_view name;
    std::string_view module;
    std::string_view file;
    uint32_t line = 0;
    bool has_address = false;
    bool has_arguments = false;
    bool is_closed = false;  // Its arguments end.
};

// "FILE:LINE", or eu-stack's "FILE:LINE:COLUMN".
bool parse_position(std::string_view text, Frame& frame) {
    for (int i = 0; i < 2; ++i) {
        const size_t colon = text.rfind(':');
        const auto number = scan::to_integer<uint32_t>(text.substr(colon + 1));
        if (colon == text.npos || !number) return i > 0;
        frame.file = text = text.substr(0, colon);
        frame.line = *number;
    }
    return true;
}

// From after the frame's number.
Frame parse_frame(std::string_view text) {
    Frame frame;
    if (text.starts_with("0x")) {
        frame.has_address = true;
        scan::take_word(text);
        scan::take_prefix(text, " in ");
    }
    if (const size_t at = text.rfind(") at ");
        at != text.npos && parse_position(text.substr(at + 5), frame)) {
        text = text.substr(0, at + 1);
    } else if (const size_t from = text.rfind(") from ");
               from != text.npos && !text.ends_with(')')) {
        frame.module = text.substr(from + 7);
        text = text.substr(0, from + 1);
    }
    const size_t arguments = find_arguments(text);
    frame.has_arguments = arguments != text.npos;
    frame.is_closed = frame.has_arguments ? text.ends_with(')') : text.ends_with('>');
    text = text.substr(0, arguments);
    if (!frame.has_arguments && frame.has_address) {  // eu-stack: "NAME - MODULE".
        if (const size_t dash = text.rfind(" - "); dash != text.npos) {
            frame.module = text.substr(dash + 3);
            text = text.substr(0, dash);
        }
    }
    frame.name = scan::trim(text) == "??" ? "" : scan::trim(text);
    return frame;
}

struct ThreadHeading {
    uint32_t tid = 0;
    std::string_view name;
};

// `Thread 2 (Thread 0x7f00 (LWP 12) "worker"):`, `Thread 1 (process 12):` or `TID 12:`.
std::optional<ThreadHeading> parse_thread(std::string_view line) {
    line = scan::trim(line);
    if (!scan::take_suffix(line, ":")) return std::nullopt;
    if (!scan::take_prefix(line, "Thread ") && !scan::take_prefix(line, "TID "))
        return std::nullopt;
    const std::string_view number = scan::take_word(line);
    if (number.empty() || !scan::is_digit(number.front())) return std::nullopt;
    const auto leading_number = [](std::string_view text) {
        return scan::to_integer<uint32_t>(text.substr(0, text.find_first_not_of("0123456789")));
    };
    ThreadHeading thread{leading_number(number).value_or(0)};
    for (const std::string_view key : {"(process ", "(LWP "}) {
        if (const size_t at = line.find(key); at != line.npos) {
            thread.tid = leading_number(line.substr(at + key.size())).value_or(thread.tid);
        }
    }
    scan::take_until(line, '"');
    thread.name = line.substr(0, line.rfind('"'));
    return thread;
}

class Reader {
public:
    explicit Reader(Lines& lines) : lines_(lines) {}

    profile::Profile read() && {
        std::string storage;
        for (std::string_view line; lines_.next(line);) read_line(clean(line, storage));
        if (lines_.is_unfinished() && is_open_ && is_stump()) {
            builder_.mark_cut(lines_.name(), fmt::format("line {}", lines_.number()));
            is_open_ = false;
            is_truncated_ = true;
        }
        end_backtrace();
        const std::vector<profile::Sample>& samples = builder_.profile().samples;
        if (samples.empty()) {
            for (const profile::StackId stack : lone_frames_) add_hit(stack);
        }
        if (samples.empty() && builder_.profile().complete) {
            base::fail("cannot read {}: it has no backtrace that starts at frame #0",
                       lines_.name());
        }
        return std::move(builder_).finish();
    }

private:
    void read_line(std::string_view line) {
        if (line.empty()) return;
        if (const auto number = take_frame_number(line)) return start_frame(*number, line);
        if (is_open_ && continues_frame(line)) return;
        end_frame();
        if (const auto thread = parse_thread(line)) {
            end_backtrace();
            thread_ = builder_.thread(pid_, thread->tid, thread->name);
            is_elfutils_ = line.starts_with("TID ");
        } else if (line.starts_with("(More stack frames follow")) {
            is_truncated_ = true;
        } else if (scan::take_prefix(line, "PID ")) {
            pid_ = scan::to_integer<uint32_t>(scan::take_word(line)).value_or(0);
        }
    }

    // The locals of `bt full` are indented too.
    bool continues_frame(std::string_view line) {
        constexpr size_t longest_frame = 100'000;
        if (!scan::is_blank(line.front()) || text_.size() > longest_frame) return false;
        line = scan::trim(line);
        if (is_elfutils_) {
            position_ = line;
            return true;
        }
        const Frame frame = parse_frame(text_);
        if (frame.line != 0 || !frame.module.empty()) return false;
        if (frame.is_closed && !line.starts_with("at ") && !line.starts_with("from ")) return false;
        (text_ += ' ') += line;
        return true;
    }

    bool is_stump() const { return !is_elfutils_ && !parse_frame(text_).is_closed; }

    void start_frame(size_t number, std::string_view text) {
        end_frame();
        if (number != last_number_ + 1 && !source_lines_.empty()) {
            is_truncated_ |= number > last_number_ && depth_ > 1;  // Frames were left out.
            end_backtrace();
        }
        // `up` and `frame` print a frame out of its backtrace.
        if (number > 0 && source_lines_.empty()) return;
        if (++depth_ > deepest_stack) lines_.fail(too_deep());
        last_number_ = number;
        text_ = text;
        position_.clear();
        is_open_ = true;
    }

    void end_frame() {
        if (!std::exchange(is_open_, false)) return;
        Frame frame = parse_frame(text_);
        parse_position(position_, frame);
        if (frame.has_address || !frame.has_arguments) end_machine_frame();
        const profile::ModuleId module = builder_.module(frame.module);
        source_lines_.push_back({frame.name.empty() ? unnamed_function(builder_, module)
                                                    : builder_.function(frame.name, module),
                                 builder_.file(frame.file), frame.line});
    }

    void end_machine_frame() {
        if (!source_lines_.empty()) frames_.push_back(builder_.frame(source_lines_));
        source_lines_.clear();
    }

    void end_backtrace() {
        end_frame();
        end_machine_frame();
        if (!frames_.empty()) {
            profile::StackId stack =
                is_truncated_ ? truncated_root(builder_) : profile::StackId::empty;
            for (size_t i = frames_.size(); i-- > 0;) stack = builder_.stack(stack, frames_[i]);
            // GDB prints frame #0 by itself when it opens a core or changes threads.
            if (depth_ == 1 && !thread_ && !is_truncated_) {
                lone_frames_.push_back(stack);
            } else {
                add_hit(stack);
            }
        }
        frames_.clear();
        thread_.reset();
        depth_ = 0;
        is_truncated_ = false;
    }

    void add_hit(profile::StackId stack) {
        const profile::ThreadId thread = thread_ ? *thread_ : builder_.thread();
        builder_.profile().samples.push_back(
            {.thread = thread, .stack = stack, .metric = metric_, .value = 1});
    }

    Lines& lines_;
    Builder builder_{"gdb", profile::Clock::none};
    profile::MetricId metric_ = builder_.metric("hits", "count");
    std::vector<profile::StackId> lone_frames_;  // They count only where there is nothing else.
    uint32_t pid_ = 0;
    bool is_elfutils_ = false;

    // The backtrace being read, innermost first.
    std::optional<profile::ThreadId> thread_;
    std::vector<profile::FrameId> frames_;
    std::vector<profile::SourceLine> source_lines_;
    size_t depth_ = 0;
    size_t last_number_ = 0;
    bool is_truncated_ = false;

    // Its last frame, while more lines may belong to it.
    bool is_open_ = false;
    std::string text_;
    std::string position_;
};

bool is_backtrace(std::string_view head) {
    // GDB first announces every thread, which can fill the head.
    constexpr size_t many_threads = 100;
    size_t announced = 0;
    std::string storage;
    for (bool follows_thread = false; !head.empty();) {
        std::string_view line = clean(scan::take_until(head, '\n'), storage);
        if (take_frame_number(line)) {
            const Frame frame = parse_frame(line);
            if (frame.has_arguments || (follows_thread && frame.has_address)) return true;
        }
        follows_thread = parse_thread(line).has_value();
        announced += line.starts_with("[New LWP ") || line.starts_with("[New Thread ");
    }
    return announced >= many_threads;
}

}  // namespace
}  // namespace backtrace_text

bool is_gdb(std::string_view head) { return backtrace_text::is_backtrace(head); }

profile::Profile read_gdb(Lines& lines) { return backtrace_text::Reader(lines).read(); }

}  // namespace sonde::formats
