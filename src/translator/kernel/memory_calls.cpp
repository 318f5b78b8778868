#include "translator/kernel/memory_calls.h"

#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <algorithm>

#include "translator/kernel/identity.h"

namespace sonde::translator {
namespace {

using wire::system_call;

constexpr int all_protections = PROT_READ | PROT_WRITE | PROT_EXEC;

uint64_t end_of(uint64_t start, uint64_t size) { return start + round_up(size, page_bytes); }

// With protection keys, code can be unreadable, and then it could not be translated.
int make_code_readable(uint64_t& protection) {
    if ((protection & PROT_EXEC) != 0) protection |= PROT_READ;
    return static_cast<int>(protection & all_protections);
}

}  // namespace

void note_file_mapping(Region region, long descriptor) {
    struct stat status {};
    system_call(SYS_fstat, descriptor, &status);
    region.inode = S_ISREG(status.st_mode) ? status.st_ino : 0;
    Path buffer;
    const bool needs_path = region.is_executable() && region.inode != 0;
    const std::string_view path = needs_path ? path_of_descriptor(descriptor, buffer) : "";
    const Locked locked(translator_lock);
    note_mapping(region, path);
}

uint64_t lowest_stack_address(uint64_t top) {
    constexpr uint64_t largest_stack = uint64_t{1} << 30;
    rlimit limit{};
    system_call(SYS_getrlimit, RLIMIT_STACK, &limit);
    return round_down(top - std::min({limit.rlim_cur, largest_stack, top}), page_bytes);
}

long map_memory(Thread& thread, SystemCall call) {
    auto& [hint, size, protection, flags, descriptor, offset] = call.arguments;
    const int allowed = make_code_readable(protection);
    const long result = pass_to_kernel(thread, call);
    if (is_error(result)) return result;
    Region region{static_cast<uint64_t>(result), end_of(result, size), allowed,
                  (flags & MAP_SHARED) != 0};
    if ((flags & MAP_ANONYMOUS) == 0) {
        region.file_offset = offset;
        note_file_mapping(region, static_cast<int>(descriptor));
    } else {
        const Locked locked(translator_lock);
        note_mapping(region);
    }
    return result;
}

// Another thread could be given the addresses as soon as the kernel has freed them.
long unmap_memory(Thread& /*thread*/, const SystemCall& call) {
    const uint64_t start = call.arguments[0];
    const Locked locked(translator_lock);
    const long result = system_call(SYS_munmap, start, call.arguments[1]);
    if (result == 0) note_unmapping(start, end_of(start, call.arguments[1]));
    return result;
}

long protect_memory(Thread& thread, SystemCall call) {
    const int allowed = make_code_readable(call.arguments[2]);
    const long result = pass_to_kernel(thread, call);
    if (result != 0 || call.arguments[1] == 0) return result;
    const uint64_t start = call.arguments[0];
    const bool grows_down = (call.arguments[2] & PROT_GROWSDOWN) != 0;
    const Locked locked(translator_lock);
    note_protection(grows_down ? lowest_stack_address(start) : start,
                    end_of(start, call.arguments[1]), allowed);
    return result;
}

long remap_memory(Thread& /*thread*/, const SystemCall& call) {
    const auto& [start, old_size, size, flags, wanted, unused] = call.arguments;
    const Locked locked(translator_lock);
    const long result = system_call(SYS_mremap, start, old_size, size, flags, wanted);
    if (is_error(result)) return result;
    Region moved{};
    if (const Region* region = find_region(start)) {
        moved = *region;
        moved.file_offset += moved.inode != 0 ? start - moved.start : 0;
    }
    if ((flags & MREMAP_DONTUNMAP) == 0) note_unmapping(start, end_of(start, old_size));
    moved.start = result;
    moved.end = end_of(result, size);
    note_mapping(moved);
    return result;
}

long move_break(Thread& /*thread*/, const SystemCall& call) {
    static constinit uint64_t end_of_heap = 0;
    const Locked locked(translator_lock);
    const long result = system_call(SYS_brk, call.arguments[0]);
    const uint64_t end = round_up(result, page_bytes);
    if (end < end_of_heap) note_unmapping(end, end_of_heap);
    end_of_heap = end;
    return result;
}

long advise_on_memory(Thread& thread, const SystemCall& call) {
    const long result = pass_to_kernel(thread, call);
    if (result == 0 && static_cast<int>(call.arguments[2]) == MADV_DONTNEED) {
        const Locked locked(translator_lock);
        note_lost_contents(call.arguments[0], end_of(call.arguments[0], call.arguments[1]));
    }
    return result;
}

long attach_shared_memory(Thread& thread, const SystemCall& call) {
    const long result = pass_to_kernel(thread, call);
    shmid_ds segment{};
    if (is_error(result) || system_call(SYS_shmctl, call.arguments[0], IPC_STAT, &segment) != 0) {
        return result;
    }
    const int protection = PROT_READ | ((call.arguments[2] & SHM_EXEC) != 0 ? PROT_EXEC : 0);
    const Locked locked(translator_lock);
    note_mapping(
        {static_cast<uint64_t>(result), end_of(result, segment.shm_segsz), protection, true});
    return result;
}

long detach_shared_memory(Thread& /*thread*/, const SystemCall& call) {
    const Locked locked(translator_lock);
    const long result = system_call(SYS_shmdt, call.arguments[0]);
    const Region* region = find_region(call.arguments[0]);
    if (result == 0 && region != nullptr) note_unmapping(region->start, region->end);
    return result;
}

// Locking all that the translator has only reserved would exhaust memory, or the limit on locking.
long lock_all_memory(Thread& thread, const SystemCall& call) {
    const uint64_t scope = call.arguments[0] & ~uint64_t{MCL_ONFAULT};
    return scope != 0 && scope <= (MCL_CURRENT | MCL_FUTURE) ? 0 : pass_to_kernel(thread, call);
}

}  // namespace sonde::translator
