#include "translator/check/heap/deferred_values.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "translator/check/shadow/bulk_bytes.h"
#include "translator/check/shadow/reservations.h"
#include "translator/support/failure.h"
#include "translator/support/limits.h"

namespace sonde::translator {

Lock deferred_lock;

namespace {

using wire::system_call;

constexpr int64_t most_pieces = 24'000;  // Each can become a mapping, of which Linux allows 65,530.

std::atomic<int64_t> pieces_in_use;

void map_shadow_over(uint64_t start, uint64_t size, int protection) {
    map_over(value_address(start), size, protection);
    system_call(SYS_madvise, value_address(start), size, MADV_DONTDUMP);
}

int64_t piece_count(const Run& run) {
    return static_cast<int64_t>((run.bytes - 1) >> run.piece_bits) + 1;
}

// The piece is filled elsewhere and moved into place, so that no thread sees it half done.
void make_piece(Run& run, size_t piece, bool is_undefined) {
    const uint64_t offset = uint64_t{piece} << run.piece_bits;
    const uint64_t size = std::min(uint64_t{1} << run.piece_bits, run.bytes - offset);
    run.deferred[piece] = false;
    if (!is_undefined) return map_shadow_over(run.address + offset, size, writable);
    void* filled = reserve(size);
    populate(filled, size);
    fill_bytes(filled, 0xff, size);
    if (is_error(system_call(SYS_mremap, filled, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
                             value_address(run.address + offset)))) {
        fail("the process has too many mappings for the shadow memory. Raise vm.max_map_count.");
    }
    make_room_within_limits(-static_cast<int64_t>(size));
}

}  // namespace

bool defer_values(Run& run) {
    run.piece_bits =
        std::max<unsigned>(least_piece_bits, std::bit_width(run.bytes / run.deferred.size()));
    if ((pieces_in_use += piece_count(run)) > most_pieces) {
        pieces_in_use -= piece_count(run);
        run.piece_bits = 0;
        return false;
    }
    run.deferred.set();
    run.deferred >>= run.deferred.size() - piece_count(run);
    map_shadow_over(run.address, run.bytes, PROT_NONE);
    return true;
}

bool is_mostly_deferred(const Run& run) {
    return run.piece_bits != 0 && static_cast<int64_t>(run.deferred.count()) > piece_count(run) / 2;
}

void drop_deferred_values(Run& run) {
    if (run.piece_bits == 0) return;
    pieces_in_use -= piece_count(run);
    const Locked locked(deferred_lock);
    run.piece_bits = 0;
    map_shadow_over(run.address, run.bytes, writable);
}

bool fill_deferred_values(uint64_t shadow_address) {
    const uint64_t address = value_address(shadow_address);
    Run* run = tracks_definedness() ? find_large_block(address).run : nullptr;
    if (run == nullptr) return false;
    const Locked locked(deferred_lock);
    const size_t piece = (address - run->address) >> run->piece_bits;
    if (run->piece_bits != 0 && run->deferred[piece]) make_piece(*run, piece, true);
    return true;
}

void define_deferred_values(uint64_t start, uint64_t size) {
    Run* run = size >= uint64_t{1} << least_piece_bits ? find_large_block(start).run : nullptr;
    if (run == nullptr || run->piece_bits == 0) return;
    const Locked locked(deferred_lock);
    if (run->piece_bits == 0) return;
    const uint64_t piece_bytes = uint64_t{1} << run->piece_bits;
    const uint64_t end = std::min(start - run->address + size, run->bytes);
    for (uint64_t offset = round_down(start - run->address, piece_bytes); offset < end;
         offset += piece_bytes) {
        const size_t piece = offset >> run->piece_bits;
        const bool is_covered = run->address + offset >= start && offset + piece_bytes <= end;
        if (run->deferred[piece]) make_piece(*run, piece, !is_covered);
    }
}

}  // namespace sonde::translator
