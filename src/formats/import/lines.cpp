#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/import/input.h"
#include "formats/import/limits.h"

namespace sonde::formats {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

enum class TextEncoding { utf8, utf16_little, utf16_big };

// Without a mark, UTF-16 shows by its ASCII characters: every other byte is 0.
TextEncoding find_encoding(std::string_view start) {
    if (start.starts_with("\xff\xfe")) return TextEncoding::utf16_little;
    if (start.starts_with("\xfe\xff")) return TextEncoding::utf16_big;
    size_t little = 0;
    size_t big = 0;
    for (size_t i = 0; i + 1 < start.size(); i += 2) {
        little += start[i] != 0 && start[i + 1] == 0;
        big += start[i] == 0 && start[i + 1] != 0;
    }
    const size_t most = start.size() / 2 * 3 / 4;
    if (little > most) return TextEncoding::utf16_little;
    return big > most ? TextEncoding::utf16_big : TextEncoding::utf8;
}

void append_code_point(std::string& text, uint32_t code) {
    if (code < 0x80) return text.push_back(static_cast<char>(code));
    const int tail = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text.push_back(static_cast<char>(0xff80 >> tail | code >> 6 * tail));
    for (int i = tail - 1; i >= 0; --i) {
        text.push_back(static_cast<char>(0x80 | (code >> 6 * i & 0x3f)));
    }
}

// Moves the whole characters of `bytes` to `text`.
void convert_utf16(std::string& bytes, TextEncoding encoding, std::string& text) {
    const size_t high = encoding == TextEncoding::utf16_little ? 1 : 0;
    const auto unit = [&](size_t at) -> uint32_t {
        return static_cast<uint8_t>(bytes[at + high]) << 8 |
               static_cast<uint8_t>(bytes[at + 1 - high]);
    };
    size_t at = 0;
    for (; at + 2 <= bytes.size(); at += 2) {
        uint32_t code = unit(at);
        if ((code & 0xfc00) == 0xd800) {
            if (at + 4 > bytes.size()) break;
            if ((unit(at + 2) & 0xfc00) == 0xdc00) {
                at += 2;
                code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at) & 0x3ff));
            }
        }
        append_code_point(text, (code & ~0x7ffU) == 0xd800 ? 0xfffd : code);
    }
    bytes.erase(0, at);
}

// A terminal's log has two returns at the end of a line, and joined files have several marks.
std::string_view bare_line(const char* start, const char* end) {
    while (end != start && end[-1] == '\r') --end;
    std::string_view line(start, end - start);
    if (*start == byte_order_mark[0] && line.starts_with(byte_order_mark)) {
        line.remove_prefix(byte_order_mark.size());
    }
    return line;
}

}  // namespace

struct Lines::State {
    Input& input;
    TextEncoding encoding;
    std::string unconverted;
    std::string text;
    size_t start = 0;  // Of what has not been given, in `text`.
    char separator = '\n';
    std::string head;
    size_t number = 0;
    bool is_unfinished = false;

    // Adds to `text`, and drops what has been given. False at the end.
    bool fill() {
        text.erase(0, std::exchange(start, 0));
        const std::string_view bytes = input.read();
        if (encoding == TextEncoding::utf8) {
            text += bytes;
        } else {
            convert_utf16(unconverted += bytes, encoding, text);
        }
        return !bytes.empty();
    }

    void read_head() {
        constexpr size_t head_size = size_t{128} << 10;
        constexpr size_t long_line = size_t{16} << 10;
        while (text.size() <= head_size && fill()) continue;
        std::string_view rest = std::string_view(text).substr(0, head_size);
        if (rest.find('\n') == rest.npos && std::ranges::count(rest, '\r') > 1) separator = '\r';
        while (!rest.empty()) {
            const size_t size = std::min(rest.find(separator), rest.size());
            if (size == rest.size() && size < long_line && text.size() > head_size) break;
            head += bare_line(rest.data(), rest.data() + size);
            if (size < rest.size()) head += '\n';
            rest.remove_prefix(std::min(size + 1, rest.size()));
        }
    }
};

Lines::Lines(Input& input) {
    constexpr size_t encoding_sample = 256;
    state_ = std::make_unique<State>(
        State{.input = input, .encoding = find_encoding(input.peek(encoding_sample))});
    state_->read_head();
}

Lines::~Lines() = default;

const std::string& Lines::name() const { return state_->input.name(); }
std::string_view Lines::head() { return state_->head; }
size_t Lines::number() const { return state_->number; }
bool Lines::is_unfinished() const { return state_->is_unfinished; }

bool Lines::next(std::string_view& line) {
    State& state = *state_;
    for (size_t searched = 0;;) {
        const char* start = state.text.data() + state.start;
        const size_t size = state.text.size() - state.start;
        if (const void* found = std::memchr(start + searched, state.separator, size - searched)) {
            const char* end = static_cast<const char*>(found);
            line = bare_line(start, end);
            state.start += end + 1 - start;
            ++state.number;
            return true;
        }
        if (size > longest_line) {
            ++state.number;
            fail(
                fmt::format("it is longer than the limit of {}", base::format_bytes(longest_line)));
        }
        searched = size;
        if (!state.fill()) break;
    }
    // The stump of a line can make sense and be wrong: "f 12" for "f 1234".
    if (state.text.empty() || state.input.was_cut()) return false;
    line = bare_line(state.text.data(), state.text.data() + state.text.size());
    state.start = state.text.size();
    ++state.number;
    state.is_unfinished = true;
    return true;
}

std::string_view Lines::next_piece() {
    State& state = *state_;
    while (state.start == state.text.size() && state.fill()) continue;
    return std::string_view(state.text).substr(std::exchange(state.start, state.text.size()));
}

void Lines::fail(std::string_view cause) const {
    base::fail("cannot read {}: line {}: {}", name(), number(), cause);
}

}  // namespace sonde::formats
