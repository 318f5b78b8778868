#include "translator/check/heap/large_runs.h"

#include <sys/mman.h>

#include <algorithm>

#include "translator/check/heap/deferred_values.h"
#include "translator/check/heap/small_spans.h"
#include "translator/check/shadow/bulk_bytes.h"
#include "translator/check/shadow/hints.h"
#include "translator/check/shadow/reservations.h"
#include "translator/support/limits.h"

namespace sonde::translator {

namespace {

using wire::system_call;

constexpr uint64_t smallest_huge = 32 << 20;  // glibc always maps these by themselves.
constexpr uint64_t largest_run = uint64_t{1} << 40;
constexpr uint64_t most_resident_bytes = 8 << 20;  // Of runs that are not in use.
constexpr uint64_t far_guard_bytes = 64 << 10;
constexpr uint64_t smallest_deferred = 96 << 10;

struct Zone {
    uint64_t start;
    uint64_t bytes;
    unsigned unit_bits;
    uint64_t used;
    Run** owners;  // By unit.
};

std::array<Zone, 2> zones = {{{heap_start + heap_bytes / 4, heap_bytes / 4, 12},
                              {heap_start + heap_bytes / 2, heap_bytes / 2, 22}}};
Table<Run> runs;
std::array<Run*, class_of(largest_run) + 1> spare_runs;
std::array<Run*, 256> recent_runs;  // The spare ones that are resident, in a ring by age.
size_t recent_count;
uint64_t resident_bytes;
std::atomic<uint64_t> live_bytes;

bool is_huge(const Run& run) { return run.bytes >= smallest_huge; }

// The heap lies in addresses that the kernel's limits allow for, so it applies them itself.
bool is_within_limits(uint64_t size) {
    const uint64_t total = live_bytes + size + (uint64_t{span_count} << span_bits);
    return total <=
           std::min(program_limit(RLIMIT_AS)->rlim_cur, program_limit(RLIMIT_DATA)->rlim_cur);
}

void forget_spare(const Run& run) {
    resident_bytes -= run.bytes;
    *run.recent = nullptr;
}

Run* find_run(unsigned size_class) {
    const Locked locked(heap_lock);
    if (Run* run = spare_runs[size_class]) {
        spare_runs[size_class] = run->next;
        if (run->is_resident) forget_spare(*run);
        return run;
    }
    Zone& zone = zones[bytes_of_class(size_class) >= smallest_huge ? 1 : 0];
    const uint64_t bytes = round_up(bytes_of_class(size_class), uint64_t{1} << zone.unit_bits);
    if (zone.used + bytes + far_guard_bytes > zone.bytes || runs.room() == 0) return nullptr;
    Run& run = runs.add({zone.start + zone.used, bytes});
    std::fill_n(&zone.owners[zone.used >> zone.unit_bits], bytes >> zone.unit_bits, &run);
    zone.used += bytes;
    if (is_huge(run)) return &run;
    extend_heap(run.address, run.address + bytes + far_guard_bytes);
    set_hints(run.address + bytes, far_guard_bytes);
    return &run;
}

void discard(Run& run) {
    forget_spare(run);
    run.is_resident = false;
    system_call(SYS_madvise, run.address, run.bytes, MADV_DONTNEED);
    drop_deferred_values(run);
    discard_values(run.address, run.bytes);
}

void prepare_values(Run& run, bool is_zeroed, OriginTag origin) {
    if (!tracks_definedness()) return;
    // A run that was mostly left untouched will probably be so again.
    const bool was_sparse = is_mostly_deferred(run);
    drop_deferred_values(run);
    if (is_zeroed) return run.is_resident ? reset_values(run.start, run.size) : void();
    if ((!run.is_resident || was_sparse) && run.size >= smallest_deferred && defer_values(run)) {
        return set_tags(run.address, run.bytes, origin);
    }
    undefine(run.start, run.size, origin);
}

uint64_t mapped_bytes(const Run& run) {
    const uint64_t end = round_up(run.start + run.size + page_bytes, page_bytes);
    return std::min(run.bytes, end - run.address);
}

}  // namespace

void start_runs() {
    for (Zone& zone : zones) {
        zone.owners = static_cast<Run**>(reserve(sizeof(void*) * (zone.bytes >> zone.unit_bits)));
    }
    runs.reserve_items(zones[0].bytes / largest_chunk);
}

Run* take_run(uint64_t size, uint64_t alignment, bool is_zeroed, OriginTag origin) {
    const uint64_t redzone = std::max<uint64_t>(checking.redzone_bytes, 256);
    if (size > largest_run / 2 || alignment > largest_run / 4 || !is_within_limits(size))
        return nullptr;
    const uint64_t run_bytes =
        round_up(std::max(size + alignment + 2 * redzone, largest_chunk), page_bytes);
    Run* run = find_run(class_of(run_bytes));
    if (run == nullptr) return nullptr;
    run->start = round_up(run->address + redzone, alignment);
    run->size = size;
    // Without MAP_NORESERVE, the kernel refuses what it would refuse the program's allocator.
    if (is_huge(*run) && is_error(map_over(run->address, mapped_bytes(*run), writable, 0))) {
        map_over(run->address, run->bytes, PROT_NONE);
        const Locked locked(heap_lock);
        give_back_run(*run);
        return nullptr;
    }
    live_bytes += size;
    const uint64_t end = run->start + size;
    const uint64_t head = std::min(run->start - run->address, far_guard_bytes);
    set_hints(run->start - head, head);
    clear_hints(run->start, size, run->is_resident);
    set_hints(end, run->address + (is_huge(*run) ? mapped_bytes(*run) : run->bytes) - end);
    if (is_zeroed && run->is_resident) fill_bytes(reinterpret_cast<void*>(run->start), 0, size);
    prepare_values(*run, is_zeroed, origin);
    return run;
}

void close_run(Run& run) {
    live_bytes -= run.size;
    if (!is_huge(run)) return set_hints(run.start, run.size);
    map_over(run.address, run.bytes, PROT_NONE);
    drop_deferred_values(run);
    discard_values(run.address, run.bytes);
}

void give_back_run(Run& run) {
    run.is_resident = !is_huge(run);
    if (run.is_resident) {
        resident_bytes += run.bytes;
        Run*& oldest = recent_runs[recent_count++ % recent_runs.size()];
        if (oldest != nullptr) discard(*oldest);
        run.recent = &(oldest = &run);
    }
    // The newest stays in any case, since it is the likeliest to be wanted again.
    for (size_t age = recent_runs.size(); age > 1 && resident_bytes > most_resident_bytes; --age) {
        if (Run* old = recent_runs[(recent_count - age) % recent_runs.size()]) discard(*old);
    }
    Run*& first = spare_runs[class_of(run.bytes)];
    run.next = first;
    first = &run;
}

void copy_run(const Run& from, Run& to, uint64_t size) {
    constexpr uint64_t step = uint64_t{1} << least_piece_bits;
    for (uint64_t done = 0, part = 0; done < size; done += part) {
        const uint64_t source = from.start + done;
        part = std::min(size - done, step - (source - from.address) % step);
        const auto* bytes = reinterpret_cast<const uint8_t*>(source);
        if (to.is_resident || checking.malloc_fill >= 0 || count_zeros(bytes, part) < part) {
            copy_bytes(reinterpret_cast<void*>(to.start + done), bytes, part);
        }
        const bool is_untouched =
            from.piece_bits != 0 && from.deferred[(source - from.address) >> from.piece_bits];
        if (!is_untouched) copy_values(to.start + done, source, part);
    }
}

HeapBlock find_large_block(uint64_t address) {
    for (const Zone& zone : zones) {
        if (address - zone.start >= zone.bytes) continue;
        Run* run = zone.owners[(address - zone.start) >> zone.unit_bits];
        if (run != nullptr) return {&run->record, run->start, run->size, run};
    }
    return {};
}

std::span<Run> all_runs() { return {runs.begin(), runs.size()}; }

}  // namespace sonde::translator
