// Runs each instruction of tests/e2e/test_check_edges.py across both ends of blocks. It prints the
// cases in which an error was missed or made up, and then "ok".
#include "../translator/checks.h"

#include <malloc.h>
#include <valgrind/valgrind.h>

enum { RED_ZONE = 16, MOST_LANES = 64, FLAGS_KEPT = 1, ONLY_LOADS = 2 };

typedef struct {
    // The last two are a mask as bits and as lanes. Gives the flags after the instruction.
    long (*run)(char* address, long flags, uint64_t bits, const char* lanes);
    const char* text;
    int size, alignment, lane_size, traits;
} Form;

extern const Form forms[], forms_end[];

static unsigned errors, turn, complaints;
static char* block;
static long block_size;

static void complain(const Form* form, const char* what, long offset, uint64_t bits) {
    if (complaints++ >= 2) return;
    printf("%s: `%s` at offset %ld of %ld bytes", what, form->text, offset, block_size);
    printf(form->lane_size ? ", with mask %#lx\n" : "\n", bits);
}

static void probe(const Form* form, long offset, uint64_t bits, int is_error) {
    char lanes[MOST_LANES] = {};
    for (int at = 0; form->lane_size && at < form->size; at++)
        lanes[at] = bits >> at / form->lane_size & 1 ? 0xff : 0;
    const long flags = turn++ * 0x2f1 & ARITHMETIC_FLAGS;
    const long after = form->run(block + offset, flags, bits, lanes) & ARITHMETIC_FLAGS;
    if (form->traits & FLAGS_KEPT && after != flags) complain(form, "flags changed", offset, bits);
    const unsigned before = errors;
    errors = VALGRIND_COUNT_ERRORS;
    if ((errors > before) != is_error) complain(form, is_error ? "missed" : "made up", offset, bits);
}

static void try_whole(const Form* form, long offset) {
    const int is_outside = offset < 0 || offset + form->size > block_size;
    const int is_partial = is_outside && offset >= 0 && offset < block_size;
    const int is_excused = is_partial && form->traits & ONLY_LOADS && offset % form->size == 0;
    // Memcheck excuses only the sizes in which strings are scanned. For others, either answer will do.
    if (is_excused && (form->size < 4 || form->size & (form->size - 1))) return;
    probe(form, offset, 0, is_outside && !is_excused);
}

static void try_masked(const Form* form, long offset) {
    uint64_t good = 0, bad = 0;
    for (long lane = 0, at = offset; lane < form->size / form->lane_size; lane++, at += form->lane_size) {
        const int may_be_excused = form->traits & ONLY_LOADS && at % form->lane_size == 0;
        if (at >= 0 && at + form->lane_size <= block_size)
            good |= 1UL << lane;
        else if (at < 0 || at >= block_size || !may_be_excused)
            bad |= 1UL << lane;
    }
    probe(form, offset, good, 0);
    if (!bad || offset % form->size == 0) return;
    const uint64_t one_bad = turn % 4 < 2 ? bad & -bad : 1UL << (63 - __builtin_clzl(bad));
    probe(form, offset, one_bad | (turn % 3 ? good : 0), 1);
}

// Each overhang from none to the red zone's width, at the end and at the start.
static void try_block(const Form* form, long size) {
    block = memset(memalign(64, size), 1, block_size = size);
    const int most = form->size < RED_ZONE ? form->size + 1 : RED_ZONE;
    for (long overhang = 0; overhang <= most && overhang <= RED_ZONE; overhang++) {
        if (overhang > 2 && overhang < most - 2 && overhang % 4 != size % 4) continue;
        const long offsets[] = {size - form->size + overhang, -overhang};
        for (int end = 0; end < 2; end++) {
            if (offsets[end] % form->alignment == 0)
                (form->lane_size ? try_masked : try_whole)(form, offsets[end]);
        }
    }
    free(block);
    probe(form, 64, 1, 1);
}

int main(void) {
    for (const Form* form = forms; form < forms_end; form++) {
        complaints = 0;
        // One block ends within an aligned unit, by each distance in turn, and one with a unit.
        try_block(form, 128 - 1 - (form - forms) % 15);
        try_block(form, 128);
    }
    puts("ok");
}
