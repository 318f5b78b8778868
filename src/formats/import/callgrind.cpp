// The Callgrind format, of which Cachegrind's is a part, as cl-format.html in Valgrind's manual has
// it.
//
// A file is a series of parts, each with a header. In a body, lines such as `fn=` set the place,
// and lines of numbers give a position there and its costs. After `calls=`, the next such line is
// the position of a call and its inclusive cost. Names and positions can refer to earlier ones.
#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "formats/import/builder.h"
#include "formats/import/callgrind_costs.h"
#include "formats/import/callgrind_events.h"
#include "formats/import/callgrind_functions.h"
#include "formats/import/readers.h"

namespace sonde::formats {
namespace {

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_gap(char letter) { return letter == ' ' || letter == '\t'; }

void skip_gaps(std::string_view& text) {
    while (!text.empty() && is_gap(text.front())) text.remove_prefix(1);
}

// Decimal or hexadecimal. The text is left as it was if it starts with no number that fits.
bool take_unsigned(std::string_view& text, uint64_t& number) {
    const bool is_hex = text.size() > 2 && text[1] == 'x' && text[0] == '0';
    const auto [end, error] = is_hex ? std::from_chars(text.begin() + 2, text.end(), number, 16)
                                     : std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc()) return false;
    text.remove_prefix(end - text.begin());
    return true;
}

// Who wrote a file decides how its names are read, and which line must end it.
enum class GrindWriter : uint8_t { unknown, callgrind, xdebug, sonde };

class CallgrindReader {
public:
    explicit CallgrindReader(Lines& lines) : lines_(lines) {
        builder_.profile().import.callers = profile::Callers::arcs;
    }

    profile::Profile read() && {
        for (std::string_view line; lines_.next(line);) {
            try {
                read_line(line);
            } catch (const base::Error&) {
                if (!lines_.is_unfinished() || events_.columns() == 0) throw;
                mark_cut();
            }
        }
        if (events_.columns() == 0) lines_.fail("the file ends before its 'events:' line");
        if (call_ || (!has_ended_ && needs_ending())) mark_cut();
        costs_.flush(pid_, tid_);
        costs_.finish(identify_functions(builder_, symbols_, std::move(mentions_),
                                         is_cachegrind_ || writer_ == GrindWriter::callgrind));
        if (builder_.profile().threads.empty()) builder_.thread(pid_);
        for (profile::Process& process : builder_.profile().processes) {
            process.command = commands_[process.pid];
        }
        if (is_cachegrind_) builder_.profile().import.format = "cachegrind";
        return std::move(builder_).finish();
    }

private:
    struct Name {
        uint32_t symbol = 0;
        bool is_reentry = false;
        bool is_fragment = false;
    };
    struct Call {
        int64_t count = 0;
        uint32_t line = 0;
    };
    using Position = std::array<uint64_t, 3>;
    template <class Value>
    using Aliases = absl::flat_hash_map<uint64_t, Value>;

    void mark_cut() { builder_.mark_cut(lines_.name(), fmt::format("line {}", lines_.number())); }

    bool needs_ending() const {
        return writer_ != GrindWriter::unknown || (is_cachegrind_ && !commands_.empty());
    }

    [[noreturn]] void fail_at(std::string_view expected, std::string_view text) const {
        constexpr size_t shown = 40;
        lines_.fail(text.empty() ? fmt::format("{} is missing", expected)
                                 : fmt::format("'{}' is not {}", text.substr(0, shown), expected));
    }

    // What stands above the header or below the totals may be a shell's.
    void read_line(std::string_view line) {
        skip_gaps(line);
        if (line.empty() || line[0] == '#') return;
        const char first = line[0];
        const bool is_outside = events_.columns() == 0 || has_ended_;
        if (is_decimal_digit(first) || first == '+' || first == '-' || first == '*') {
            if (function_ || !is_outside) read_costs(line);
            return;
        }
        size_t size = 0;
        while (size < line.size() && line[size] >= 'a' && line[size] <= 'z') ++size;
        if (size > 0 && size < line.size() && (line[size] == '=' || line[size] == ':')) {
            const std::string_view key = line.substr(0, size);
            std::string_view value = line.substr(size + 1);
            skip_gaps(value);
            if (call_) lines_.fail("the cost line that must follow 'calls=' is missing");
            if (line[size] == ':') return read_header(key, value);
            if (read_specification(key, value)) return;
        }
        if (!is_outside && !line.starts_with("====")) fail_at("a line of a Callgrind file", line);
    }

    void read_header(std::string_view key, std::string_view value) {
        if (key == "desc") return read_description(value);
        if (key == "cmd") return read_command(value);
        if (key == "events") return read_events(value);
        if (key == "summary" || key == "totals") return read_totals(key, value);
        if (key == "version") {
            if (header_number(value) > 1) fail_at("a version that Sonde knows", value);
        } else if (key == "creator") {
            writer_ = value.starts_with("callgrind-") ? GrindWriter::callgrind
                      : value.starts_with("xdebug")   ? GrindWriter::xdebug
                      : value.starts_with("sonde")    ? GrindWriter::sonde
                                                      : GrindWriter::unknown;
        } else if (key == "pid" || key == "thread") {
            costs_.flush(pid_, tid_);
            (key == "pid" ? pid_ : tid_) = header_number(value);
        } else if (key == "positions") {
            read_position_kinds(value);
        } else if (key == "event") {
            events_.define(value);
        } else if (key == "part") {
            if (events_.columns() != 0 && needs_ending() && !has_ended_) mark_cut();
        } else {
            return;
        }
        is_cachegrind_ = false;
    }

    static uint32_t header_number(std::string_view value) {
        uint64_t number = 0;
        take_unsigned(value, number);
        return static_cast<uint32_t>(number);
    }

    void read_description(std::string_view text) {
        const std::string_view type = text.substr(0, text.find(':'));
        std::string_view value = text.substr(std::min(type.size() + 1, text.size()));
        skip_gaps(value);
        if (type == "Creator" && value.starts_with("sonde")) writer_ = GrindWriter::sonde;
        if (type == "Event") events_.define(value);
        if (type == "Calls" && value.starts_with("not counted")) counts_calls_ = false;
        if (!type.ends_with(" cache") || value.empty() || events_.columns() != 0) return;
        std::string& caches = builder_.profile().run.caches;
        caches +=
            fmt::format("{}{}: {}", caches.empty() ? "" : "; ", type.substr(0, type.find(' ')),
                        value.substr(0, value.find_last_not_of(" \t") + 1));
    }

    void read_command(std::string_view text) {
        std::vector<std::string>& words = commands_[pid_];
        words.clear();
        for (auto word = take_callgrind_word(text); !word.empty();
             word = take_callgrind_word(text)) {
            words.emplace_back(word);
        }
        if (builder_.profile().run.command.empty()) builder_.profile().run.command = words;
    }

    void read_position_kinds(std::string_view text) {
        position_count_ = 0;
        line_position_.reset();
        for (auto word = take_callgrind_word(text); !word.empty();
             word = take_callgrind_word(text)) {
            if (position_count_ == position_.size()) lines_.fail("there are too many positions");
            if (word == "line") line_position_ = position_count_;
            ++position_count_;
        }
        if (position_count_ == 0) fail_at("the kind of position", text);
    }

    void read_events(std::string_view text) {
        costs_.flush(pid_, tid_);
        events_.choose(text, builder_, writer_ == GrindWriter::sonde);
        if (events_.columns() == 0) lines_.fail("the 'events:' line names no event");
        if (builder_.profile().metrics.size() > most_callgrind_events) {
            lines_.fail(fmt::format("there are more than {} events", most_callgrind_events));
        }
        row_.assign(events_.columns(), 0);
        sums_ = row_;
        has_ended_ = false;
    }

    // Callgrind's `summary:` may differ from the cost lines. Cachegrind's and `totals:` may not.
    void read_totals(std::string_view key, std::string_view text) {
        if (events_.columns() == 0) return;
        const bool is_final = key == "totals" || (is_cachegrind_ && function_);
        has_ended_ |= is_final || is_cachegrind_ || writer_ == GrindWriter::xdebug;
        if (!is_final) return;
        const std::span<const int64_t> stated = take_costs(text);
        const auto [said, found] = std::ranges::mismatch(stated, sums_);
        if (said != stated.end() && lines_.is_unfinished()) {
            mark_cut();
        } else if (said != stated.end()) {
            profile::Profile& profile = builder_.profile();
            profile.complete = false;
            builder_.warn(
                "cut-file",
                fmt::format(
                    "{} seems to be cut or edited: line {} gives {} as the total of {}, but "
                    "its cost lines add up to {}. This is what they hold.",
                    lines_.name(), lines_.number(), base::format_count(*said),
                    profile.metrics[events_.metrics()[said - stated.begin()]].name,
                    base::format_count(*found)));
        }
        std::ranges::fill(sums_, 0);
        function_.reset();
    }

    // "(7) name" gives a name a number, and "(7)" stands for it from then on.
    template <class Value, class Make>
    Value resolve(Aliases<Value>& aliases, std::string_view text, Make make) {
        std::string_view rest = text.substr(std::min<size_t>(1, text.size()));
        uint64_t number = 0;
        if (!text.starts_with('(') || !take_unsigned(rest, number) || !rest.starts_with(')')) {
            return make(text);
        }
        rest.remove_prefix(1);
        skip_gaps(rest);
        if (!rest.empty()) return aliases[number] = make(rest);
        const auto found = aliases.find(number);
        if (found == aliases.end()) {
            lines_.fail(fmt::format("({}) stands for a name that was never given", number));
        }
        return found->second;
    }

    profile::ModuleId module(std::string_view text) {
        return resolve(module_aliases_, text, [&](std::string_view path) {
            return builder_.module(path == "???" ? "" : path);
        });
    }

    profile::FileId file(std::string_view text) {
        return resolve(file_aliases_, text, [&](std::string_view path) {
            return builder_.file(path == "???" ? "" : path);
        });
    }

    Name name(std::string_view text) {
        return resolve(name_aliases_, text, [&](std::string_view whole) {
            const CallgrindName parts =
                writer_ == GrindWriter::sonde
                    ? CallgrindName{whole}
                    : split_callgrind_name(whole,
                                           is_cachegrind_ || writer_ == GrindWriter::callgrind);
            const auto [entry, is_new] = symbol_ids_.try_emplace(
                std::string(parts.symbol.empty() ? "???" : parts.symbol), symbols_.size());
            if (is_new) symbols_.push_back(entry->first);
            return Name{entry->second, parts.is_reentry, parts.is_fragment};
        });
    }

    uint32_t mention(uint32_t symbol, std::optional<profile::ModuleId> in_module,
                     profile::FileId in_file) {
        const profile::ModuleId module_id = in_module ? *in_module : builder_.module("");
        const auto [entry, is_new] =
            mention_ids_.try_emplace({symbol, module_id, in_file}, mentions_.size());
        if (is_new) mentions_.push_back({symbol, module_id, in_file});
        return entry->second;
    }

    void enter_function(uint32_t symbol) {
        function_ = mention(symbol, module_, function_file_);
        file_ = function_file_;
        callee_.reset();
    }

    bool read_specification(std::string_view key, std::string_view value) {
        if (key == "fn") {
            if (events_.columns() == 0) lines_.fail("no 'events:' line comes before the costs");
            enter_function(name(value).symbol);
            mentions_[*function_].has_body = true;
            has_ended_ &= writer_ == GrindWriter::xdebug;
        } else if (key == "fl") {
            file_ = function_file_ = file(value);
        } else if (key == "fi" || key == "fe") {
            file_ = file(value);
        } else {
            const bool is_known = read_call_specification(key, value);
            is_cachegrind_ &= !is_known;
            return is_known;
        }
        return true;
    }

    // A jump has no cost, but it can give a name its number.
    bool read_call_specification(std::string_view key, std::string_view value) {
        if (key == "cfn") {
            is_cachegrind_ = false;
            callee_ = name(value);
        } else if (key == "calls") {
            read_call(value);
        } else if (key == "cfi" || key == "cfl") {
            callee_file_ = file(value);
        } else if (key == "cob") {
            callee_module_ = module(value);
        } else if (key == "ob") {
            module_ = module(value);
        } else if (key == "jfi") {
            file(value);
        } else if (key == "jfn" || key == "frfn") {
            name(value);
        } else {
            return key == "jump" || key == "jcnd" || key == "rec";
        }
        return true;
    }

    void read_call(std::string_view text) {
        if (!function_ || !callee_) lines_.fail("'calls=' comes without 'fn=' and 'cfn='");
        const int64_t count = take_cost(text);
        if (count < 0) lines_.fail("the number of calls is negative");
        skip_gaps(text);
        Position target = position_;
        call_ = {counts_calls_ ? count : 0, text.empty() ? 0 : take_position(text, target, false)};
    }

    // Returns its line. A call's target may lack a part.
    uint32_t take_position(std::string_view& text, Position& position, bool is_whole) const {
        for (size_t i = 0; i < position_count_; ++i) {
            skip_gaps(text);
            if (text.empty() && !is_whole) return 0;
            const std::string_view start = text;
            const char sign = text.empty() ? ' ' : text[0];
            if (sign == '+' || sign == '-' || sign == '*') text.remove_prefix(1);
            uint64_t number = 0;
            if ((sign != '*' && !take_unsigned(text, number)) ||
                (!text.empty() && !is_gap(text[0]))) {
                fail_at("a position", start);
            }
            position[i] = is_decimal_digit(sign) ? number
                          : sign == '-'          ? position[i] - number
                                                 : position[i] + number;
        }
        const uint64_t line = line_position_ ? position[*line_position_] : 0;
        return line <= INT32_MAX ? static_cast<uint32_t>(line) : 0;
    }

    // cg_diff writes negative costs.
    int64_t take_cost(std::string_view& text) {
        std::string_view rest = text;
        const bool is_negative = rest.starts_with('-');
        if (is_negative) rest.remove_prefix(1);
        uint64_t number = 0;
        if (!take_unsigned(rest, number) || number > INT64_MAX ||
            (!rest.empty() && !is_gap(rest[0]))) {
            return read_odd_cost(take_callgrind_word(text));
        }
        text = rest;
        return is_negative ? -static_cast<int64_t>(number) : static_cast<int64_t>(number);
    }

    // Old Cachegrind writes a dot for 0, and some scripts write fractions.
    int64_t read_odd_cost(std::string_view word) {
        if (word == ".") return 0;
        double number = 0;
        const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
        if (error != std::errc() || end != word.end()) fail_at("a cost", word);
        if (!(std::abs(number) < 0x1p63)) fail_at("a cost that fits in 64 bits", word);
        if (number != std::round(number)) {
            builder_.warn("rounded-costs",
                          fmt::format("{} has costs with fractions, first at line {}. The format "
                                      "has none, so each is rounded.",
                                      lines_.name(), lines_.number()));
        }
        return std::llround(number);
    }

    // As many as the line has: the rest are 0.
    std::span<const int64_t> take_costs(std::string_view text) {
        size_t count = 0;
        for (skip_gaps(text); !text.empty(); skip_gaps(text)) {
            const int64_t cost = take_cost(text);
            if (count < row_.size()) {
                row_[count++] = cost;
            } else if (cost != 0) {
                lines_.fail("there are more costs than events");
            }
        }
        return std::span(row_).first(count);
    }

    void read_costs(std::string_view text) {
        const uint32_t line = take_position(text, position_, true);
        const std::span<const int64_t> costs = take_costs(text);
        if (call_) return add_call(line, costs);
        if (costs.empty()) return;
        if (!function_) enter_function(name("???").symbol);
        for (size_t i = 0; i < costs.size(); ++i) {
            if (__builtin_add_overflow(sums_[i], costs[i], &sums_[i])) {
                lines_.fail("the costs add up to more than fits in 64 bits");
            }
        }
        mentions_[*function_].cost += std::abs(static_cast<double>(costs[0]));
        costs_.add_own(costs_.place(*function_, file_, line), costs);
    }

    // The cost of a call that enters a running function again is already in the call that first
    // entered it. Without it, the calls into any function add up to its total.
    void add_call(uint32_t line, std::span<const int64_t> costs) {
        const Call call = *std::exchange(call_, std::nullopt);
        const profile::FileId callee_file = callee_file_.value_or(file_);
        const uint32_t callee =
            mention(callee_->symbol, callee_module_ ? callee_module_ : module_, callee_file);
        callee_file_.reset();
        callee_module_.reset();
        if (callee_->is_fragment && callee_->symbol == mentions_[*function_].symbol) return;
        uint32_t& first_line = mentions_[callee].line;
        if (call.line != 0 && (first_line == 0 || call.line < first_line)) first_line = call.line;
        const profile::FrameId from = costs_.place(*function_, file_, line);
        costs_.add_call(from, costs_.place(callee, callee_file, call.line), call.count,
                        callee_->is_reentry ? costs.first(0) : costs);
    }

    Lines& lines_;
    Builder builder_{"callgrind", profile::Clock::none};
    CallgrindEvents events_;
    CallgrindCosts costs_{builder_, events_};

    GrindWriter writer_ = GrindWriter::unknown;
    bool is_cachegrind_ = true;  // Until a line that only Callgrind's format has.
    bool counts_calls_ = true;
    bool has_ended_ = false;  // The part has had its totals.
    uint32_t pid_ = 0;
    uint32_t tid_ = 0;
    absl::flat_hash_map<uint32_t, std::vector<std::string>> commands_;  // By process id.
    size_t position_count_ = 1;
    std::optional<size_t> line_position_ = 0;
    std::vector<int64_t> row_;
    std::vector<int64_t> sums_;

    Aliases<profile::ModuleId> module_aliases_;
    Aliases<profile::FileId> file_aliases_;
    Aliases<Name> name_aliases_;
    std::vector<std::string> symbols_;
    absl::flat_hash_map<std::string, uint32_t> symbol_ids_;
    std::vector<Mention> mentions_;
    absl::flat_hash_map<std::tuple<uint32_t, profile::ModuleId, profile::FileId>, uint32_t>
        mention_ids_;

    Position position_{};
    std::optional<profile::ModuleId> module_;
    profile::FileId function_file_{};
    profile::FileId file_{};
    std::optional<uint32_t> function_;  // A mention.
    std::optional<Name> callee_;
    std::optional<profile::ModuleId> callee_module_;
    std::optional<profile::FileId> callee_file_;
    std::optional<Call> call_;  // It waits for its cost line.
};

}  // namespace

bool is_callgrind(std::string_view head) {
    const auto has = [&](std::string_view start) {
        return head.starts_with(start) || head.find('\n' + std::string(start)) != head.npos;
    };
    if (has("# callgrind format") || has("creator: callgrind") || has("desc: I1 cache"))
        return true;
    return (has("events:") &&
            (has("fn=") || has("cmd:") || has("positions:") || has("summary:"))) ||
           (has("fl=") && has("fn="));
}

profile::Profile read_callgrind(Lines& lines) { return CallgrindReader(lines).read(); }

}  // namespace sonde::formats
