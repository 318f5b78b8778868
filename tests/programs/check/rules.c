// Compares the definedness that a checker gives to each instruction's results with what the CPU does
// when the undefined inputs change. tests/e2e/test_check_definedness_rules.py has the instructions.
// Usage: rules SEED TRIALS [TEXT]. It tries those that contain TEXT, prints each that fails, and "ok".
#include "../translator/checks.h"

#include <valgrind/memcheck.h>

// Offsets in a State, which is all that an instruction reads and writes.
enum { VECTORS = 0, MEMORY = 256, REGISTERS_AT = 384, MASKS = 432, CONDITIONS = 456, STATE_BYTES = 472 };
enum { WORDS = STATE_BYTES / 8, FEW_BITS = 4, VARIATIONS = 1 << FEW_BITS, MOST_OPERANDS = 8 };
// A positive precision is the size of a lane: undefined bits may spread through theirs, and no further.
enum { SOUND = 0, EXACT = -1, DECIDES = -2 };

typedef union {
    uint64_t words[WORDS];
    uint8_t bytes[STATE_BYTES];
} State;

typedef struct {
    uint16_t offset, size, is_control;
} Operand;

typedef struct {
    void (*whole)(void);  // Both run the instructions on `state`. This one is a single block,
    void (*split)(void);  // and this one makes a call between any two.
    const char* text;
    int16_t precision, operand_count;
    int16_t may_report;  // It decides, or a mask chooses which memory it touches.
    Operand operands[MOST_OPERANDS];
} Form;

extern const Form forms[], forms_end[];
__attribute__((aligned(64))) State state;

static uint64_t seed;

static uint64_t random_word(void) {
    uint64_t mixed = seed += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static unsigned below(unsigned limit) { return random_word() % limit; }

static uint64_t word_of_kind(int kind, uint64_t common) {
    const uint64_t word = random_word();
    const union { float singles[2]; uint64_t word; } singles = {{(int8_t)word / 4.f, (int8_t)(word >> 8)}};
    const union { double value; uint64_t word; } real = {(int16_t)word / 8.};
    switch (kind) {
    case 0: return common ^ (word % 4 ? 0 : 1UL << (word >> 58));  // Operands that are nearly equal.
    case 1: return word & random_word() & random_word() & random_word();
    case 2: return word | random_word() | random_word() | random_word();
    case 3: return word & 0x0303030303030303 & common;
    case 4: return singles.word;
    case 5: return real.word;
    case 6: return word % 4 ? (word >> 8) % 70 : 0;
    default: return word;
    }
}

static void choose_values(State* values) {
    const int kind = below(9);
    const uint64_t common = random_word();
    for (int i = 0; i < CONDITIONS / 8; i++) values->words[i] = word_of_kind(kind, common);
}

// A few bits, close together more often than not, so that they meet in one lane or one carry.
static void choose_few_bits(const Form* form, State* undefined, int spares_controls) {
    const unsigned near = below(512);
    for (int left = 1 + below(FEW_BITS); left > 0; left--) {
        const Operand* operand = &form->operands[below(form->operand_count)];
        const unsigned bit = (below(3) ? near + below(8) : below(512)) % (8 * operand->size);
        if (!spares_controls || !operand->is_control)
            undefined->bytes[operand->offset + bit / 8] |= 1 << bit % 8;
    }
}

static void choose_many_bits(const Form* form, State* undefined) {
    for (int left = 1 + below(2); left > 0; left--) {
        const Operand* operand = &form->operands[below(form->operand_count)];
        const unsigned kind = below(4), cut = below(operand->size);
        for (unsigned at = 0; at < operand->size; at++) {
            const uint8_t bytes[] = {0xff, at >= cut ? 0xff : 0, at <= cut ? 0xff : 0, random_word()};
            undefined->bytes[operand->offset + at] |= bytes[kind];
        }
    }
}

// The first are all zeros and all ones. With few bits, the turns cover every combination.
static void vary(const State* values, const State* undefined, int turn, int is_few) {
    for (int i = 0; i < WORDS; i++) {
        const uint64_t mask = undefined->words[i];
        uint64_t bits = is_few || turn == 0 || !mask ? 0 : turn == 1 ? -1 : random_word();
        for (uint64_t left = is_few ? mask : 0; left; left &= left - 1, turn >>= 1)
            bits |= turn & 1 ? left & -left : 0;
        state.words[i] = (values->words[i] & ~mask) | (bits & mask);
    }
}

static void find_changing(const Form* form, const State* values, const State* undefined, int is_few,
                          State* changing) {
    state = *values;
    form->whole();
    const State first = state;
    for (int turn = 0; turn < VARIATIONS; turn++) {
        vary(values, undefined, turn, is_few);
        form->whole();
        for (int i = 0; i < WORDS; i++) changing->words[i] |= state.words[i] ^ first.words[i];
    }
}

// In every vector, the lanes in which some vector or memory operand has an undefined bit.
static void spread_through_lanes(const Form* form, const State* undefined, State* allowed) {
    for (int i = 0; i < form->operand_count; i++) {
        const Operand* operand = &form->operands[i];
        for (int at = 0; at < operand->size; at++) {
            for (int vector = 0; undefined->bytes[operand->offset + at] && vector < 4; vector++)
                memset(allowed->bytes + 64 * vector + at - at % form->precision, 0xff, form->precision);
        }
    }
    for (int i = 0; i < WORDS; i++) allowed->words[i] |= undefined->words[i];
}

static void print_bytes(const char* label, const State* bytes, Operand operand) {
    printf("      %-10s", label);
    for (int at = operand.size - 1; at >= 0; at--)
        printf(at % 8 == 7 ? " %02x" : "%02x", bytes->bytes[operand.offset + at]);
    puts("");
}

static void print_name(const char* role, int offset) {
    const char* conditions[] = {"o", "b", "e", "be", "s", "p", "l", "le"};
    if (offset >= CONDITIONS) printf("    %s set%s\n", role, conditions[offset - CONDITIONS]);
    else if (offset >= MASKS) printf("    %s %c\n", role, "KLN"[(offset - MASKS) / 8]);
    else if (offset >= REGISTERS_AT) printf("    %s register %d\n", role, (offset - REGISTERS_AT) / 8);
    else printf("    %s %c\n", role, "XYZWMO"[offset / 64]);
}

typedef struct {
    State values, undefined, changing, marked;
} Trial;

static int complain(const Form* form, const char* what, const Trial* trial, int is_split, int offset) {
    printf("%s%s: %s\n", what, is_split ? ", across blocks" : "", form->text);
    for (int i = 0; i < form->operand_count; i++) {
        print_name("input", form->operands[i].offset);
        print_bytes("value", &trial->values, form->operands[i]);
        print_bytes("undefined", &trial->undefined, form->operands[i]);
    }
    if (offset < 0) return 0;
    const int size = offset >= CONDITIONS ? 1 : offset >= REGISTERS_AT ? 8 : 64;
    const Operand output = {offset - offset % size, size};
    print_name("output", output.offset);
    print_bytes("changes", &trial->changing, output);
    print_bytes("marked", &trial->marked, output);
    return 0;
}

// The offset of the first byte with a bit that is in `some` but not in `all`, or -1.
static int first_beyond(const State* some, const State* all) {
    for (int i = 0; i < WORDS; i++) {
        const uint64_t bits = some->words[i] & ~all->words[i];
        if (bits) return 8 * i + __builtin_ctzl(bits) / 8;
    }
    return -1;
}

static void run_undefined(void (*run)(void), Trial* trial) {
    state = trial->values;
    EQUAL(VALGRIND_SET_VBITS(&state, &trial->undefined, sizeof state), 1);
    run();
    EQUAL(VALGRIND_GET_VBITS(&state, &trial->marked, sizeof state), 1);
    VALGRIND_MAKE_MEM_DEFINED(&state, sizeof state);
}

// The first trial has only defined inputs. Then those with few and with many undefined bits alternate.
static int passes_trial(const Form* form, int number) {
    Trial trial = {};
    State allowed = {};
    const int is_few = number % 3 != 2, is_precise = number == 0 || (number % 6 != 3 && is_few);
    choose_values(&trial.values);
    if (number > 0 && is_few) choose_few_bits(form, &trial.undefined, is_precise);
    if (!is_few) choose_many_bits(form, &trial.undefined);
    find_changing(form, &trial.values, &trial.undefined, is_few, &trial.changing);
    if (form->precision == EXACT) allowed = trial.changing;
    if (form->precision > 0) spread_through_lanes(form, &trial.undefined, &allowed);

    for (int is_split = 0; is_split < 2; is_split++) {
        const unsigned errors = form->may_report ? VALGRIND_COUNT_ERRORS : 0;
        run_undefined(is_split ? form->split : form->whole, &trial);
        const int is_reported = form->may_report && VALGRIND_COUNT_ERRORS != errors;
        if (is_reported && (number == 0 || (is_precise && form->precision != DECIDES)))
            return complain(form, "false report", &trial, is_split, -1);
        int at = first_beyond(&trial.changing, &trial.marked);
        if (at >= 0 && !is_reported) return complain(form, "unsound", &trial, is_split, at);
        const int has_precision = form->precision == EXACT || form->precision > 0;
        at = first_beyond(&trial.marked, &allowed);
        if (at >= 0 && (number == 0 || (has_precision && is_precise && !is_split)))
            return complain(form, "imprecise", &trial, is_split, at);
    }
    return 1;
}

int main(int count, char** arguments) {
    unsigned errors = 0;
    for (const Form* form = forms; form < forms_end; form++) {
        if (count > 3 && !strstr(form->text, arguments[3])) continue;
        seed = atol(arguments[1]) * 1000003 + (form - forms);
        // Precision is what compilers rely on, so those forms get more trials.
        const int trials = atoi(arguments[2]) * (form->precision == EXACT ? 2 : 1);
        for (int number = 0; number < trials && passes_trial(form, number);) number++;
        const unsigned before = errors;
        errors = VALGRIND_COUNT_ERRORS;
        if (errors != before && !form->may_report) printf("reported: %s\n", form->text);
    }
    puts("ok");
}
