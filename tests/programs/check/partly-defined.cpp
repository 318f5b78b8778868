// build: -std=c++17 -w
// Correct code that compilers turn into operations on partly undefined words and vectors.
#include "scenarios.h"

#include <immintrin.h>

#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

template <class T>
static T* fresh(size_t count = 1) {
    return HIDE(static_cast<T*>(malloc(count * sizeof(T))));
}

static void use(long value) { DECIDE(value); }

struct Flags {
    unsigned kind : 3, unset : 5, is_open : 1, spare : 14, count : 9;
};

APART static int judge(Flags flags) { return flags.kind == 5 && flags.is_open ? flags.count : -1; }

SCENARIO(bit_fields) {
    for (int i = 0; i < 16; i++) {
        Flags* flags = fresh<Flags>();
        flags->kind = i, flags->is_open = i >> 3, flags->count = 7;
        HIDE(flags)->count += i;
        use(judge(*HIDE(flags))), use(HIDE(flags)->count == 12), use(HIDE(flags)->kind < 3);
    }
}

// The highest field is compared as the whole word, whose lower bits cannot change the answer.
SCENARIO(order_of_the_highest_field) {
    NOT_FOR_PEER;
    for (int i = 0; i < 16; i++) {
        Flags* flags = fresh<Flags>();
        flags->count = i;
        use(HIDE(flags)->count > 12);
    }
}

struct Padded {
    char tag;
    short low;
    char last;
    long value;
};

struct Pair {
    bool has_value;
    unsigned char value;
};

APART static bool is_seven(const Pair* pair) { return pair->has_value && pair->value == 7; }

SCENARIO(padding_and_merged_comparisons) {
    Padded* records = fresh<Padded>(40);
    for (int i = 0; i < 40; i++)
        records[i].tag = i % 3, records[i].low = i * 37 % 11, records[i].last = 0, records[i].value = i;
    std::sort(records, records + 40, [](Padded a, Padded b) { return a.tag != b.tag ? a.tag < b.tag : a.low < b.low; });
    use(std::count_if(records, records + HIDE(40), [](Padded a) { return a.tag == 1 && a.low == 4; }));
    Pair* pair = fresh<Pair>();
    pair->has_value = false;
    use(is_seven(pair));
}

APART static std::optional<int> parse(int value) {
    if (value % 3) return value;
    return std::nullopt;
}

APART static std::variant<char, double, std::string> choose(int value) {
    if (value % 3 == 0) return 'c';
    if (value % 3 == 1) return 1.5;
    return std::string(value, 'x');
}

SCENARIO(optionals_and_variants) {
    for (int i = 0; i < 24; i++) {
        const std::optional<int> first = parse(i), second = parse(i / 2);
        use(first.value_or(3)), use(first == second), use(first && *first > 10), use(first < second);
        use(choose(i) == choose(i / 2)), use(choose(i).index());
    }
}

SCENARIO(short_strings) {
    std::vector<std::string> words;
    for (int i = 0; i < 40; i++) words.push_back(std::to_string(i * 7919 % 1000) + std::string(i % 20, 'x'));
    std::sort(words.begin(), words.end());
    for (const std::string& word : words) use(std::hash<std::string>()(word) + word.find("9x") + (word == "0"));
}

// The text is followed by undefined bytes, which end before the last vector does.
static const char* text_of(int length) {
    char* text = fresh<char>(length + 1 + length % 7);
    memset(text, 'a', length), text[length] = 0;
    return HIDE(text);
}

APART static long length_by_words(const char* text) {
    for (long at = 0;; at += 8) {
        uint64_t word;
        memcpy(&word, text + at, 8);
        if (const uint64_t zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080)
            return at + __builtin_ctzl(zeros) / 8;
    }
}

APART static long length_by_vectors(const char* text) {
    for (long at = 0;; at += 16) {
        const __m128i bytes = _mm_load_si128((const __m128i*)(text + at));
        if (const int zeros = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())))
            return at + __builtin_ctz(zeros);
    }
}

SCENARIO(scans_for_the_end) {
    for (int length = 0; length < 40; length++) {
        EQUAL(length_by_words(text_of(length)), length);
        EQUAL(length_by_vectors(text_of(length)), length);
    }
}

// As in a string routine that looks at two vectors at once, by their minimum.
__attribute__((target("avx2,bmi"))) APART static long length_by_minimum(const char* text) {
    const __m256i first = _mm256_load_si256((const __m256i*)text), zero = _mm256_setzero_si256();
    const __m256i least = _mm256_min_epu8(first, _mm256_load_si256((const __m256i*)text + 1));
    if (!_mm256_movemask_epi8(_mm256_cmpeq_epi8(least, zero))) return 64;
    const unsigned zeros = _mm256_movemask_epi8(_mm256_cmpeq_epi8(first, zero));
    return zeros ? _tzcnt_u32(zeros) : 32 + _tzcnt_u32(_mm256_movemask_epi8(_mm256_cmpeq_epi8(least, zero)));
}

SCENARIO(scans_by_minimum) {
    NOT_FOR_PEER;
    SKIP_WITHOUT("avx2");
    for (int length = 0; length < 64; length++) {
        char* text = (char*)memset(aligned_alloc(64, 64), 'a', length);
        text[length] = 0;
        EQUAL(length_by_minimum(text), length);
    }
}

__attribute__((target("avx512bw,bmi,bmi2"))) APART static long find_by_masks(const char* text, int size) {
    const __m512i bytes = _mm512_maskz_loadu_epi8(_bzhi_u64(-1, size), text);
    const uint64_t zeros = _mm512_testn_epi8_mask(_mm512_load_si512(text), _mm512_load_si512(text));
    return zeros && _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('b')) == 0 ? _tzcnt_u64(zeros) : -1;
}

SCENARIO(scans_by_masks) {
    SKIP_WITHOUT("avx512bw");
    for (int length = 0; length < 64; length++) {
        char* text = (char*)memset(aligned_alloc(64, 64), 'a', length);
        text[length] = 0;
        EQUAL(find_by_masks(text, length), length);
    }
}

struct Point {
    float x, y, z, unused;
};

// Vectorised loops load the unused fields and the unselected values, and then drop them.
SCENARIO(vectorised_loops) {
    const int count = HIDE(203);
    Point* points = fresh<Point>(count);
    int *values = fresh<int>(count), *chosen = fresh<int>(count), *results = fresh<int>(count);
    for (int i = 0; i < count; i++) {
        points[i].x = i, points[i].y = 2, points[i].z = -i, chosen[i] = i % 3 == 0;
        if (i % 3 == 0) values[i] = i;
    }
    points = HIDE(points), values = HIDE(values), chosen = HIDE(chosen);
    for (int i = 0; i < count; i++) results[i] = points[i].x * points[i].y + points[i].z;
    for (int i = 0; i < count; i++) results[i] += chosen[i] ? values[i] : 1;
    long sum = 0;
    for (int i = 0; i < count; i++) sum += HIDE(results)[i];
    EQUAL(sum, 27472);
}

union Value {
    char letter;
    int number;
    double real;
};

APART static long evaluate(int kind, Value value) {
    return kind == 0 ? value.letter == 'x' : kind == 1 ? value.number < 0 : value.real > 1;
}

SCENARIO(unions_and_narrow_arguments) {
    Value *letter = fresh<Value>(), *number = fresh<Value>();
    letter->letter = 'x', number->number = -4;
    use(evaluate(HIDE(0), *HIDE(letter))), use(evaluate(HIDE(1), *HIDE(number)));
}

SCENARIO(exceptions_and_formatting) {
    try {
        use(std::stoi("none"));
    } catch (const std::exception& error) {
        char text[100];
        use(snprintf(text, sizeof text, "%s %Lg %a", error.what(), 1.5L, 0.1));
        use(strtold("2.5e10", nullptr) > 1);
    }
}
