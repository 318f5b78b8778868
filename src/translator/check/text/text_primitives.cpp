// This file is compiled with SSE2. It must use no inline function that other files share, as the
// linker could give them its copy.
#include "translator/check/text/text_primitives.h"

#include <emmintrin.h>

#include "translator/check/text/text_search.h"

namespace sonde::translator {
namespace {

using Vector = __m128i;

constexpr size_t page = 4096;
constexpr size_t lane = sizeof(Vector);
constexpr size_t line = 4 * lane;
constexpr size_t least_for_string_instruction = 1024;

uintptr_t number(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
size_t rest_of_page(const void* pointer) { return page - number(pointer) % page; }

Vector load(const char* at) { return _mm_loadu_si128(reinterpret_cast<const Vector*>(at)); }
void store(char* at, Vector value) { _mm_storeu_si128(reinterpret_cast<Vector*>(at), value); }
uint32_t bits_of(Vector flags) { return _mm_movemask_epi8(flags); }

Vector spread(char value) { return _mm_set1_epi8(value); }
Vector spread(wchar_t value) { return _mm_set1_epi32(value); }

template <class Unit>
Vector equal(Vector a, Vector b) {
    return sizeof(Unit) == 1 ? _mm_cmpeq_epi8(a, b) : _mm_cmpeq_epi32(a, b);
}

template <class Unit>
const char* bytes_at(const Unit* text) {
    return reinterpret_cast<const char*>(text);
}

template <class Unit>
size_t bytes_in(size_t size) {
    return size > unlimited / sizeof(Unit) ? unlimited : size * sizeof(Unit);
}

struct Line {
    Vector a, b, c, d;
};

Line load_line(const char* at) {
    return {load(at), load(at + lane), load(at + 2 * lane), load(at + 3 * lane)};
}

void store_line(char* at, const Line& value) {
    store(at, value.a);
    store(at + lane, value.b);
    store(at + 2 * lane, value.c);
    store(at + 3 * lane, value.d);
}

// For one to two words. Both loads come first.
template <class Word>
void move_ends(char* to, const char* from, size_t bytes) {
    Word head;
    Word tail;
    __builtin_memcpy(&head, from, sizeof head);
    __builtin_memcpy(&tail, from + bytes - sizeof tail, sizeof tail);
    __builtin_memcpy(to, &head, sizeof head);
    __builtin_memcpy(to + bytes - sizeof tail, &tail, sizeof tail);
}

void move_up_to_a_line(char* to, const char* from, size_t bytes) {
    if (bytes > 2 * lane) {
        const Line all{load(from), load(from + lane), load(from + bytes - 2 * lane),
                       load(from + bytes - lane)};
        store(to, all.a);
        store(to + lane, all.b);
        store(to + bytes - 2 * lane, all.c);
        store(to + bytes - lane, all.d);
    } else if (bytes >= lane) {
        const Vector head = load(from);
        const Vector tail = load(from + bytes - lane);
        store(to, head);
        store(to + bytes - lane, tail);
    } else if (bytes >= 8) {
        move_ends<uint64_t>(to, from, bytes);
    } else if (bytes >= 4) {
        move_ends<uint32_t>(to, from, bytes);
    } else if (bytes >= 2) {
        move_ends<uint16_t>(to, from, bytes);
    } else if (bytes == 1) {
        *to = *from;
    }
}

void move_upwards(char* to, const char* from, size_t bytes) {
    const Line tail = load_line(from + bytes - line);
    for (size_t done = 0; done < bytes - line; done += line) {
        store_line(to + done, load_line(from + done));
    }
    store_line(to + bytes - line, tail);
}

void move_downwards(char* to, const char* from, size_t bytes) {
    const Line head = load_line(from);
    for (; bytes > line; bytes -= line) {
        store_line(to + bytes - line, load_line(from + bytes - line));
    }
    store_line(to, head);
}

void probe_for_reading(const char* start, size_t bytes) {
    for (size_t done = 0; done < bytes; done += rest_of_page(start + done)) {
        static_cast<void>(*static_cast<const volatile char*>(start + done));
    }
}

// The pattern repeats every four bytes, or every byte if `bytes` is no multiple of four.
void fill_with(char* to, Vector pattern, size_t bytes) {
    const Line all{pattern, pattern, pattern, pattern};
    if (bytes <= line) {
        move_up_to_a_line(to, reinterpret_cast<const char*>(&all), bytes);
        return;
    }
    for (size_t done = 0; done < bytes - line; done += line) store_line(to + done, all);
    store_line(to + bytes - line, all);
}

// The offset of the first byte that `flags_of` flags, or one that is `bytes` or more.
template <class Flags>
[[gnu::always_inline]] inline size_t scan(const char* text, size_t bytes, Flags flags_of) {
    if (bytes == 0) return 0;
    const size_t skipped = number(text) % lane;
    if (const uint32_t bits = bits_of(flags_of(load(text - skipped))) >> skipped) {
        return __builtin_ctz(bits);
    }
    for (size_t done = lane - skipped; done < bytes; done += lane) {
        if (done >= line && number(text + done) % line == 0) {
            for (; done < bytes; done += line) {
                const Line all = load_line(text + done);
                const Vector any =
                    flags_of(all.a) | flags_of(all.b) | flags_of(all.c) | flags_of(all.d);
                if (bits_of(any) != 0) break;
            }
            if (done >= bytes) break;
        }
        if (const uint32_t bits = bits_of(flags_of(load(text + done)))) {
            return done + __builtin_ctz(bits);
        }
    }
    return bytes;
}

template <class Unit, bool stops_at_end>
Vector goes_on(const char* left, const char* right) {
    const Vector ours = load(left);
    const Vector same = equal<Unit>(ours, load(right));
    return stops_at_end ? _mm_andnot_si128(equal<Unit>(ours, Vector{}), same) : same;
}

template <class Unit, bool stops_at_end>
size_t compare(const Unit* left, const Unit* right, size_t limit) {
    constexpr auto same = goes_on<Unit, stops_at_end>;
    constexpr uint32_t all_bits = 0xffff;
    for (size_t index = 0; index < limit;) {
        const char* a = bytes_at(left + index);
        const char* b = bytes_at(right + index);
        const size_t room = smaller(rest_of_page(a), rest_of_page(b));
        if (room < lane) {
            if (left[index] != right[index] || (stops_at_end && left[index] == 0)) return index;
            ++index;
            continue;
        }
        const size_t end = smaller(room - lane + 1, bytes_in<Unit>(limit - index));
        size_t done = 0;
        for (; done < end; done += lane) {
            if (done == line) {
                for (; done + line < end; done += line) {
                    const Vector all = same(a + done, b + done) &
                                       same(a + done + lane, b + done + lane) &
                                       same(a + done + 2 * lane, b + done + 2 * lane) &
                                       same(a + done + 3 * lane, b + done + 3 * lane);
                    if (bits_of(all) != all_bits) break;
                }
            }
            if (const uint32_t bits = bits_of(same(a + done, b + done)) ^ all_bits) {
                return smaller(index + (done + __builtin_ctz(bits)) / sizeof(Unit), limit);
            }
        }
        index += done / sizeof(Unit);
    }
    return limit;
}

size_t span_by_table(const char* text, const char* set, size_t set_size, bool is_inside) {
    char stops[256];
    fill_with(stops, spread(static_cast<char>(is_inside)), sizeof stops);
    for (size_t i = 0; i < set_size; ++i) stops[static_cast<uint8_t>(set[i])] = is_inside ? 0 : 1;
    stops[0] = 1;
    size_t length = 0;
#pragma GCC unroll 4
    while (stops[static_cast<uint8_t>(text[length])] == 0) ++length;
    return length;
}

}  // namespace

void probe_for_writing(void* start, size_t bytes) {
    char* first = static_cast<char*>(start);
    for (size_t done = 0; done < bytes; done += rest_of_page(first + done)) {
        asm volatile("orb $0, %0" : "+m"(first[done]) : : "cc", "memory");
    }
}

void move_bytes(void* to, const void* from, size_t bytes) {
    char* target = static_cast<char*>(to);
    const char* source = static_cast<const char*>(from);
    const bool is_target_in_source = number(to) - number(from) < bytes;
    const bool overlaps = is_target_in_source || number(from) - number(to) < bytes;
    if (overlaps) {
        if (to == from) return;
        probe_for_reading(source, bytes);
        if (bytes > rest_of_page(to)) probe_for_writing(to, bytes);
    }
    if (bytes <= line) {
        move_up_to_a_line(target, source, bytes);
    } else if (is_target_in_source) {
        move_downwards(target, source, bytes);
    } else if (overlaps || bytes < least_for_string_instruction) {
        move_upwards(target, source, bytes);
    } else {
        asm volatile("cld; rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
    }
}

void fill_units(char* to, char value, size_t size) {
    if (size < least_for_string_instruction) return fill_with(to, spread(value), size);
    asm volatile("cld; rep stosb" : "+D"(to), "+c"(size) : "a"(value) : "memory");
}

void fill_units(wchar_t* to, wchar_t value, size_t size) {
    if (size < least_for_string_instruction) {
        return fill_with(reinterpret_cast<char*>(to), spread(value), size * sizeof value);
    }
    asm volatile("cld; rep stosl" : "+D"(to), "+c"(size) : "a"(value) : "memory");
}

template <class Unit>
size_t find_unit(const Unit* text, Unit value, size_t limit) {
    if (number(text) % sizeof(Unit) != 0) {
        size_t index = 0;
        while (index < limit && text[index] != value) ++index;
        return index;
    }
    const Vector wanted = spread(value);
    const size_t offset = scan(bytes_at(text), bytes_in<Unit>(limit),
                               [=](Vector units) { return equal<Unit>(units, wanted); });
    return smaller(offset / sizeof(Unit), limit);
}

template <class Unit>
size_t find_unit_or_end(const Unit* text, Unit value) {
    if (number(text) % sizeof(Unit) != 0) {
        size_t index = 0;
        while (text[index] != value && text[index] != 0) ++index;
        return index;
    }
    const Vector wanted = spread(value);
    const size_t offset = scan(bytes_at(text), unlimited, [=](Vector units) {
        return equal<Unit>(units, wanted) | equal<Unit>(units, Vector{});
    });
    return offset / sizeof(Unit);
}

template <class Unit>
size_t find_last_unit(const Unit* text, Unit value, size_t limit) {
    constexpr size_t step = lane / sizeof(Unit);
    const Vector wanted = spread(value);
    for (size_t left = limit; left > 0;) {
        const char* end = bytes_at(text + left);
        if (left < step || (number(end) - 1) % page < lane - 1) {
            if (text[--left] == value) return left;
            continue;
        }
        const size_t room = smaller(left, ((number(end) - 1) % page + 1) / sizeof(Unit));
        for (size_t turns = room / step; turns > 0; --turns) {
            left -= step;
            if (const uint32_t bits = bits_of(equal<Unit>(load(bytes_at(text + left)), wanted))) {
                return left + (31 - __builtin_clz(bits)) / sizeof(Unit);
            }
        }
    }
    return limit;
}

template <class Unit>
size_t find_difference(const Unit* left, const Unit* right, size_t limit) {
    return compare<Unit, false>(left, right, limit);
}

template <class Unit>
size_t find_difference_or_end(const Unit* left, const Unit* right, size_t limit) {
    return compare<Unit, true>(left, right, limit);
}

template size_t find_unit(const char*, char, size_t);
template size_t find_unit(const wchar_t*, wchar_t, size_t);
template size_t find_unit_or_end(const char*, char);
template size_t find_unit_or_end(const wchar_t*, wchar_t);
template size_t find_last_unit(const char*, char, size_t);
template size_t find_last_unit(const wchar_t*, wchar_t, size_t);
template size_t find_difference(const char*, const char*, size_t);
template size_t find_difference(const wchar_t*, const wchar_t*, size_t);
template size_t find_difference_or_end(const char*, const char*, size_t);
template size_t find_difference_or_end(const wchar_t*, const wchar_t*, size_t);

size_t span_of_set(const char* text, const char* set, size_t set_size, bool is_inside) {
    constexpr size_t most_for_vectors = 12;
    if (set_size > most_for_vectors) return span_by_table(text, set, set_size, is_inside);
    Vector members[most_for_vectors];
    for (size_t i = 0; i < set_size; ++i) members[i] = spread(set[i]);
    return scan(text, unlimited, [&](Vector letters) {
        Vector is_member{};
        for (size_t i = 0; i < set_size; ++i) is_member |= equal<char>(letters, members[i]);
        return is_inside ? ~is_member : is_member | equal<char>(letters, Vector{});
    });
}

// Tries each place where the part's first two letters stand, for as long as that pays.
size_t find_part_or_end(const char* text, const char* part, size_t part_size) {
    if (part_size < 2) return part_size == 0 ? 0 : find_unit_or_end(text, part[0]);
    const Vector first = spread(part[0]);
    const Vector second = spread(part[1]);
    const char* block = text - number(text) % lane;
    uint32_t in_text = UINT32_MAX << number(text) % lane;
    uint32_t carried = 0;
    for (size_t compared = 0;; block += lane, in_text = UINT32_MAX) {
        const Vector letters = load(block);
        const uint32_t firsts = bits_of(equal<char>(letters, first)) & in_text;
        const uint32_t ends = bits_of(equal<char>(letters, Vector{})) & in_text;
        uint32_t seconds = (firsts << 1 | carried) & bits_of(equal<char>(letters, second));
        carried = firsts >> (lane - 1);
        if ((seconds | ends) == 0) continue;
        for (seconds &= ends ^ (ends - 1); seconds != 0; seconds &= seconds - 1) {
            const size_t place = block + __builtin_ctz(seconds) - 1 - text;
            const size_t same = find_difference(text + place, part, part_size);
            if (same == part_size) return place;
            compared += same + lane;
            if (compared > 8 * (place + part_size) + 256) {
                return place + search_in_two_ways(text + place, part, part_size);
            }
        }
        if (ends != 0) return block + __builtin_ctz(ends) - text;
    }
}

}  // namespace sonde::translator
