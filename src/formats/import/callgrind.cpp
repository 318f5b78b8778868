// The Callgrind format, of which Cachegrind's is a part, as cl-format.html in Valgrind's manual has
// it.
//
// A file is a series of parts, each with a header. In a body, lines such as `fn=` set the place,
// and lines of numbers give a position there and its costs. After `calls=`, the next such line is
// the position of a call and its inclusive cost. Names and positions can refer to earlier ones.
#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "formats/import/builder.h"
#include "formats/import/callgrind_costs.h"
#include "formats/import/callgrind_events.h"
#include "formats/import/callgrind_functions.h"
#include "formats/import/callgrind_numbers.h"
#include "formats/import/readers.h"
#include "formats/import/scan.h"
#include "formats/import/source_dates.h"

namespace sonde::formats::callgrind {
namespace {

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
                read_line(line.substr(0, line.find_last_not_of(" \t") + 1));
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
        date_sources(builder_.profile(), lines_.name());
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
    template <class Value>
    using Aliases = absl::flat_hash_map<uint64_t, Value>;

    void mark_cut() { builder_.mark_cut(lines_.name(), fmt::format("line {}", lines_.number())); }

    bool needs_ending() const {
        return writer_ != GrindWriter::unknown || (is_cachegrind_ && !commands_.empty());
    }

    // What stands above the header or below the totals may be a shell's.
    void read_line(std::string_view line) {
        scan::skip_blanks(line);
        if (line.empty() || line[0] == '#') return;
        const char first = line[0];
        const bool is_outside = events_.columns() == 0 || has_ended_;
        if (scan::is_digit(first) || first == '+' || first == '-' || first == '*') {
            if (function_ || !is_outside) read_costs(line);
            return;
        }
        size_t size = 0;
        while (size < line.size() && line[size] >= 'a' && line[size] <= 'z') ++size;
        if (size > 0 && size < line.size() && (line[size] == '=' || line[size] == ':')) {
            const std::string_view key = line.substr(0, size);
            std::string_view value = line.substr(size + 1);
            scan::skip_blanks(value);
            if (call_) lines_.fail("the cost line that must follow 'calls=' is missing");
            if (line[size] == ':') return read_header(key, value);
            if (read_specification(key, value)) return;
        }
        if (!is_outside && !line.starts_with("===="))
            numbers_.fail_at("a line of a Callgrind file", line);
    }

    void read_header(std::string_view key, std::string_view value) {
        if (key == "desc") return read_description(value);
        if (key == "cmd") return read_command(value);
        if (key == "events") return read_events(value);
        if (key == "summary" || key == "totals") return read_totals(key, value);
        if (key == "version") {
            if (header_number(value) > 1) numbers_.fail_at("a version that Sonde knows", value);
        } else if (key == "creator") {
            writer_ = value.starts_with("callgrind-") ? GrindWriter::callgrind
                      : value.starts_with("xdebug")   ? GrindWriter::xdebug
                      : value.starts_with("sonde")    ? GrindWriter::sonde
                                                      : GrindWriter::unknown;
        } else if (key == "pid" || key == "thread") {
            costs_.flush(pid_, tid_);
            (key == "pid" ? pid_ : tid_) = header_number(value);
        } else if (key == "positions") {
            numbers_.read_position_kinds(value);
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
        const std::string_view type = scan::take_until(text, ':');
        const std::string_view value = scan::trim(text);
        if (type == "Creator" && value.starts_with("sonde")) writer_ = GrindWriter::sonde;
        if (type == "Event") events_.define(value);
        if (type == "Calls" && value.starts_with("not counted")) counts_calls_ = false;
        if (!type.ends_with(" cache") || value.empty() || events_.columns() != 0) return;
        std::string& caches = builder_.profile().run.caches;
        caches += fmt::format("{}{}: {}", caches.empty() ? "" : "; ",
                              type.substr(0, type.find(' ')), value);
    }

    void read_command(std::string_view text) {
        const std::vector<std::string>& words = commands_[pid_] = scan::split_words(text);
        if (builder_.profile().run.command.empty()) builder_.profile().run.command = words;
    }

    void read_events(std::string_view text) {
        costs_.flush(pid_, tid_);
        events_.choose(text, builder_, writer_ == GrindWriter::sonde);
        if (events_.columns() == 0) lines_.fail("the 'events:' line names no event");
        if (builder_.profile().metrics.size() > most_callgrind_events) {
            lines_.fail(fmt::format("there are more than {} events", most_callgrind_events));
        }
        numbers_.set_columns(events_.columns());
        sums_.assign(events_.columns(), 0);
        has_ended_ = false;
    }

    // Callgrind's `summary:` may differ from the cost lines. Cachegrind's and `totals:` may not.
    void read_totals(std::string_view key, std::string_view text) {
        if (events_.columns() == 0) return;
        const bool is_final = key == "totals" || (is_cachegrind_ && function_);
        has_ended_ |= is_final || is_cachegrind_ || writer_ == GrindWriter::xdebug;
        if (!is_final) return;
        const std::span<const int64_t> stated = numbers_.take_costs(text);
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
        scan::skip_blanks(rest);
        if (!rest.empty()) return aliases[number] = make(rest);
        const auto found = aliases.find(number);
        if (found != aliases.end()) return found->second;
        const std::string cause =
            fmt::format("({}) stands for a name that was never given", number);
        if (std::is_same_v<Value, Name>) lines_.fail(cause);
        // Early versions of Callgrind leave out some paths. No cost depends on them.
        builder_.warn("missing-name",
                      fmt::format("in line {} of {}, {}, so some code has no file or module.",
                                  lines_.number(), lines_.name(), cause));
        return aliases[number] = make("???");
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
        const int64_t count = numbers_.take_cost(text);
        if (count < 0) lines_.fail("the number of calls is negative");
        call_ = {counts_calls_ ? count : 0, numbers_.target_line(text)};
    }

    void read_costs(std::string_view text) {
        const uint32_t line = numbers_.take_position(text);
        const std::span<const int64_t> costs = numbers_.take_costs(text);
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
    CallgrindNumbers numbers_{lines_, builder_};
    CallgrindEvents events_;
    CallgrindCosts costs_{builder_, events_};

    GrindWriter writer_ = GrindWriter::unknown;
    bool is_cachegrind_ = true;  // Until a line that only Callgrind's format has.
    bool counts_calls_ = true;
    bool has_ended_ = false;  // The part has had its totals.
    uint32_t pid_ = 0;
    uint32_t tid_ = 0;
    absl::flat_hash_map<uint32_t, std::vector<std::string>> commands_;  // By process id.
    std::vector<int64_t> sums_;

    Aliases<profile::ModuleId> module_aliases_;
    Aliases<profile::FileId> file_aliases_;
    Aliases<Name> name_aliases_;
    std::vector<std::string> symbols_;
    absl::flat_hash_map<std::string, uint32_t> symbol_ids_;
    std::vector<Mention> mentions_;
    absl::flat_hash_map<std::tuple<uint32_t, profile::ModuleId, profile::FileId>, uint32_t>
        mention_ids_;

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
}  // namespace sonde::formats::callgrind

namespace sonde::formats {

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

profile::Profile read_callgrind(Lines& lines) { return callgrind::CallgrindReader(lines).read(); }

}  // namespace sonde::formats
