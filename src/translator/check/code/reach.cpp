#include "translator/check/code/reach.h"

#include <algorithm>
#include <bit>

#include "translator/check/errors.h"
#include "translator/check/heap/heap.h"
#include "translator/check/hooks.h"
#include "translator/check/rules/partial_word.h"
#include "translator/check/shadow/reservations.h"
#include "translator/check/shadow/shadow.h"
#include "translator/support/program_memory.h"
#include "translator/x86/decoder.h"

namespace sonde::translator {
namespace {

using enum Reg;
using wire::Fault;

constexpr uint64_t longest_scan = 256;  // The loader's routines read up to four vectors ahead.

int64_t sign_extend(uint64_t value, unsigned bytes) {
    return static_cast<int64_t>(extend_sign(value, bytes));
}

bool is_comparison(const Step& step) { return step.flags_written != 0; }

uint64_t evaluate(Thread& thread, const Mem& memory) {
    auto address = static_cast<uint64_t>(memory.offset);
    if (memory.base != none) address += thread[memory.base];
    if (memory.index != none) address += thread[memory.index] * memory.scale;
    if (memory.has_short_address) address &= UINT32_MAX;
    if (memory.segment == Segment::none) return address;
    return address +
           (memory.segment == Segment::fs ? checking_of(thread).thread_pointer : thread.program_gs);
}

// How often a repeated instruction will run.
uint64_t count_repeats(Thread& thread, const Step& step) {
    const Access& first = step.accesses[0];
    const uint64_t most = first.address.has_short_address ? thread[rcx] & UINT32_MAX : thread[rcx];
    if (!is_comparison(step)) return most;
    const uint64_t stride = goes_down(thread) ? -uint64_t{first.size} : first.size;
    for (uint64_t done = 0; done < most; ++done) {
        std::array<uint64_t, 2> values = {
            0, step.access_count == 1 ? thread[rax] & low_bits(8 * first.size) : 0};
        for (size_t i = 0; i < step.access_count; ++i) {
            const uint64_t address = evaluate(thread, step.accesses[i].address) + done * stride;
            if (!copy_guarded(&values[i], reinterpret_cast<void*>(address), first.size))
                return done + 1;
        }
        if ((values[0] == values[1]) != step.repeats_while_equal) return done + 1;
    }
    return most;
}

Reach reach_of(Thread& thread, const Step& step, const Access& access) {
    Reach reach{evaluate(thread, access.address), access.size, low_bits(access.size)};
    switch (step.shape) {
        case Shape::repeated:
            reach.size = std::min(count_repeats(thread, step), addresses_end) * access.size;
            if (goes_down(thread)) reach.address += access.size - reach.size;
            reach.selected = low_bits(std::min<uint64_t>(reach.size, 64));
            break;
        case Shape::masked:
        case Shape::sign_masked:
        case Shape::compressed:
            reach.selected = 0;
            for (uint64_t left = selected_elements(step); left != 0; left &= left - 1) {
                reach.selected |= low_bits(step.element_bytes)
                                  << (__builtin_ctzll(left) * step.element_bytes);
            }
            break;
        case Shape::masked_as_one:
            if (read_mask(step.mask) == 0) reach.selected = 0;
            break;
        case Shape::bit_string:
            reach.address += (sign_extend(thread.registers[step.selector], access.size) >>
                              std::countr_zero(8U * access.size)) *
                             access.size;
            break;
        case Shape::table_lookup:
            reach.address = evaluate(
                thread, {rbx, static_cast<uint8_t>(thread[rax]), none, 1, access.address.segment});
            break;
        case Shape::saved_state:
            reach.size = saved_area(thread, step).bytes;
            break;
        default:
            break;
    }
    return reach;
}

uint64_t unaddressable_bytes(Thread& thread, uint64_t address, uint64_t size) {
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < size; ++i) {
        if (first_unaddressable(thread, address + i, 1) == address + i) bytes |= uint64_t{1} << i;
    }
    return bytes;
}

bool is_excused(Thread& thread, const Step& step, const Access& access, const Reach& reach) {
    if (access.writes || step.shape != Shape::plain || reach.size > 64) return false;
    if (checking.allows_partial_loads && reach.size >= 4 && std::has_single_bit(reach.size) &&
        reach.address % reach.size == 0 && reach.outside != reach.selected) {
        return true;
    }
    for (uint64_t start = reach.address - longest_scan;
         step.may_scan_past && start <= reach.address + 64; start += 64) {
        if (unaddressable_bytes(thread, start, 64) != UINT64_MAX) return true;
    }
    return false;
}

void report_access(Thread& thread, const Access& access, uint64_t address, uint64_t size) {
    if (is_reserved(address)) refuse_access(thread, address);
    // Where nothing is mapped, the instruction faults, and that is reported.
    if (first_unmapped(address, 1) == address) return;
    if (access.reads) report(thread, {Fault::invalid_read, address, size});
    if (access.writes) report(thread, {Fault::invalid_write, address, size});
}

// Calls `visit` with the address and size of each part that an error would name, until it says
// true.
template <class Visit>
void for_each_part(Thread& thread, const Step& step, const Reach& reach, Visit visit) {
    if (step.shape == Shape::gathered) {
        const VectorBytes indexes = read_vector(step.index);
        for (uint64_t left = selected_elements(step); left != 0; left &= left - 1) {
            if (visit(address_of_element(thread, step, indexes, __builtin_ctzll(left)),
                      step.element_bytes))
                return;
        }
    } else if (step.shape == Shape::masked || step.shape == Shape::sign_masked ||
               step.shape == Shape::compressed) {
        for (uint64_t offset = 0; offset < reach.size; offset += step.element_bytes) {
            if ((reach.selected >> offset & 1) != 0 &&
                visit(reach.address + offset, step.element_bytes))
                return;
        }
    } else if (reach.selected != 0) {
        visit(reach.address, reach.size);
    }
}

bool is_canonical(uint64_t address) {
    return sign_extend(address, 6) == static_cast<int64_t>(address);
}

std::optional<Step> step_at(uint64_t address) {
    const Locked locked(translator_lock);
    const Region* region = find_region(address);
    const DecoderScope scope;
    Instruction instruction;
    if (region == nullptr || !region->is_executable() || !decode(address, UINT64_MAX, instruction))
        return std::nullopt;
    if (instruction.flow == Flow::invalid) return Step{};
    decode_operands(instruction);
    return describe_step(instruction);
}

bool is_hook(uint64_t address) {
    const Locked locked(translator_lock);
    return find_hook(address) != nullptr;
}

}  // namespace

uint64_t selected_elements(const Step& step) {
    if (step.mask != 0) {
        const uint64_t selected = read_mask(step.mask) & low_bits(step.element_count);
        return step.shape == Shape::compressed ? low_bits(std::popcount(selected)) : selected;
    }
    const VectorBytes signs = read_vector(step.selector);
    uint64_t selected = 0;
    for (unsigned i = 0; i < step.element_count; ++i) {
        selected |= uint64_t{signs[(i + 1) * step.element_bytes - 1]} >> 7 << i;
    }
    return selected;
}

uint64_t address_of_element(Thread& thread, const Step& step, const VectorBytes& indexes,
                            unsigned element) {
    uint64_t index = 0;
    std::memcpy(&index, &indexes[element * step.index_bytes], step.index_bytes);
    Mem memory = step.accesses[0].address;
    memory.offset += sign_extend(index, step.index_bytes) * memory.scale;
    return evaluate(thread, memory);
}

bool goes_down(const Thread& thread) { return (thread.flags & direction_flag) != 0; }

SavedArea saved_area(Thread& thread, const Step& step) {
    constexpr uint32_t used_legacy_bytes = 416;
    constexpr uint64_t layout_offset = 520;
    const Access& access = step.accesses[0];
    SavedArea area{evaluate(thread, access.address), 3, used_legacy_bytes};
    if (access.size == 512) return area;
    area.layout = area.features =
        (thread[rdx] << 32 | (thread[rax] & UINT32_MAX)) & processor.saved_features;
    area.is_compact =
        step.mnemonic == ZYDIS_MNEMONIC_XSAVEC || step.mnemonic == ZYDIS_MNEMONIC_XSAVEC64;
    if (uint64_t layout = 0;
        !access.writes && read_program(area.address + layout_offset, layout) && layout >> 63 != 0) {
        area.is_compact = true;
        area.layout = layout;
        area.features &= layout;
    }
    area.bytes = offset_in_xsave(64, area.layout, area.is_compact);
    return area;
}

Reach check_access(Thread& thread, const Step& step, const Access& access) {
    Reach reach = reach_of(thread, step, access);
    const bool is_gathered = step.shape == Shape::gathered;
    const uint64_t bad = is_gathered ? 0 : first_unaddressable(thread, reach.address, reach.size);
    if (!is_gathered && bad == reach.address + reach.size) return reach;
    if (step.shape == Shape::repeated) {
        reach.is_invalid = true;
        uint64_t first = bad - (bad - reach.address) % access.size;
        // Going down, it meets the highest first.
        for (uint64_t at = reach.address + reach.size;
             goes_down(thread) && (at -= access.size) > first;) {
            if (first_unaddressable(thread, at, access.size) != at + access.size) first = at;
        }
        report_access(thread, access, first, access.size);
        return reach;
    }
    if (!is_gathered && reach.size <= 64)
        reach.outside = unaddressable_bytes(thread, reach.address, reach.size);
    if (is_excused(thread, step, access, reach)) return reach;
    for_each_part(thread, step, reach, [&](uint64_t address, uint64_t size) {
        if (first_unaddressable(thread, address, size) == address + size) return false;
        report_access(thread, access, address, size);
        return reach.is_invalid = true;
    });
    return reach;
}

void report_fault(Thread& thread) {
    constexpr uint64_t by_write = 2;
    constexpr uint64_t stack_reach = 64 << 10;
    siginfo_t& info = thread.signals.held.info;
    const uint64_t address = address_of(info.si_addr);
    if (info.si_signo != SIGSEGV) return;
    if (info.si_code == SEGV_ACCERR &&
        (is_reserved(address) || (is_in_heap(address) && !is_in_live_block(address)))) {
        info.si_code = SEGV_MAPERR;
    }
    const std::optional<Step> step = step_at(thread.pc);
    if (!step) return report(thread, {Fault::invalid_jump, thread.pc});
    const bool has_address = info.si_code == SEGV_MAPERR;
    if ((!has_address && info.si_code != SI_KERNEL) ||
        (has_address && address - thread[rsp] + stack_reach < 2 * stack_reach))
        return;
    const bool writes = (thread.signals.held.error & by_write) != 0;
    if (is_hook(thread.pc)) {
        const uint64_t guess = is_canonical(thread[rdi]) ? thread[rsi] : thread[rdi];
        return report(thread, {writes ? Fault::invalid_write : Fault::invalid_read,
                               has_address ? address : guess, 1});
    }
    bool is_found = false;
    for (const Access& access : step->all_accesses()) {
        Reach reach = reach_of(thread, *step, access);
        if (step->shape == Shape::repeated)
            reach = {evaluate(thread, access.address), access.size, 1};
        for_each_part(thread, *step, reach, [&](uint64_t start, uint64_t size) {
            if (is_found || (has_address ? address - start >= size
                                         : is_canonical(start) && is_canonical(start + size - 1)))
                return is_found;
            report(thread,
                   {access.reads ? Fault::invalid_read : Fault::invalid_write, start, size});
            return is_found = true;
        });
    }
}

}  // namespace sonde::translator
