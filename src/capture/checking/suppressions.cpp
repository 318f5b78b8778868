#include "capture/checking/suppressions.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>

#include "base/descriptor.h"
#include "base/error.h"
#include "symbols/symbol_table.h"

namespace sonde::capture {
namespace {

std::string_view without_spaces(std::string_view text) {
    constexpr std::string_view spaces = " \t\r\f\v";
    text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
    return text.substr(0, text.find_last_not_of(spaces) + 1);
}

// Removes the first of a list of words.
std::string_view take_until(std::string_view& list, char separator) {
    const std::string_view word = list.substr(0, list.find(separator));
    list.remove_prefix(std::min(word.size() + 1, list.size()));
    return without_spaces(word);
}

std::optional<uint32_t> as_number(std::string_view text) {
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool is_suppression_kind(std::string_view kind) {
    constexpr auto plain = std::to_array<std::string_view>(
        {"Cond", "Jump", "Param", "Free", "Overlap", "Leak", "User", "CoreMem", "Mempool",
         "FishyValue", "ReallocZero", "BadAlign", "BadSize", "BadSizeAlign", "SizeMismatch",
         "AlignMismatch", "FdBadClose", "FdBadUse", "FdNotClosed"});
    return std::ranges::find(plain, kind) != plain.end() ||
           (kind.starts_with("Addr") && as_number(kind.substr(4))) ||
           (kind.starts_with("Value") && as_number(kind.substr(5)));
}

class SuppressionParser {
public:
    SuppressionParser(std::string_view text, const std::string& file) : rest_(text), file_(file) {}

    std::vector<Suppression> parse() {
        std::vector<Suppression> all;
        while (advance()) {
            if (line_ != "{") fail("expected \"{\", which starts a suppression");
            start_ = number_;
            if (std::optional<Suppression> one = parse_one()) all.push_back(std::move(*one));
        }
        return all;
    }

private:
    [[noreturn]] void fail(std::string_view cause) const {
        constexpr size_t longest = 60;
        std::string found(line_.substr(0, longest));
        std::ranges::replace_if(
            found, [](char byte) { return byte < ' ' || byte > '~'; }, '?');
        base::fail("{}:{}: {}, but found \"{}\"", file_, number_, cause, found);
    }

    // To the next line that is neither empty nor a comment.
    bool advance() {
        while (!rest_.empty()) {
            ++number_;
            line_ = take_until(rest_, '\n');
            if (!line_.empty() && !line_.starts_with('#')) return true;
        }
        return false;
    }

    void advance_within() {
        if (!advance()) base::fail("{}:{}: this suppression has no closing \"}}\"", file_, start_);
    }

    std::optional<Suppression> parse_one() {
        advance_within();
        if (line_ == "}") fail("expected the suppression's name");
        Suppression suppression{.name = std::string(line_), .file = file_, .line = number_};
        advance_within();
        if (!parse_kind(suppression)) {
            while (line_ != "}") advance_within();
            return std::nullopt;
        }
        advance_within();
        parse_extra(suppression);
        for (; line_ != "}"; advance_within()) {
            // Valgrind's name for an inlined function that it cannot read. Those may be left out.
            if (line_ != "fun:UnknownInlinedFun") suppression.frames.push_back(parse_frame());
        }
        if (std::ranges::all_of(suppression.frames, [](const Suppression::Frame& frame) {
                return frame.kind == Suppression::Frame::Kind::any_number;
            })) {
            fail("expected at least one frame with fun:, obj: or src:");
        }
        return suppression;
    }

    // False if it is for other tools.
    bool parse_kind(Suppression& suppression) const {
        const size_t colon = line_.find(':');
        std::string_view tools = line_.substr(0, colon);
        if (colon == line_.npos || tools == "fun" || tools == "obj" || tools == "src") {
            fail("expected a tool and a kind, such as Memcheck:Leak, after the name");
        }
        bool is_ours = false;
        while (!tools.empty()) {
            const std::string_view tool = take_until(tools, ',');
            is_ours |= tool == "Memcheck" || tool == "CoreError";
        }
        const std::string_view kind = without_spaces(line_.substr(colon + 1));
        if (is_ours && !is_suppression_kind(kind)) {
            fail("expected a kind such as Addr4, Value8, Cond, Param, Free, Overlap or Leak");
        }
        suppression.kind = kind == "Value0" ? "Cond" : kind;
        return is_ours;
    }

    void parse_extra(Suppression& suppression) {
        constexpr std::string_view leak_key = "match-leak-kinds:";
        if (suppression.kind == "Param" || suppression.kind == "FishyValue") {
            if (line_ == "}" || line_ == "..." || line_.starts_with("fun:") ||
                line_.starts_with("obj:") || line_.starts_with("src:")) {
                fail("expected a function and its argument, such as write(buf)");
            }
            suppression.extra = line_;
        } else if (suppression.kind == "Leak" && line_.starts_with(leak_key)) {
            suppression.leak_kinds =
                parse_leak_kinds(without_spaces(line_.substr(leak_key.size())));
        } else {
            return;
        }
        advance_within();
    }

    LeakKinds parse_leak_kinds(std::string_view list) const {
        constexpr std::array<std::string_view, 4> names = {"definite", "indirect", "possible",
                                                           "reachable"};
        if (list == "all") return all_leak_kinds;
        if (list == "none") return 0;
        LeakKinds kinds = 0;
        do {
            const auto* name = std::ranges::find(names, take_until(list, ','));
            if (name == names.end()) {
                fail("expected all, none, or some of definite, indirect, possible and reachable");
            }
            kinds |= bit_of(static_cast<profile::LeakKind>(name - names.begin()));
        } while (!list.empty());
        return kinds;
    }

    Suppression::Frame parse_frame() const {
        using Kind = Suppression::Frame::Kind;
        if (line_ == "...") return {Kind::any_number};
        const std::string_view value = line_.substr(std::min<size_t>(4, line_.size()));
        // A clone or a version of a function has that function's name here.
        if (line_.starts_with("fun:")) {
            return {Kind::function, std::string(symbols::source_name(value))};
        }
        if (line_.starts_with("obj:")) return {Kind::object, std::string(value)};
        if (!line_.starts_with("src:")) fail("expected fun:, obj:, src:, \"...\" or \"}\"");
        const size_t colon = value.rfind(':');
        if (colon == value.npos) return {Kind::source, std::string(value)};
        const std::optional<uint32_t> line = as_number(value.substr(colon + 1));
        if (!line) fail("expected src:FILE or src:FILE:LINE");
        return {Kind::source, std::string(value.substr(0, colon)), *line};
    }

    std::string_view rest_;
    const std::string& file_;
    std::string_view line_;
    uint32_t number_ = 0;
    uint32_t start_ = 0;  // The line of the last "{".
};

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& file) {
    return SuppressionParser(text, file).parse();
}

std::vector<Suppression> read_suppressions(const std::vector<std::string>& files) {
    std::vector<Suppression> all;
    for (const std::string& file : files) {
        const std::optional<std::string> text = base::read_file(file);
        if (!text) {
            base::fail("cannot read the suppressions in {}: {}", file, base::describe_errno(errno));
        }
        std::ranges::move(parse_suppressions(*text, file), std::back_inserter(all));
    }
    return all;
}

}  // namespace sonde::capture
