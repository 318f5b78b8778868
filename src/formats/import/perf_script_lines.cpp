#include "formats/import/perf_script_lines.h"

#include "formats/import/scan.h"

namespace sonde::formats::perf_text {
namespace {

// With the space that parts them from what comes before.
constexpr size_t period_width = 11;
constexpr size_t address_width = 17;
// A command has at most 15 bytes, and so 8 words.
constexpr size_t most_leading_words = 14;

bool is_time_word(std::string_view word) {
    if (!scan::take_suffix(word, ":")) return false;
    return scan::is_digits(scan::take_until(word, '.')) && scan::is_digits(word);
}

bool is_event_word(std::string_view word) {
    return word.size() > 1 && word.back() == ':' && scan::is_letter(word.front());
}

bool is_id(std::string_view word) { return word == "-1" || scan::is_digits(word); }

bool is_ids_word(std::string_view word) {
    const size_t slash = word.find('/');
    return is_id(word.substr(0, slash)) && (slash == word.npos || is_id(word.substr(slash + 1)));
}

bool is_cpu_word(std::string_view word) {
    return scan::take_prefix(word, "[") && scan::take_suffix(word, "]") && is_id(word);
}

// Takes the next word if it is an address in its full width.
bool take_padded_address(std::string_view& text) {
    std::string_view rest = text;
    if (!scan::is_address(scan::take_word(rest)) || text.size() - rest.size() < address_width) {
        return false;
    }
    text = rest;
    return true;
}

// Where the blanks before the anchor start. Without an anchor, those before the address.
std::optional<size_t> find_anchor(std::string_view line, Anchor anchor) {
    constexpr size_t shortest_time = sizeof "0.000000:" - 1;  // As perf prints it.
    std::optional<size_t> short_time;                         // It may be part of a thread's name.
    std::string_view rest = line;
    for (size_t i = 0; i < most_leading_words && !rest.empty(); ++i) {
        const size_t at = line.size() - rest.size();
        if (anchor != Anchor::time && take_padded_address(rest)) {
            return anchor == Anchor::none ? std::optional(at) : std::nullopt;
        }
        const std::string_view word = scan::take_word(rest);
        if (anchor == Anchor::time && is_time_word(word)) {
            if (word.size() >= shortest_time) return at;
            if (!short_time) short_time = at;
        }
        if (anchor == Anchor::event && is_event_word(word)) return at;
    }
    return anchor == Anchor::none ? std::optional(line.size()) : short_time;
}

// Takes the last word if `test` accepts it.
template <class Test>
std::string_view take_last_if(std::string_view& text, Test test) {
    std::string_view rest = text;
    const std::string_view word = scan::take_last_word(rest);
    if (word.empty() || !test(word, rest)) return {};
    text = rest;
    return word;
}

bool is_padded_period(std::string_view word, std::string_view before) {
    const size_t last = before.find_last_not_of(' ');
    const size_t padding = last == before.npos ? before.size() + 1 : before.size() - last - 1;
    return scan::is_digits(word) && padding + word.size() >= period_width;
}

bool is_mode_word(std::string_view word, std::string_view before) {
    if (word.find_first_not_of("KUHGgMESp") != word.npos) return false;
    const std::string_view previous = scan::take_last_word(before);
    return is_ids_word(previous) || is_cpu_word(previous);
}

void parse_task(std::string_view text, Heading& heading) {
    take_last_if(text, is_mode_word);
    take_last_if(text, [](auto word, auto) { return is_cpu_word(word); });
    heading.task = scan::trim(text);
    heading.tid = take_last_if(text, [](auto word, auto) { return is_ids_word(word); });
    if (scan::contains(heading.tid, "/")) heading.pid = scan::take_until(heading.tid, '/');
    heading.command = scan::trim(text);
}

// The module is in the last parentheses. Its path can hold more: "(/bin/app (deleted))".
std::optional<std::string_view> take_module(std::string_view& text) {
    if (!text.ends_with(')')) return std::nullopt;
    size_t open = text.size();
    for (int depth = 0; open-- > 0;) {
        depth += (text[open] == ')') - (text[open] == '(');
        if (depth == 0) break;
    }
    if (open == text.npos || (open > 0 && text[open - 1] != ' ')) {
        open = text.rfind(" (/");
        if (open == text.npos) return std::nullopt;
        ++open;
    }
    std::string_view module = text.substr(open + 1, text.size() - open - 2);
    text = scan::trim(text.substr(0, open));
    scan::take_suffix(module, " (deleted)");
    return module;
}

}  // namespace

std::optional<Heading> parse_heading(std::string_view line, Anchor anchor) {
    const auto at = find_anchor(line, anchor);
    if (!at) return std::nullopt;
    Heading heading;
    std::string_view before = line.substr(0, *at);
    heading.rest = line.substr(*at);
    if (anchor == Anchor::time) {
        heading.time = scan::take_word(heading.rest);
        heading.time.remove_suffix(1);
        std::string_view rest = heading.rest;
        const std::string_view word = scan::take_word(rest);
        const bool is_narrow = heading.rest.size() - rest.size() < address_width;
        if (std::string_view next = rest;
            scan::is_digits(word) && (is_narrow || is_event_word(scan::take_word(next)))) {
            heading.period = word;
            heading.rest = rest;
        }
    } else {
        heading.period = take_last_if(before, is_padded_period);
    }
    parse_task(before, heading);
    std::string_view rest = heading.rest;
    if (const std::string_view word = scan::take_word(rest); is_event_word(word)) {
        heading.event = word.substr(0, word.size() - 1);
        heading.rest = rest;
    }
    return heading;
}

std::optional<int64_t> parse_time(std::string_view time) {
    constexpr int64_t latest_second = 9'000'000'000;
    const auto seconds = scan::to_integer<int64_t>(scan::take_until(time, '.'));
    if (!seconds || *seconds > latest_second) return std::nullopt;
    int64_t result = *seconds;
    for (size_t i = 0; i < 9; ++i) result = result * 10 + (i < time.size() ? time[i] - '0' : 0);
    return result;
}

// With -F +addr the data's address comes first, in the same form.
std::string_view find_sampled_place(const Heading& heading) {
    std::string_view text = heading.rest;
    for (const std::string_view extra : {" ilen: ", " insn: ", " ABI:"}) {
        text = text.substr(0, text.find(extra));
    }
    std::string_view place;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view from = rest;
        if (take_padded_address(rest)) {
            place = from;
        } else {
            scan::take_word(rest);
        }
    }
    if (!place.empty() || is_tracepoint(heading.event)) return place;
    return parse_place(text) ? text : std::string_view();
}

std::optional<Place> parse_place(std::string_view text) {
    Place place{.address = scan::take_word(text)};
    if (!scan::is_address(place.address)) return std::nullopt;
    text = scan::trim(text);
    place.module = take_module(text);
    if (place.module == "inlined") {
        place.is_inlined = true;
        place.module = "";
    }
    if (place.module == "[unknown]" || place.module == "unknown") place.module = "";
    const size_t plus = text.rfind("+0x");
    if (plus != text.npos && scan::is_address(text.substr(plus + 3))) text = text.substr(0, plus);
    if (text != "[unknown]") place.symbol = text;
    return place;
}

bool is_padded_frame(std::string_view line) {
    return line.starts_with('\t') && take_padded_address(line);
}

std::optional<Source> parse_source(std::string_view line) {
    if (!scan::take_prefix(line, "  ") || line.starts_with(' ')) return std::nullopt;
    line = scan::trim(line);
    Source source{.is_inlined = scan::take_suffix(line, " (inlined)")};
    line = line.substr(0, line.find(" (discriminator "));
    if (line.ends_with(']') || line.ends_with(":?")) return source;  // "libc.so.6[27249]"
    const size_t colon = line.rfind(':');
    const auto number = scan::to_integer<uint32_t>(line.substr(colon + 1));
    if (colon == line.npos || !number) return std::nullopt;
    if (!line.starts_with("??")) {
        source.file = line.substr(0, colon);
        source.line = *number;
    }
    return source;
}

std::string_view plain_event(std::string_view event) {
    const size_t colon = event.rfind(':');
    if (colon != event.npos && event.find_first_not_of("ukhpPGHSDIWebR", colon + 1) == event.npos) {
        event = event.substr(0, colon);
    }
    // "cpu/event=0x3c/" and "cpu_core/cycles/" name a counter of a unit, and stay as they are.
    const size_t slash = event.find('/');
    if (slash == event.npos) return event;
    for (const std::string_view term : {"/period=", "/freq=", "/call-graph=", "//"}) {
        if (event.substr(slash).starts_with(term)) return event.substr(0, slash);
    }
    return event;
}

}  // namespace sonde::formats::perf_text
