#include "translator/check/heap/allocator_calls.h"

#include <cerrno>

#include "translator/check/errors.h"
#include "translator/check/heap/heap.h"
#include "translator/check/heap/heap_events.h"
#include "translator/check/hooks.h"
#include "translator/check/shadow/bulk_bytes.h"
#include "translator/check/shadow/program_stacks.h"
#include "translator/check/shadow/reservations.h"
#include "translator/check/shadow/shadow.h"
#include "translator/check/stacks.h"

namespace sonde::translator {
namespace {

using enum Reg;
using wire::Family;
using wire::Fault;
using wire::Hooked;

constexpr uint64_t unstated = UINT64_MAX;

// What a call says of the block that it frees.
struct Claim {
    Family family = Family::malloc;
    uint64_t size = unstated;
    uint64_t alignment = 0;
};

uint64_t argument(Thread& thread, Reg reg) {
    if (tracks_definedness() && !is_defined(thread, reg)) {
        report(thread, {.fault = Fault::undefined_condition, .origin = origin_of(thread, reg)});
    }
    return thread[reg];
}

uint64_t size_argument(Thread& thread, Reg reg, const char* names) {
    const uint64_t size = argument(thread, reg);
    if (static_cast<int64_t>(size) < 0) {
        report(thread, {.fault = Fault::negative_size, .size = size, .text = names});
    }
    return size;
}

uint64_t alignment_argument(Thread& thread, Reg reg, const char* function, uint64_t unit = 1) {
    const uint64_t alignment = argument(thread, reg);
    if (!std::has_single_bit(alignment) || alignment % unit != 0) {
        report(thread, {.fault = Fault::invalid_alignment, .size = alignment, .text = function});
    }
    return alignment;
}

uint64_t product(uint64_t count, uint64_t size) {
    uint64_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? UINT64_MAX : bytes;
}

uint64_t fail_with_errno(int error) {
    if (const uint64_t locate = address_of_hook(Hooked::errno_location)) {
        int* place = reinterpret_cast<int* (*)()>(locate)();
        *place = error;
        reset_values(address_of(place), sizeof error);
    }
    return 0;
}

uint64_t try_to_allocate(Thread& thread, const BlockOrder& order) {
    const wire::StackNumber stack = current_stack(thread);
    const uint64_t start = allocate_block(thread, order, stack);
    if (start != 0)
        note_heap_event(thread, {.allocated = start, .size = order.size, .stack = stack});
    return start;
}

uint64_t allocate(Thread& thread, const BlockOrder& given) {
    BlockOrder order{given.size, given.alignment, given.family, given.is_zeroed};
    if (order.alignment > INT64_MAX) return fail_with_errno(EINVAL);
    if (order.alignment != 0) order.alignment = std::bit_ceil(order.alignment);
    bool& is_for_new = checking_of(thread).takes_any_family;
    if (is_for_new) order.family = Family::any;
    const uint64_t start = try_to_allocate(thread, order);
    if (start == 0) return fail_with_errno(ENOMEM);
    is_for_new = false;
    return start;
}

// Only the original knows of new handlers and exceptions.
uint64_t allocate_for_new(Thread& thread, Family family, bool is_aligned) {
    const bool is_array = family == Family::array_new;
    const uint64_t size =
        size_argument(thread, rdi, is_array ? "__builtin_vec_new size" : "__builtin_new size");
    const uint64_t alignment =
        is_aligned ? alignment_argument(thread, rsi, is_array ? "operator new[]" : "operator new")
                   : 0;
    ThreadChecking& state = checking_of(thread);
    if (std::popcount(alignment) <= 1) {
        const uint64_t start = try_to_allocate(
            thread, {size, alignment, state.takes_any_family ? Family::any : family});
        if (start != 0) {
            state.takes_any_family = false;
            return start;
        }
    }
    state.takes_any_family = true;
    run_original(thread);
}

void check_claim(Thread& thread, const HeapBlock& block, const Claim& claim) {
    const BlockRecord& record = *block.record;
    if (record.family == Family::any || claim.family == Family::any) return;
    const uint64_t alignment = (uint64_t{1} << record.alignment_bits) >> 1;
    if (record.family != claim.family) {
        report(thread, {Fault::mismatched_free, block.start});
    } else if (claim.size != unstated && claim.size != block.size) {
        report(thread, {Fault::mismatched_size, block.start, claim.size});
    } else if (claim.family != Family::malloc && claim.alignment != alignment) {
        report(thread, {Fault::mismatched_alignment, block.start, claim.alignment, alignment});
    }
}

// A block that is not live if the address is not one's start, which has then been reported.
HeapBlock claim_block(Thread& thread, uint64_t address, const Claim& claim) {
    const HeapBlock block = find_heap_block(address);
    if (!block.is_live() || block.start != address) {
        ++checking_of(thread).totals.frees;  // As in Memcheck, whose summary shows the excess.
        report(thread, {Fault::invalid_free, address});
        return {};
    }
    check_claim(thread, block, claim);
    return block;
}

uint64_t release(Thread& thread, const Claim& claim) {
    const uint64_t address = argument(thread, rdi);
    if (address == 0) return 0;
    const HeapBlock block = claim_block(thread, address, claim);
    if (block.record == nullptr) return 0;
    const wire::HeapEventMessage event{.freed = address,
                                       .freed_size = block.size,
                                       .freed_stack = block.record->allocated_by,
                                       .stack = current_stack(thread)};
    note_heap_event(thread, event);
    if (!free_block(thread, block, event.stack)) report(thread, {Fault::invalid_free, address});
    return 0;
}

// The block always moves, so that a stale pointer to it is caught.
uint64_t reallocate(Thread& thread, const BlockOrder& order) {
    const uint64_t address = argument(thread, rdi);
    if (address == 0) return allocate(thread, order);
    if (order.size == 0) return release(thread, {});
    const HeapBlock old = claim_block(thread, address, {});
    if (old.record == nullptr) return 0;
    const wire::StackNumber stack = current_stack(thread);
    const uint64_t start = allocate_block(thread, order, stack);
    if (start == 0) return fail_with_errno(ENOMEM);
    const uint64_t kept = std::min(old.size, order.size);
    if (Run* run = old.run != nullptr && !order.is_zeroed ? find_large_block(start).run : nullptr) {
        copy_run(*old.run, *run, kept);
    } else {
        copy_bytes(reinterpret_cast<void*>(start), reinterpret_cast<void*>(address), kept);
        copy_values(start, address, kept);
    }
    note_heap_event(thread,
                    {0, address, old.size, start, order.size, old.record->allocated_by, stack});
    if (!free_block(thread, old, stack)) report(thread, {Fault::invalid_free, address});
    return start;
}

uint64_t allocate_into_pointer(Thread& thread) {
    const uint64_t place = argument(thread, rdi);
    const uint64_t alignment = alignment_argument(thread, rsi, "posix_memalign", sizeof(void*));
    const uint64_t size = size_argument(thread, rdx, "posix_memalign size");
    if (!std::has_single_bit(alignment) || alignment % sizeof(void*) != 0) return EINVAL;
    const uint64_t start = try_to_allocate(thread, {size, alignment});
    if (start == 0) return ENOMEM;
    check_write(thread, place, sizeof start, sizeof start);
    std::memcpy(reinterpret_cast<void*>(place), &start, sizeof start);
    reset_values(place, sizeof start);
    return 0;
}

uint64_t usable_size(uint64_t address) {
    const HeapBlock block = find_heap_block(address);
    return block.is_live() && block.start == address ? block.size : 0;
}

// mimalloc's blocks lie in aligned segments of at least this size.
bool is_foreign(uint64_t address) {
    constexpr uint64_t segment_bytes = 4 << 20;
    if (address == 0 || is_in_heap(address) || owner_of_stack(address) != 0) return false;
    // The last word of a segment need not be readable, so the kernel is asked.
    return wire::system_call(SYS_msync, round_down(address, segment_bytes), segment_bytes,
                             MS_ASYNC) == 0 &&
           !is_reserved(address);
}

// jemalloc's flags.
BlockOrder order_with_flags(uint64_t size, uint64_t flags) {
    constexpr uint64_t alignment_bits = 0x3f;
    constexpr uint64_t zeroes = 0x40;
    return {size, uint64_t{1} << (flags & alignment_bits), Family::malloc, (flags & zeroes) != 0};
}

}  // namespace

uint64_t serve_allocator_call(Thread& thread, const wire::Hook& hook) {
    const Hooked function = hook.function;
    const Family plain = hook.is_any_family ? Family::any : Family::malloc;
    const Family scalar = hook.is_any_family ? Family::any : Family::scalar_new;
    const Family array = hook.is_any_family ? Family::any : Family::array_new;
    if (hook.passes_on_foreign && is_foreign(thread[rdi])) run_original(thread);
    const auto size = [&](Reg reg, const char* names) { return size_argument(thread, reg, names); };
    switch (function) {
        case Hooked::malloc:
            return allocate(thread, {size(rdi, "malloc size"), 0, plain});
        case Hooked::calloc:
            return allocate(thread,
                            {.size = product(size(rdi, "calloc nmemb"), size(rsi, "calloc size")),
                             .is_zeroed = true});
        case Hooked::realloc:
            return reallocate(thread, {size(rsi, "realloc size")});
        case Hooked::reallocarray:
            return reallocate(
                thread, {product(size(rsi, "reallocarray nmemb"), size(rdx, "reallocarray size"))});
        case Hooked::free:
        case Hooked::free_sized:  // jemalloc and tcmalloc take any size of the block's class.
            return release(thread, {plain});
        case Hooked::memalign:
            return allocate(
                thread, {size(rsi, "memalign size"), alignment_argument(thread, rdi, "memalign")});
        case Hooked::aligned_alloc:
            return allocate(thread, {size(rsi, "aligned_alloc size"),
                                     alignment_argument(thread, rdi, "aligned_alloc")});
        case Hooked::posix_memalign:
            return allocate_into_pointer(thread);
        case Hooked::valloc:
            return allocate(thread, {size(rdi, "valloc size"), page_bytes});
        case Hooked::pvalloc: {
            const uint64_t bytes = size(rdi, "pvalloc size");
            return allocate(thread, {std::max(bytes, round_up(bytes, page_bytes)), page_bytes});
        }
        case Hooked::malloc_usable_size:
        case Hooked::xallocx:  // No block is resized in place.
            return usable_size(argument(thread, rdi));
        case Hooked::scalar_new:
            return allocate_for_new(thread, scalar, false);
        case Hooked::array_new:
            return allocate_for_new(thread, array, false);
        case Hooked::aligned_scalar_new:
            return allocate_for_new(thread, scalar, true);
        case Hooked::aligned_array_new:
            return allocate_for_new(thread, array, true);
        case Hooked::scalar_delete:
            return release(thread, {scalar});
        case Hooked::array_delete:
            return release(thread, {array});
        case Hooked::sized_scalar_delete:
            return release(thread, {scalar, thread[rsi]});
        case Hooked::sized_array_delete:
            return release(thread, {array, thread[rsi]});
        case Hooked::aligned_scalar_delete:
            return release(thread, {scalar, unstated, thread[rsi]});
        case Hooked::aligned_array_delete:
            return release(thread, {array, unstated, thread[rsi]});
        case Hooked::sized_aligned_scalar_delete:
            return release(thread, {scalar, thread[rsi], thread[rdx]});
        case Hooked::sized_aligned_array_delete:
            return release(thread, {array, thread[rsi], thread[rdx]});
        case Hooked::mallocx:
            return allocate(thread, order_with_flags(size(rdi, "mallocx size"), thread[rsi]));
        case Hooked::rallocx:
            return reallocate(thread, order_with_flags(size(rsi, "rallocx size"), thread[rdx]));
        case Hooked::nallocx:
            return thread[rdi];
        case Hooked::zalloc:
            return allocate(thread, {.size = size(rdi, "zalloc size"), .is_zeroed = true});
        case Hooked::malloc_aligned:
        case Hooked::zalloc_aligned:
            return allocate(thread, {size(rdi, "malloc_aligned size"),
                                     alignment_argument(thread, rsi, "malloc_aligned"),
                                     Family::malloc, function == Hooked::zalloc_aligned});
        case Hooked::realloc_aligned:
            return reallocate(thread,
                              {size(rsi, "realloc_aligned size"),
                               std::bit_floor(alignment_argument(thread, rdx, "realloc_aligned"))});
        default:
            return 0;
    }
}

}  // namespace sonde::translator
