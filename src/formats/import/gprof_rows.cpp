#include "formats/import/gprof_rows.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace sonde::formats {
namespace {

template <class Number>
bool parse_whole_word(std::string_view word, Number& number) {
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    return error == std::errc() && end == word.end() && !word.starts_with('-');
}

std::string_view without_margins(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\f"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t\f") + 1);
}

// Each `take` leaves the text as it was if the next word is of another kind.
class GprofWords {
public:
    explicit GprofWords(std::string_view line) : rest_(without_margins(line)) {}

    std::string_view rest() const { return rest_; }

    bool take_index() {
        const std::string_view text = word();
        uint64_t index = 0;
        return text.size() > 2 && text.starts_with('[') && text.ends_with(']') &&
               parse_whole_word(text.substr(1, text.size() - 2), index) && step();
    }

    // A number with a decimal point.
    bool take_amount(long double& amount, uint32_t* decimals = nullptr) {
        constexpr size_t most_decimals = 12;
        const std::string_view text = word();
        const size_t point = text.find_first_of(".,");
        if (point == text.npos) return false;
        const std::string_view digits = text.substr(point + 1, most_decimals);
        uint64_t whole = 0;
        uint64_t fraction = 0;
        if (!parse_whole_word(text.substr(0, point), whole) ||
            !parse_whole_word(digits, fraction)) {
            return false;
        }
        amount = whole + fraction / std::pow(10.0L, digits.size());
        if (decimals != nullptr) *decimals = static_cast<uint32_t>(digits.size());
        return step();
    }

    // "3", "3/4" of all calls, or "3+4" with recursive ones.
    bool take_calls(GprofRow& row) {
        const std::string_view text = word();
        const size_t mark = std::min(text.find_first_of("+/"), text.size());
        int64_t first = 0;
        int64_t second = 0;
        if (!parse_whole_word(text.substr(0, mark), first) ||
            (mark < text.size() && !parse_whole_word(text.substr(mark + 1), second))) {
            return false;
        }
        row.calls = first;
        if (mark < text.size() && text[mark] == '+') row.recursive_calls = second;
        return step();
    }

private:
    std::string_view word() const { return rest_.substr(0, rest_.find_first_of(" \t")); }
    bool step() {
        rest_ = without_margins(rest_.substr(word().size()));
        return true;
    }

    std::string_view rest_;
};

// Takes " OPEN...CLOSE" off the end of a name, if `accept` likes what is inside.
template <class Accept>
bool take_ending(std::string_view& name, std::string_view open, char close, Accept accept) {
    const size_t start = name.rfind(open);
    if (start == name.npos || start == 0 || !name.ends_with(close)) return false;
    if (!accept(name.substr(start + open.size(), name.size() - start - open.size() - 1))) {
        return false;
    }
    name = without_margins(name.substr(0, start));
    return true;
}

// "name (file.c:12 @ 4005d6) <cycle 1> [7]". BSD has "(7)" for what its graph leaves out.
void read_gprof_name(std::string_view name, GprofRow& row) {
    uint64_t number = 0;
    const auto is_number = [&](std::string_view text) { return parse_whole_word(text, number); };
    if (take_ending(name, " [", ']', is_number) || take_ending(name, " (", ')', is_number)) {
        row.index = number;
    }
    take_ending(name, " <cycle ", '>', is_number);
    take_ending(name, " (", ')', [&](std::string_view place) {
        place = place.substr(0, place.find(" @ "));
        const size_t colon = place.rfind(':');
        if (colon == place.npos || !parse_whole_word(place.substr(colon + 1), row.line)) {
            return false;
        }
        row.file = place.substr(0, colon);
        return true;
    });
    row.name = name;
}

}  // namespace

std::optional<GprofRow> parse_gprof_row(std::string_view line) {
    GprofWords words(line);
    GprofRow row;
    long double first = 0;
    long double second = 0;
    if (words.take_index()) {
        row.kind = GprofRow::Kind::primary;
        if (!words.take_amount(first) || !words.take_amount(row.self, &row.decimals) ||
            !words.take_amount(row.children)) {
            return std::nullopt;
        }
        words.take_calls(row);
    } else if (words.take_amount(first) && !words.take_amount(second)) {
        return std::nullopt;
    } else if (words.take_amount(row.self, &row.decimals)) {
        row.kind = GprofRow::Kind::flat;
        row.percent = static_cast<double>(first);
        if (words.take_calls(row) && words.take_amount(second)) words.take_amount(second);
    } else {
        row.kind = GprofRow::Kind::arc;
        row.self = first;
        row.children = second;
        if (!words.take_calls(row)) return std::nullopt;
    }
    read_gprof_name(words.rest(), row);
    if (row.name.empty() || (row.kind != GprofRow::Kind::flat && !row.index)) return std::nullopt;
    return row;
}

}  // namespace sonde::formats
