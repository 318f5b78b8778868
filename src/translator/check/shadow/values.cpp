#include "translator/check/shadow/values.h"

#include "translator/check/heap/deferred_values.h"
#include "translator/check/shadow/bulk_bytes.h"
#include "translator/check/shadow/shadow.h"
#include "translator/check/shadow/sparse_map.h"

namespace sonde::translator {
namespace {

constinit SparseMap<OriginTag, 2, 16> origins{};

bool is_tracked(uint64_t start, uint64_t size) {
    return tracks_definedness() && has_values(start, size);
}

void copy_tags(uint64_t to, uint64_t from, uint64_t size) {
    const bool goes_down = to - from < size;
    for (uint64_t done = 0; done < size;) {
        if (!goes_down) done += count_zeros(values_at(from + done), size - done);
        if (done == size) break;
        const uint64_t offset = goes_down ? size - 1 - done : done;
        if (*values_at(from + offset) != 0) origins.at(to + offset) = origins.get(from + offset);
        done += goes_down ? 1 : 4 - (to + offset) % 4;
    }
}

}  // namespace

void start_values() {
    if (checking.tracks_origins) origins.start();
}

void undefine(uint64_t start, uint64_t size, OriginTag origin) {
    if (!is_tracked(start, size)) return;
    fill_bytes(values_at(start), 0xff, size);
    set_tags(start, size, origin);
}

void reset_values(uint64_t start, uint64_t size) {
    if (!is_tracked(start, size)) return;
    define_deferred_values(start, size);
    clear_sparsely(values_at(start), size, true);
}

void discard_values(uint64_t start, uint64_t size) {
    if (!is_tracked(start, size)) return;
    define_deferred_values(start, size);
    clear_sparsely(values_at(start), size, false);
}

void copy_values(uint64_t to, uint64_t from, uint64_t size) {
    if (!is_tracked(to, size)) return;
    if (!has_values(from, size) || count_zeros(values_at(from), size) == size) {
        return reset_values(to, size);
    }
    if (checking.tracks_origins) copy_tags(to, from, size);
    copy_bytes(values_at(to), values_at(from), size);
}

OriginTag tag_at(uint64_t address) { return checking.tracks_origins ? origins.get(address) : 0; }

void set_tags(uint64_t start, uint64_t size, OriginTag origin) {
    if (checking.tracks_origins) origins.fill(start, start + size, origin);
}

Lock& origins_lock() { return origins.lock; }

uint64_t first_undefined(Thread& thread, uint64_t start, uint64_t size) {
    const uint64_t end = start + size;
    if (!is_tracked(start, size)) return end;
    for (uint64_t address = start; address < end; ++address) {
        address += count_zeros(values_at(address), end - address);
        if (address < end && first_unaddressable(thread, address, 1) != address) return address;
    }
    return end;
}

void copy_definedness(Thread& thread, uint64_t to, uint64_t from, uint64_t size) {
    if (!tracks_definedness()) return;
    // What is read out of bounds has been reported, and must not be again.
    const uint64_t valid = first_unaddressable(thread, from, size) - from;
    copy_values(to, from, valid);
    if (valid < size) reset_values(to + valid, size - valid);
}

uint8_t undefined_bits(uint64_t address) {
    return is_tracked(address, 1) ? *values_at(address) : 0;
}

void set_undefined_bits(uint64_t address, uint8_t bits) {
    if (is_tracked(address, 1)) *values_at(address) = bits;
}

wire::Origin origin_at(uint64_t address) { return origin_of(tag_at(address)); }

}  // namespace sonde::translator
