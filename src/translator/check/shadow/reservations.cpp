#include "translator/check/shadow/reservations.h"

#include <sys/mman.h>
#include <sys/shm.h>

#include <algorithm>
#include <cerrno>

#include "translator/check/hooks.h"
#include "translator/check/shadow/hints.h"
#include "translator/check/shadow/layout.h"
#include "translator/check/shadow/program_stacks.h"
#include "translator/check/shadow/values.h"
#include "translator/core/routines.h"
#include "translator/kernel/signals.h"
#include "translator/support/limits.h"

namespace sonde::translator {
namespace {

using wire::system_call;

// What the program has mapped at fixed addresses among the reserved ones.
std::array<wire::AddressRange, 256> lent_ranges;
std::atomic<size_t> lent_count;

long map_anew(uint64_t start, uint64_t end, int protection) {
    const long result =
        system_call(SYS_mmap, start, end - start, protection,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (is_error(result)) return result;
    if (static_cast<uint64_t>(result) != start) {  // Before Linux 4.17 it is only a hint.
        system_call(SYS_munmap, result, end - start);
        return -EEXIST;
    }
    system_call(SYS_madvise, start, end - start, MADV_DONTDUMP);
    system_call(SYS_madvise, start, end - start, MADV_NOHUGEPAGE);
    return 0;
}

const char* explain_refusal(long error) {
    rlimit limit{};
    if (error == -EEXIST) {
        return "something is mapped there. Run it without `setarch -L` and vm.legacy_va_layout.";
    }
    system_call(SYS_getrlimit, RLIMIT_AS, &limit);
    if (limit.rlim_max != RLIM_INFINITY) return "`ulimit -H -v` (RLIMIT_AS) must be unlimited.";
    system_call(SYS_getrlimit, RLIMIT_DATA, &limit);
    if (limit.rlim_max != RLIM_INFINITY) return "`ulimit -H -d` (RLIMIT_DATA) must be unlimited.";
    return "the kernel refuses to overcommit. vm.overcommit_memory must be 0 or 1.";
}

void reserve_range(uint64_t start, uint64_t end, int protection) {
    make_room_within_limits(static_cast<int64_t>(end - start));
    if (const long error = map_anew(start, end, protection)) {
        fail("cannot reserve ", (end - start) >> 20, " MB of addresses at ", Hex{start},
             " for the shadow memory, which takes memory only where it is used: ",
             explain_refusal(error));
    }
}

bool is_lent(uint64_t start, uint64_t end) {
    return std::ranges::any_of(std::span(lent_ranges.data(), lent_count), [&](const auto& range) {
        return range.start <= start && end <= range.end;
    });
}

// The gap needs only hints. In the value shadow, the range and its mirror change roles.
bool lend(uint64_t start, uint64_t end) {
    const Locked locked(translator_lock);
    if (lent_count == lent_ranges.size()) return false;
    if (start >= gap_start && end <= gap_end) {
        const uint64_t hints = round_down(hint_address(start), page_bytes);
        const uint64_t last = round_up(hint_address(end) + 8, page_bytes);
        const auto overlaps = [&](const auto& range) {
            return range.start < last && hints < range.end;
        };
        if (last > start ||
            std::ranges::any_of(std::span(lent_ranges.data(), lent_count), overlaps)) {
            return false;
        }
        system_call(SYS_mprotect, hints, last - hints, writable);
    } else if (start < hints_end || end > value_address(0) ||
               map_anew(value_address(start), value_address(end - 1) + 1, writable) != 0) {
        return false;
    }
    lent_ranges[lent_count] = {start, end};
    ++lent_count;
    return true;
}

void reset(uint64_t start, uint64_t size) {
    size = round_up(size, page_bytes);
    clear_hints(start, size);
    lift_bans(start, size);
    discard_values(start, size);
}

void follow_remapping(uint64_t old_start, uint64_t old_size, uint64_t start, uint64_t size) {
    constexpr uint64_t longest_copy = 64 << 20;  // Reading the shadow would undo what mremap saves.
    if (start == old_start) {
        if (size > old_size) reset(start + old_size, size - old_size);
        return;
    }
    reset(start, size);
    if (old_size <= longest_copy) copy_values(start, old_start, std::min(old_size, size));
    discard_values(old_start, old_size);
}

}  // namespace

void reserve_shadows() {
    // Hints are read a word at a time, so each part has a page more.
    reserve_range(hints_start, gap_start + page_bytes, writable);
    reserve_range(gap_start + page_bytes, gap_end, PROT_NONE);
    reserve_range(gap_end, tracks_definedness() ? low_values_end : hints_end + page_bytes,
                  writable);
    if (tracks_definedness()) reserve_range(low_values_end, values_end, PROT_NONE);
    reserve_range(heap_start, heap_start + heap_bytes, PROT_NONE);
    shadow_bytes = (tracks_definedness() ? values_end : hints_end + page_bytes) - hints_start;
}

void extend_heap(uint64_t old_end, uint64_t end) {
    constexpr uint64_t step = 4 << 20;
    const uint64_t start = round_up(old_end, step);
    if (end > start) system_call(SYS_mprotect, start, round_up(end, step) - start, writable);
}

long map_over(uint64_t start, uint64_t size, int protection, int flags) {
    return system_call(SYS_mmap, start, size, protection,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | flags, -1, 0);
}

bool is_reserved(uint64_t address) {
    return address - hints_start < shadow_bytes && !is_lent(address, address + 1);
}

void refuse_access(Thread& thread, uint64_t address) {
    thread.is_standing_in = false;
    raise_access_fault(thread, address);
    leave_service(thread);
}

std::optional<long> prepare_for_mapping(const SystemCall& call) {
    const auto& [start, size, protection, flags, descriptor, offset] = call.arguments;
    // Afterwards, another thread could have been given the addresses.
    if (call.number == SYS_munmap && start % page_bytes == 0 && !is_in_heap(start))
        discard_values(start, size);
    if (call.number != SYS_mmap || (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == 0 ||
        start % page_bytes != 0 || size > addresses_end) {
        return std::nullopt;
    }
    const uint64_t end = start + round_up(size, page_bytes);
    if (end <= hints_start || start >= hints_start + shadow_bytes || is_lent(start, end)) {
        return std::nullopt;
    }
    if (!lend(start, end)) return -ENOMEM;
    system_call(SYS_munmap, start, end - start);
    return std::nullopt;
}

void note_mapping_call(const SystemCall& call, long result) {
    static constinit uint64_t break_end = 0;
    const auto& arguments = call.arguments;
    const auto address = static_cast<uint64_t>(result);
    if (is_error(result)) return;
    switch (call.number) {
        case SYS_mmap:
            if ((arguments[3] & MAP_STACK) != 0)
                note_stack_mapping({address, address + arguments[1]});
            return reset(address, arguments[1]);
        case SYS_mremap:
            return follow_remapping(arguments[0], round_up(arguments[1], page_bytes), address,
                                    arguments[2]);
        case SYS_shmat:
            if (shmid_ds segment{};
                system_call(SYS_shmctl, arguments[0], IPC_STAT, &segment) == 0) {
                reset(address, segment.shm_segsz);
            }
            return;
        case SYS_brk:
            if (break_end != 0 && address > break_end) reset(break_end, address - break_end);
            break_end = round_up(address, page_bytes);
            return;
        case SYS_madvise:
            if (arguments[2] == MADV_DONTNEED) discard_values(arguments[0], arguments[1]);
            return;
        case SYS_munmap:
            forget_hooks(arguments[0], arguments[0] + arguments[1]);
            return;
        default:
            return;
    }
}

}  // namespace sonde::translator
