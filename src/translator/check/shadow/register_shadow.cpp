#include "translator/check/shadow/register_shadow.h"

#include <algorithm>

#include "translator/check/shadow/bulk_bytes.h"
#include "translator/kernel/signal_handler.h"

namespace sonde::translator {
namespace {

constexpr uint64_t legacy_vectors = uint64_t{0xffff} << first_vector_bit;
constexpr uint64_t x87_offset = 32;  // In an FXSAVE area, where each register takes 16 bytes.
constexpr uint64_t x87_bytes = 10;

// A part of an XSAVE area that holds the same bytes of 16 vector registers.
struct VectorPart {
    unsigned feature;
    unsigned first_register;
    unsigned first_byte;
    unsigned bytes;
};

constexpr unsigned mask_feature = 5;
constexpr std::array<VectorPart, 4> vector_parts = {
    {{1, 0, 0, 16}, {2, 0, 16, 16}, {6, 0, 32, 32}, {7, 16, 0, 64}}};

bool has(const SavedArea& area, unsigned feature) { return (area.features >> feature & 1) != 0; }

uint64_t address_of_part(const SavedArea& area, unsigned feature) {
    constexpr uint64_t sse_offset = 160;
    return area.address +
           (feature == 1 ? sse_offset : offset_in_xsave(feature, area.layout, area.is_compact));
}

void store(uint64_t address, const void* undefined, size_t size, OriginTag origin) {
    if (count_zeros(static_cast<const uint8_t*>(undefined), size) == size) return;
    std::memcpy(values_at(address), undefined, size);
    set_tags(address, size, origin);
}

// Returns the origin of what is undefined, or `otherwise`.
OriginTag load(uint64_t address, void* undefined, size_t size, OriginTag otherwise = 0) {
    std::memcpy(undefined, values_at(address), size);
    const size_t zeros = count_zeros(values_at(address), size);
    return zeros < size ? tag_at(address + zeros) : otherwise;
}

uint64_t address_in_context(uint64_t context, size_t place) {
    return context + offsetof(SignalContext, machine) + 8 * place;
}

SavedArea area_of_signal(Thread& thread, uint64_t address) {
    const VectorExtent& extent = thread.signals.held.vectors;
    return {address, extent.features, extent.bytes, false, extent.features};
}

}  // namespace

void RegisterShadow::set_vector(unsigned number, const VectorBytes& undefined, OriginTag origin) {
    vectors[number] = undefined;
    note(first_vector_bit + number, count_zeros(undefined.data(), 64) < 64, origin);
}

void RegisterShadow::note_x87(OriginTag origin) {
    const bool has_mmx = std::ranges::any_of(mmx, [](uint64_t bits) { return bits != 0; });
    note(x87_bit, x87 != 0 || x87_status || has_mmx, origin != 0 ? origin : origins[x87_bit]);
}

void define_registers(Thread& thread, uint64_t registers) {
    RegisterShadow& shadow = shadow_of(thread);
    for (uint64_t left = shadow.dirty & registers; left != 0; left &= left - 1) {
        const unsigned bit = __builtin_ctzll(left);
        if (bit == flags_bit) {
            shadow.flags = shadow.decided = 0;
        } else if (bit < first_vector_bit) {
            shadow.general[bit] = 0;
        } else if (bit < first_mask_bit) {
            shadow.vectors[bit - first_vector_bit] = {};
        } else if (bit < x87_bit) {
            shadow.masks[bit - first_mask_bit] = 0;
        } else {
            shadow.x87 = 0;
            shadow.x87_status = false;
            shadow.mmx = {};
        }
    }
    shadow.dirty &= ~registers;
}

uint64_t registers_of(const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    if (instruction.flow >= Flow::system_call && instruction.flow != Flow::transaction) return 0;
    uint64_t registers = (instruction.registers & ~flags_register) | instruction.other_registers;
    const ZydisAccessedFlags& flags = *decoded.cpu_flags;
    if (((flags.tested | flags.modified | flags.set_0 | flags.set_1 | flags.undefined) &
         all_flags) != 0) {
        registers |= flags_register;
    }
    if (decoded.meta.isa_ext == ZYDIS_ISA_EXT_X87 || decoded.meta.isa_ext == ZYDIS_ISA_EXT_MMX) {
        registers |= x87_registers;
    }
    const bool clears = decoded.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ||
                        decoded.mnemonic == ZYDIS_MNEMONIC_VZEROALL;
    return clears ? registers | legacy_vectors : registers;
}

void save_shadows(Thread& thread, const SavedArea& area) {
    if (!tracks_definedness() || !has_values(area.address, area.bytes)) return;
    const RegisterShadow& shadow = shadow_of(thread);
    reset_values(area.address, area.bytes);
    if (shadow.dirty >> first_vector_bit == 0) return;
    for (unsigned i = 0; i < 8; ++i) {
        if (has(area, 0) && (shadow.x87 >> (read_x87_top() + i) % 8 & 1) != 0) {
            undefine(area.address + x87_offset + 16 * i, x87_bytes, shadow.origins[x87_bit]);
        }
        if (has(area, mask_feature)) {
            store(address_of_part(area, mask_feature) + 8 * i, &shadow.masks[i], 8,
                  shadow.origins[first_mask_bit + i]);
        }
    }
    for (const VectorPart& part : vector_parts) {
        const uint64_t start = address_of_part(area, part.feature);
        for (unsigned i = 0; i < 16 && has(area, part.feature); ++i) {
            const unsigned number = part.first_register + i;
            store(start + i * part.bytes, &shadow.vectors[number][part.first_byte], part.bytes,
                  shadow.origins[first_vector_bit + number]);
        }
    }
}

void restore_shadows(Thread& thread, const SavedArea& area) {
    if (!tracks_definedness() || !has_values(area.address, area.bytes)) return;
    RegisterShadow& shadow = shadow_of(thread);
    if (shadow.dirty >> first_vector_bit == 0 &&
        count_zeros(values_at(area.address), area.bytes) == area.bytes)
        return;
    if (has(area, 0)) {
        define_registers(thread, x87_registers);
        const unsigned top = *reinterpret_cast<const uint16_t*>(area.address + 2) >> 11 & 7;
        const uint8_t in_use = *reinterpret_cast<const uint8_t*>(area.address + 4);
        for (unsigned i = 0; i < 8; ++i) {
            const uint64_t start = area.address + x87_offset + 16 * i;
            if (count_zeros(values_at(start), x87_bytes) == x87_bytes) continue;
            shadow.x87 |= in_use & 1 << (top + i) % 8;
            shadow.note_x87(tag_at(start));
        }
    }
    for (unsigned i = 0; i < 8 && has(area, mask_feature); ++i) {
        uint64_t undefined = 0;
        const OriginTag origin = load(address_of_part(area, mask_feature) + 8 * i, &undefined, 8);
        shadow.set_mask(i, undefined, origin);
    }
    for (const VectorPart& part : vector_parts) {
        const uint64_t start = address_of_part(area, part.feature);
        for (unsigned i = 0; i < 16 && has(area, part.feature); ++i) {
            const unsigned number = part.first_register + i;
            VectorBytes undefined = shadow.vectors[number];
            const OriginTag origin = load(start + i * part.bytes, &undefined[part.first_byte],
                                          part.bytes, shadow.origins[first_vector_bit + number]);
            shadow.set_vector(number, undefined, origin);
        }
    }
}

void save_for_signal(Thread& thread, uint64_t context, uint64_t vectors) {
    const RegisterShadow& shadow = shadow_of(thread);
    if (shadow.dirty == 0 || !has_values(context, sizeof(SignalContext))) return;
    for (size_t number = 0; number < shadow.general.size(); ++number) {
        store(address_in_context(context, place_in_context[number]), &shadow.general[number], 8,
              shadow.origins[number]);
    }
    // The frame has no room for what a comparison has decided. To forget it would cause false
    // reports.
    if (shadow.decided == 0) {
        store(address_in_context(context, REG_EFL), &shadow.flags, sizeof shadow.flags,
              shadow.origins[flags_bit]);
    }
    save_shadows(thread, area_of_signal(thread, vectors));
    define_registers(thread, flags_register | set_of(Reg::rax) | set_of(Reg::rdi) |
                                 set_of(Reg::rsi) | set_of(Reg::rdx) |
                                 all_registers << first_vector_bit);
}

void restore_after_signal(Thread& thread, uint64_t context, uint64_t vectors) {
    if (!tracks_definedness() || !has_values(context, sizeof(SignalContext))) return;
    RegisterShadow& shadow = shadow_of(thread);
    define_registers(thread, all_registers);
    for (size_t number = 0; number < shadow.general.size(); ++number) {
        uint64_t undefined = 0;
        const OriginTag origin =
            load(address_in_context(context, place_in_context[number]), &undefined, 8);
        shadow.set_general(number, undefined, origin);
    }
    Flags flags = 0;
    const OriginTag origin = load(address_in_context(context, REG_EFL), &flags, sizeof flags);
    shadow.set_flags(flags & all_flags, origin);
    if (vectors != 0) restore_shadows(thread, area_of_signal(thread, vectors));
}

}  // namespace sonde::translator
