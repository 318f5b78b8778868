// A routine first finds how far it must go, then checks those bytes, and changes memory last.
#include "translator/check/text/text_routines.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "translator/check/errors.h"
#include "translator/check/hooks.h"
#include "translator/check/shadow/shadow.h"
#include "translator/check/text/text_primitives.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

using wire::Hooked;

// An argument that is only stored, so it need not be defined.
template <class Unit>
struct Stored {
    explicit Stored(uint64_t bits) : value(static_cast<Unit>(bits)) {}
    Unit value;
};

template <class Unit>
uint64_t bytes_in(size_t size) {
    return std::min(size, unlimited / sizeof(Unit)) * sizeof(Unit);
}

template <class Unit>
void check_decisive(Thread& thread, const Unit* start, size_t size) {
    if (size != 0)
        check_decisive_read(thread, address_of(start), size * sizeof(Unit), sizeof(Unit));
}

// Of a search that stopped at `index`, or ran to its limit.
size_t examined(size_t index, size_t limit) { return index < limit ? index + 1 : limit; }

template <class Unit>
bool overlap(const Unit* a, size_t a_size, const Unit* b, size_t b_size) {
    return a < b ? address_of(b) - address_of(a) < bytes_in<Unit>(a_size) && b_size != 0
                 : address_of(a) - address_of(b) < bytes_in<Unit>(b_size) && a_size != 0;
}

// As Memcheck names them.
constexpr std::string_view name_of(Hooked function) {
    switch (function) {
        // clang-format off
        case Hooked::mempcpy: return "mempcpy";
        case Hooked::memcpy_chk: return "memcpy_chk";
        case Hooked::mempcpy_chk: return "mempcpy_chk";
        case Hooked::strcpy: return "strcpy";
        case Hooked::stpcpy: return "stpcpy";
        case Hooked::strncpy: return "strncpy";
        case Hooked::stpncpy: return "stpncpy";
        case Hooked::strcat: return "strcat";
        case Hooked::strncat: return "strncat";
        case Hooked::wcscpy: return "wcscpy";
        case Hooked::wcpcpy: return "wcpcpy";
        case Hooked::wcsncpy: return "wcsncpy";
        case Hooked::wcpncpy: return "wcpncpy";
        case Hooked::wcscat: return "wcscat";
        case Hooked::wcsncat: return "wcsncat";
        default: return "memcpy";
            // clang-format on
    }
}

[[gnu::cold]] void report_overlap(Thread& thread, Hooked function, const void* to, const void* from,
                                  size_t size) {
    report(thread,
           {wire::Fault::overlap, address_of(to), size, address_of(from), name_of(function)});
}

// Searching.

template <class Unit>
size_t bounded_length(Thread& thread, const Unit* text, size_t limit) {
    const size_t length = find_unit(text, Unit{}, limit);
    check_decisive(thread, text, examined(length, limit));
    return length;
}

template <class Unit>
size_t length_of(Thread& thread, const Unit* text) {
    return bounded_length(thread, text, unlimited);
}

template <class Unit>
const Unit* first_in_memory(Thread& thread, const Unit* start, Unit value, size_t size) {
    const size_t index = find_unit(start, value, size);
    check_decisive(thread, start, examined(index, size));
    return index < size ? start + index : nullptr;
}

const char* first_for_certain(Thread& thread, const char* start, char value) {
    return first_in_memory(thread, start, value, unlimited);
}

const char* last_in_memory(Thread& thread, const char* start, char value, size_t size) {
    const size_t index = find_last_unit(start, value, size);
    const size_t skipped = index < size ? index : 0;
    check_decisive(thread, start + skipped, size - skipped);
    return index < size ? start + index : nullptr;
}

template <class Unit>
const Unit* first_or_end(Thread& thread, const Unit* text, Unit value) {
    const size_t index = find_unit_or_end(text, value);
    check_decisive(thread, text, index + 1);
    return text + index;
}

template <class Unit>
const Unit* first_in_text(Thread& thread, const Unit* text, Unit value) {
    const Unit* found = first_or_end(thread, text, value);
    return *found == value ? found : nullptr;
}

template <class Unit>
const Unit* last_in_text(Thread& thread, const Unit* text, Unit value) {
    const size_t size = length_of(thread, text) + 1;
    const size_t index = find_last_unit(text, value, size);
    return index < size ? text + index : nullptr;
}

const char* first_part(Thread& thread, const char* text, const char* part) {
    const size_t part_size = length_of(thread, part);
    if (part_size == 0) return text;
    const size_t index = find_part_or_end(text, part, part_size);
    const bool is_found = text[index] != '\0';
    check_decisive(thread, text, index + (is_found ? part_size : 1));
    return is_found ? text + index : nullptr;
}

template <bool is_inside>
size_t span(Thread& thread, const char* text, const char* set) {
    const size_t set_size = length_of(thread, set);
    if (is_inside && set_size == 0) return 0;
    const size_t length = span_of_set(text, set, set_size, is_inside);
    check_decisive(thread, text, length + 1);
    return length;
}

const char* first_of_set(Thread& thread, const char* text, const char* set) {
    const char* found = text + span<false>(thread, text, set);
    return *found != '\0' ? found : nullptr;
}

// Comparing. Like Memcheck's, memcmp is not held to the bytes after the first difference.

int order(char a, char b) { return static_cast<uint8_t>(a) - static_cast<uint8_t>(b); }
int order(wchar_t a, wchar_t b) { return a == b ? 0 : a < b ? -1 : 1; }

template <class Unit>
void check_compared(Thread& thread, const Unit* left, const Unit* right, size_t size) {
    check_decisive(thread, left, size);
    check_decisive(thread, right, size);
}

template <class Unit>
int compare_memory(Thread& thread, const Unit* left, const Unit* right, size_t size) {
    const size_t index = find_difference(left, right, size);
    check_compared(thread, left, right, examined(index, size));
    return index < size ? order(left[index], right[index]) : 0;
}

template <class Unit>
int compare_starts(Thread& thread, const Unit* left, const Unit* right, size_t limit) {
    const size_t index = find_difference_or_end(left, right, limit);
    check_compared(thread, left, right, examined(index, limit));
    return index < limit ? order(left[index], right[index]) : 0;
}

template <class Unit>
int compare_texts(Thread& thread, const Unit* left, const Unit* right) {
    return compare_starts(thread, left, right, unlimited);
}

using LowerCase = const int32_t*;

constexpr auto ascii_lower_case = [] {
    std::array<int32_t, 256> table{};
    for (int letter = 0; letter < 256; ++letter) {
        table[letter] = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    }
    return table;
}();

LowerCase lower_case_of_thread() {
    const auto locate =
        reinterpret_cast<LowerCase* (*)()>(address_of_hook(Hooked::ctype_tolower_loc));
    const LowerCase table = locate != nullptr ? *locate() : nullptr;
    return table != nullptr ? table : ascii_lower_case.data();
}

// glibc's locale_t has the table in its fifteenth word. musl's has none, and knows only ASCII.
LowerCase lower_case_of(const uint64_t* locale) {
    LowerCase table = nullptr;
    int32_t letter = 0;
    const bool has_table = read_program(address_of(locale + 14), table) &&
                           read_program(address_of(table) + 'A' * sizeof letter, letter) &&
                           letter == 'a';
    return has_table ? table : ascii_lower_case.data();
}

int compare_blind(Thread& thread, const char* left, const char* right, size_t limit,
                  LowerCase lower) {
    constexpr size_t letters_between_skips = 32;
    for (size_t index = 0; index < limit;) {
        index += find_difference_or_end(left + index, right + index, limit - index);
        const size_t end = index + std::min(letters_between_skips, limit - index);
        for (; index < end; ++index) {
            const int difference = lower[static_cast<uint8_t>(left[index])] -
                                   lower[static_cast<uint8_t>(right[index])];
            if (difference == 0 && left[index] != '\0') continue;
            check_compared(thread, left, right, index + 1);
            return difference;
        }
    }
    check_compared(thread, left, right, limit);
    return 0;
}

int compare_blind_starts(Thread& thread, const char* left, const char* right, size_t limit) {
    return compare_blind(thread, left, right, limit, lower_case_of_thread());
}

int compare_blind_texts(Thread& thread, const char* left, const char* right) {
    return compare_blind_starts(thread, left, right, unlimited);
}

int compare_blind_starts_in(Thread& thread, const char* left, const char* right, size_t limit,
                            const uint64_t* locale) {
    return compare_blind(thread, left, right, limit, lower_case_of(locale));
}

int compare_blind_texts_in(Thread& thread, const char* left, const char* right,
                           const uint64_t* locale) {
    return compare_blind_starts_in(thread, left, right, unlimited, locale);
}

// Writing.

void transfer(Thread& thread, void* to, const void* from, size_t bytes) {
    move_bytes(to, from, bytes);
    if (tracks_definedness()) copy_definedness(thread, address_of(to), address_of(from), bytes);
}

template <class Unit>
void fill_defined(Unit* to, Unit value, size_t size) {
    fill_units(to, value, size);
    if (tracks_definedness()) reset_values(address_of(to), size * sizeof(Unit));
}

template <class Unit>
bool check_target(Thread& thread, Unit* to, size_t size) {
    return size == 0 || check_write(thread, address_of(to), bytes_in<Unit>(size), sizeof(Unit));
}

void check_room(Thread& thread, size_t size, size_t room) {
    if (size <= room) return;
    const uint64_t failure = address_of_hook(Hooked::chk_fail);
    if (failure != 0) leave_hook_for(thread, failure);
}

// Compilers call memcpy to assign a struct to itself.
template <Hooked function>
char* copy_memory(Thread& thread, char* to, const char* from, size_t size) {
    if (size == 0) return to;
    constexpr bool may_overlap = function == Hooked::memmove || function == Hooked::memmove_chk;
    if (!may_overlap && to != from && overlap(to, size, from, size)) {
        report_overlap(thread, function, to, from, size);
    }
    check_read(thread, address_of(from), size);
    check_target(thread, to, size);
    transfer(thread, to, from, size);
    return function == Hooked::mempcpy || function == Hooked::mempcpy_chk ? to + size : to;
}

template <Hooked function>
char* copy_memory_within(Thread& thread, char* to, const char* from, size_t size, size_t room) {
    check_room(thread, size, room);
    return copy_memory<function>(thread, to, from, size);
}

template <class Unit>
Unit* set_memory(Thread& thread, Unit* to, Stored<Unit> stored, size_t size) {
    const bool is_addressable = check_target(thread, to, size);
    fill_defined(to, stored.value, size);
    if (tracks_definedness() && is_addressable && !is_defined(thread, Reg::rsi, sizeof(Unit))) {
        allow_undefined(address_of(to), size * sizeof(Unit), origin_of(thread, Reg::rsi));
    }
    return to;
}

template <class Unit>
Unit* set_memory_within(Thread& thread, Unit* to, Stored<Unit> stored, size_t size, size_t room) {
    check_room(thread, size, room);
    return set_memory(thread, to, stored, size);
}

template <Hooked function, class Unit>
Unit* copy_text(Thread& thread, Unit* to, const Unit* from) {
    const size_t size = length_of(thread, from) + 1;
    if (overlap(to, size, from, size)) report_overlap(thread, function, to, from, 0);
    check_target(thread, to, size);
    move_bytes(to, from, size * sizeof(Unit));
    if (tracks_definedness()) reset_values(address_of(to), size * sizeof(Unit));
    return function == Hooked::stpcpy || function == Hooked::wcpcpy ? to + size - 1 : to;
}

// Each unit of the text has decided something, so one that is undefined has been reported.
template <class Unit>
void put_text(Unit* to, const Unit* from, size_t length, size_t size) {
    move_bytes(to, from, length * sizeof(Unit));
    fill_units(to + length, Unit{}, size - length);
    if (tracks_definedness()) reset_values(address_of(to), size * sizeof(Unit));
}

template <Hooked function, class Unit>
Unit* copy_and_pad(Thread& thread, Unit* to, const Unit* from, size_t size) {
    const size_t length = bounded_length(thread, from, size);
    const bool overlaps = overlap(to, size, from, examined(length, size));
    if (overlaps) report_overlap(thread, function, to, from, size);
    check_target(thread, to, size);
    if (overlaps) probe_for_writing(to, bytes_in<Unit>(size));
    put_text(to, from, length, size);
    return function == Hooked::stpncpy || function == Hooked::wcpncpy ? to + length : to;
}

template <Hooked function, class Unit>
Unit* append_start(Thread& thread, Unit* to, const Unit* from, size_t limit) {
    const size_t kept = length_of(thread, to);
    const size_t length = bounded_length(thread, from, limit);
    if (overlap(to, kept + length + 1, from, examined(length, limit))) {
        report_overlap(thread, function, to, from, limit == unlimited ? 0 : limit);
    }
    check_target(thread, to + kept, length + 1);
    // Without the old terminator, the routine could not start again.
    probe_for_writing(to + kept, (length + 1) * sizeof(Unit));
    put_text(to + kept, from, length, length + 1);
    return to;
}

template <Hooked function, class Unit>
Unit* append_text(Thread& thread, Unit* to, const Unit* from) {
    return append_start<function>(thread, to, from, unlimited);
}

// From the registers to a routine's arguments, and back.

constexpr std::array argument_registers{Reg::rdi, Reg::rsi, Reg::rdx, Reg::rcx};

template <class Argument>
Argument take(Thread& thread, Reg reg) {
    if constexpr (std::is_pointer_v<Argument>) {
        return reinterpret_cast<Argument>(thread[reg]);
    } else {
        return static_cast<Argument>(thread[reg]);
    }
}

template <class Argument>
void check_argument(Thread& thread, Reg reg) {
    if constexpr (!std::is_class_v<Argument>) {
        constexpr bool is_address = std::is_pointer_v<Argument>;
        constexpr uint32_t bytes = sizeof(std::conditional_t<is_address, uint64_t, Argument>);
        if (is_defined(thread, reg, bytes)) return;
        report(thread, {.fault = is_address ? wire::Fault::undefined_value
                                            : wire::Fault::undefined_condition,
                        .size = is_address ? bytes : 0,
                        .origin = origin_of(thread, reg)});
    }
}

template <class Result, class... Arguments, size_t... indexes>
[[gnu::always_inline]] inline uint64_t call_with(Thread& thread,
                                                 Result (*routine)(Thread&, Arguments...),
                                                 std::index_sequence<indexes...> /*places*/) {
    if (tracks_definedness()) (check_argument<Arguments>(thread, argument_registers[indexes]), ...);
    return wire::as_register(
        routine(thread, take<Arguments>(thread, argument_registers[indexes])...));
}

template <class Result, class... Arguments>
constexpr auto places_of(Result (* /*routine*/)(Thread&, Arguments...)) {
    return std::index_sequence_for<Arguments...>();
}

template <auto routine>
uint64_t run(Thread& thread) {
    return call_with(thread, routine, places_of(routine));
}

}  // namespace

TextRoutine text_routine(Hooked function) {
    using enum Hooked;
    switch (function) {
        // clang-format off
        case memcpy: return run<copy_memory<memcpy>>;
        case memmove: return run<copy_memory<memmove>>;
        case mempcpy: return run<copy_memory<mempcpy>>;
        case memset: return run<set_memory<char>>;
        case memcmp: return run<compare_memory<char>>;
        case memchr: return run<first_in_memory<char>>;
        case memrchr: return run<last_in_memory>;
        case rawmemchr: return run<first_for_certain>;
        case memcpy_chk: return run<copy_memory_within<memcpy_chk>>;
        case memmove_chk: return run<copy_memory_within<memmove_chk>>;
        case mempcpy_chk: return run<copy_memory_within<mempcpy_chk>>;
        case memset_chk: return run<set_memory_within<char>>;
        case strlen: return run<length_of<char>>;
        case strnlen: return run<bounded_length<char>>;
        case strchr: return run<first_in_text<char>>;
        case strchrnul: return run<first_or_end<char>>;
        case strrchr: return run<last_in_text<char>>;
        case strcmp: return run<compare_texts<char>>;
        case strncmp: return run<compare_starts<char>>;
        case strcasecmp: return run<compare_blind_texts>;
        case strncasecmp: return run<compare_blind_starts>;
        case strcasecmp_l: return run<compare_blind_texts_in>;
        case strncasecmp_l: return run<compare_blind_starts_in>;
        case strcpy: return run<copy_text<strcpy, char>>;
        case stpcpy: return run<copy_text<stpcpy, char>>;
        case strncpy: return run<copy_and_pad<strncpy, char>>;
        case stpncpy: return run<copy_and_pad<stpncpy, char>>;
        case strcat: return run<append_text<strcat, char>>;
        case strncat: return run<append_start<strncat, char>>;
        case strstr: return run<first_part>;
        case strspn: return run<span<true>>;
        case strcspn: return run<span<false>>;
        case strpbrk: return run<first_of_set>;
        case wcslen: return run<length_of<wchar_t>>;
        case wcsnlen: return run<bounded_length<wchar_t>>;
        case wcschr: return run<first_in_text<wchar_t>>;
        case wcsrchr: return run<last_in_text<wchar_t>>;
        case wcscmp: return run<compare_texts<wchar_t>>;
        case wcsncmp: return run<compare_starts<wchar_t>>;
        case wcscpy: return run<copy_text<wcscpy, wchar_t>>;
        case wcpcpy: return run<copy_text<wcpcpy, wchar_t>>;
        case wcsncpy: return run<copy_and_pad<wcsncpy, wchar_t>>;
        case wcpncpy: return run<copy_and_pad<wcpncpy, wchar_t>>;
        case wcscat: return run<append_text<wcscat, wchar_t>>;
        case wcsncat: return run<append_start<wcsncat, wchar_t>>;
        case wmemchr: return run<first_in_memory<wchar_t>>;
        case wmemcmp: return run<compare_memory<wchar_t>>;
        case wmemset: return run<set_memory<wchar_t>>;
        case wmemset_chk: return run<set_memory_within<wchar_t>>;
        default: return nullptr;
            // clang-format on
    }
}

}  // namespace sonde::translator
