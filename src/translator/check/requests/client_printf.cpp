#include "translator/check/requests/client_printf.h"

#include <algorithm>

#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

constexpr int64_t most_width = 4096;

// The System V ABI's va_list.
struct ArgumentList {
    uint32_t integer_offset;
    uint32_t vector_offset;
    uint64_t on_stack;
    uint64_t saved_registers;

    uint64_t take_integer() { return take(integer_offset, 6 * 8, 8); }
    uint64_t take_double() { return take(vector_offset, 6 * 8 + 8 * 16, 16); }

    uint64_t take(uint32_t& offset, uint32_t end, uint32_t step) {
        uint64_t value = 0;
        if (offset < end) {
            read_program(saved_registers + offset, value);
            offset += step;
        } else {
            read_program(on_stack, value);
            on_stack += 8;
        }
        return value;
    }
};

struct Conversion {
    bool is_left_aligned = false;
    bool pads_with_zeros = false;
    bool is_long = false;
    int64_t width = 0;
    int64_t precision = -1;
    char letter = '\0';
};

int64_t take_number(const char*& at, ArgumentList& arguments) {
    if (*at == '*') {
        ++at;
        return std::clamp<int64_t>(static_cast<int32_t>(arguments.take_integer()), -most_width,
                                   most_width);
    }
    int64_t number = 0;
    for (; *at >= '0' && *at <= '9'; ++at) number = std::min(10 * number + *at - '0', most_width);
    return number;
}

bool is_one_of(char letter, std::string_view letters) {
    return std::ranges::find(letters, letter) != letters.end();
}

Conversion take_conversion(const char*& at, ArgumentList& arguments) {
    Conversion conversion;
    for (; is_one_of(*at, "-0+ #',"); ++at) {
        conversion.is_left_aligned |= *at == '-';
        conversion.pads_with_zeros |= *at == '0';
    }
    const int64_t width = take_number(at, arguments);
    conversion.is_left_aligned |= width < 0;
    conversion.width = width < 0 ? -width : width;
    if (*at == '.') conversion.precision = take_number(++at, arguments);
    for (; is_one_of(*at, "hlzjt"); ++at) conversion.is_long |= *at != 'h';
    conversion.letter = *at;
    if (*at != '\0') ++at;
    return conversion;
}

// With integers alone, since the floating-point registers are the program's. A number of 2^64 or
// more is written as a product.
void add_double(Text& text, uint64_t bits, int64_t precision) {
    __extension__ using Wide = unsigned __int128;
    constexpr int fraction_bits = 52;
    const int biased = static_cast<int>(bits >> fraction_bits & 0x7ff);
    const uint64_t fraction = bits & ((uint64_t{1} << fraction_bits) - 1);
    if (bits >> 63 != 0) text.add("-");
    if (biased == 0x7ff) return text.add(fraction == 0 ? "inf" : "nan");
    const uint64_t mantissa = fraction | uint64_t{biased != 0} << fraction_bits;
    const int exponent = biased - 1023 - fraction_bits;
    if (exponent > 63 - fraction_bits) {
        text.add_digits(mantissa, 10, 1);
        text.add("*2^");
        return text.add(int64_t{exponent});
    }
    const size_t places = precision < 0 ? 6 : std::min<int64_t>(precision, 18);
    uint64_t scale = 1;
    for (size_t i = 0; i < places; ++i) scale *= 10;
    uint64_t whole = exponent >= 0    ? mantissa << exponent
                     : exponent > -64 ? mantissa >> -exponent
                                      : 0;
    uint64_t part = 0;
    if (exponent < 0 && exponent > -128) {
        const Wide rest = mantissa - (Wide{whole} << -exponent);
        part = static_cast<uint64_t>((rest * scale + (Wide{1} << (-exponent - 1))) >> -exponent);
    }
    whole += part / scale;
    text.add_digits(whole, 10, 1);
    if (places == 0) return;
    text.add(".");
    text.add_digits(part % scale, 10, places);
}

void add_program_text(Text& text, uint64_t address, int64_t precision) {
    if (address == 0) return text.add("(null)");
    char letter = '\0';
    for (int64_t i = 0; i != precision && read_program(address + i, letter) && letter != '\0';
         ++i) {
        text.add({&letter, 1});
    }
}

void add_integer(Text& text, const Conversion& conversion, uint64_t value) {
    const char letter = conversion.letter;
    const bool is_signed = letter == 'd' || letter == 'i';
    if (!conversion.is_long && letter != 'p') {
        value = is_signed ? static_cast<int32_t>(value) : static_cast<int64_t>(value & UINT32_MAX);
    }
    if (is_signed && static_cast<int64_t>(value) < 0) {
        text.add("-");
        value = -value;
    }
    if (letter == 'p') text.add("0x");
    const unsigned base = is_signed || letter == 'u' ? 10 : letter == 'o' ? 8 : 16;
    const char* digits = letter == 'x' ? "0123456789abcdef" : "0123456789ABCDEF";
    uint64_t place = 1;
    while (value / place >= base) place *= base;
    for (; place != 0; place /= base) text.add({digits + value / place % base, 1});
}

void add_value(Text& text, const Conversion& conversion, ArgumentList& arguments) {
    const char letter = conversion.letter;
    if (is_one_of(letter, "diuoxXp")) {
        add_integer(text, conversion, arguments.take_integer());
    } else if (is_one_of(letter, "fFeEgG")) {
        add_double(text, arguments.take_double(), conversion.precision);
    } else if (letter == 's') {
        add_program_text(text, arguments.take_integer(), conversion.precision);
    } else if (letter != '\0') {
        const char shown = letter == 'c' ? static_cast<char>(arguments.take_integer()) : letter;
        text.add({&shown, 1});
    }
}

void add_padded(Text& text, const Conversion& conversion, std::string_view value) {
    const auto pad = [&](int64_t count, const char* filler) {
        for (; count > 0; --count) text.add(filler);
    };
    const int64_t missing = conversion.width - static_cast<int64_t>(value.size());
    if (!conversion.is_left_aligned && conversion.pads_with_zeros && value.starts_with('-')) {
        text.add("-");
        value.remove_prefix(1);
    }
    if (!conversion.is_left_aligned) pad(missing, conversion.pads_with_zeros ? "0" : " ");
    text.add(value);
    if (conversion.is_left_aligned) pad(missing, " ");
}

}  // namespace

void add_formatted(Text& text, uint64_t format, uint64_t arguments) {
    std::array<char, 4096> letters;
    ArgumentList list{};
    read_program_text(format, letters);
    read_program(arguments, list);
    for (const char* at = letters.data(); *at != '\0';) {
        if (*at++ != '%') {
            text.add({at - 1, 1});
            continue;
        }
        const Conversion conversion = take_conversion(at, list);
        Text value;
        add_value(value, conversion, list);
        add_padded(text, conversion, value.view());
    }
}

}  // namespace sonde::translator
