#include "translator/check/rules/execution.h"

#include "translator/check/errors.h"
#include "translator/check/shadow/bulk_bytes.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

using Kind = Operand::Kind;

template <class T>
uint64_t load_as(const uint8_t* bytes) {
    T word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

uint64_t load_word(const uint8_t* bytes, size_t size) {
    return size >= 8   ? load_as<uint64_t>(bytes)
           : size >= 4 ? load_as<uint32_t>(bytes)
           : size >= 2 ? load_as<uint16_t>(bytes)
                       : *bytes;
}

VectorBytes bytes_of_word(uint64_t word) {
    VectorBytes bytes{};
    std::memcpy(bytes.data(), &word, sizeof word);
    return bytes;
}

bool is_shadowed(const Reach& reach) {
    return !reach.is_invalid && has_values(reach.address, reach.size);
}
bool is_whole(const Reach& reach) {
    return reach.selected == low_bits(std::min<uint64_t>(reach.size, 64));
}

void repeat(VectorBytes& bytes, size_t size) {
    for (size_t i = size; i < bytes.size(); ++i) bytes[i] = bytes[i - size];
}

}  // namespace

Execution::Execution(Thread& running, const Step& described)
    : thread(running), step(described), shadow(shadow_of(running)) {
    for (size_t index = 0; index < step.access_count; ++index) {
        const Access& access = step.accesses[index];
        const Mem& address = access.address;
        if ((shadow.dirty & ~flags_register & (set_of(address.base) | set_of(address.index))) !=
                0 ||
            step.shape == Shape::repeated) {
            const uint64_t bits = address.has_short_address ? UINT32_MAX : UINT64_MAX;
            require_defined(address.base, bits, wire::Fault::undefined_value);
            require_defined(address.index, step.shape == Shape::table_lookup ? 0xff : bits,
                            wire::Fault::undefined_value);
            if (step.shape == Shape::repeated)
                require_defined(Reg::rcx, bits, wire::Fault::undefined_condition);
        }
        reaches_[index] = check_access(thread, step, access);
    }
}

bool Execution::loads_undefined() const {
    for (size_t index = 0; index < step.access_count; ++index) {
        const Reach& from = reaches_[index];
        if (step.accesses[index].reads && is_shadowed(from) &&
            (from.outside != 0 || count_zeros(values_at(from.address), from.size) < from.size)) {
            return true;
        }
    }
    return false;
}

void Execution::define_stores() {
    for (size_t index = 0; index < step.access_count; ++index) {
        const Reach& to = reaches_[index];
        if (!step.accesses[index].writes) continue;
        to.size > 64 ? reset_values(to.address, to.size) : store(to, VectorBytes().data(), to.size);
    }
}

void Execution::take_origin_from(const Reach& reach, const uint8_t* undefined, size_t size) {
    if (!checking.tracks_origins) return;
    const size_t zeros = count_zeros(undefined, size);
    if (zeros < size) take_origin(tag_at(reach.address + zeros));
}

void Execution::store(const Reach& reach, const uint8_t* undefined, size_t size) {
    if (!has_values(reach.address, size)) return;
    uint8_t* values = values_at(reach.address);
    if (!is_whole(reach)) {
        for (size_t i = 0; i < size; ++i) {
            if ((reach.selected >> i & 1) != 0) values[i] = undefined[i];
        }
    } else if (size == 8) {
        std::memcpy(values, undefined, 8);
    } else {
        std::memcpy(values, undefined, size);
    }
    for (size_t i = 0; checking.tracks_origins && i < size; ++i) {
        i += count_zeros(undefined + i, size - i);
        if (i == size) break;
        set_tags(reach.address + i, 1, origin);
        i += 3 - (reach.address + i) % 4;
    }
}

uint64_t Execution::undefined_word(const Operand& from) {
    uint64_t undefined = 0;
    if (from.kind == Kind::general || from.kind == Kind::high_byte) {
        undefined = shadow.general[from.number] >> (from.kind == Kind::high_byte ? 8 : 0) &
                    low_bits(8 * from.bytes);
        if (undefined != 0) take_origin(shadow.origins[from.number]);
    } else if (from.kind == Kind::memory && reaches_[from.number].outside == 0 &&
               !step.may_scan_past) {
        const Reach& source = reaches_[from.number];
        if (!is_shadowed(source)) return 0;
        undefined = load_word(values_at(source.address), from.bytes);
        take_origin_from(source, values_at(source.address), from.bytes);
    } else if (from.kind != Kind::immediate) {
        undefined = load_word(undefined_bytes(from).data(), from.bytes);
    }
    return undefined;
}

PartialWord Execution::read(const Operand& from) {
    uint64_t value = 0;
    if (from.kind == Kind::general || from.kind == Kind::high_byte) {
        value = thread.registers[from.number] >> (from.kind == Kind::high_byte ? 8 : 0);
    } else if (from.kind == Kind::memory) {
        copy_guarded(&value, reinterpret_cast<void*>(reaches_[from.number].address),
                     std::min<size_t>(from.bytes, 8));
    } else if (from.kind == Kind::immediate) {
        return {static_cast<uint64_t>(step.immediate) & low_bits(8 * operand(0).bytes)};
    } else {
        value = load_word(value_bytes(from).data(), 8);
    }
    return {value & low_bits(8 * from.bytes), undefined_word(from)};
}

void Execution::write(const Operand& to, uint64_t undefined) {
    undefined &= low_bits(8 * to.bytes);
    if (to.kind == Kind::general || to.kind == Kind::high_byte) {
        const unsigned shift = to.kind == Kind::high_byte ? 8 : 0;
        const uint64_t kept =
            to.bytes >= 4 ? 0 : shadow.general[to.number] & ~(low_bits(8 * to.bytes) << shift);
        shadow.set_general(to.number, kept | undefined << shift,
                           undefined != 0 ? origin : shadow.origins[to.number]);
    } else if (to.kind == Kind::memory) {
        store(reaches_[to.number], reinterpret_cast<const uint8_t*>(&undefined),
              std::min<size_t>(to.bytes, 8));
    } else {
        write_bytes(to, bytes_of_word(undefined), to.bytes);
    }
}

VectorBytes Execution::value_bytes(const Operand& from) {
    switch (from.kind) {
        case Kind::general:
        case Kind::high_byte:
            return bytes_of_word(thread.registers[from.number]);
        case Kind::vector:
            return read_vector(from.number);
        case Kind::mask:
            return bytes_of_word(read_mask(from.number));
        case Kind::mmx:
            return bytes_of_word(read_mmx(from.number));
        case Kind::memory:
            break;
        default:
            return {};
    }
    VectorBytes bytes{};
    const Reach& source = reaches_[from.number];
    const auto* memory = reinterpret_cast<const uint8_t*>(source.address);
    if (is_whole(source)) copy_guarded(bytes.data(), memory, from.bytes);
    for (uint64_t left = is_whole(source) ? 0 : source.selected; left != 0; left &= left - 1) {
        copy_guarded(&bytes[__builtin_ctzll(left)], memory + __builtin_ctzll(left), 1);
    }
    if (step.broadcasts) repeat(bytes, from.bytes);
    return bytes;
}

VectorBytes Execution::undefined_bytes(const Operand& from) {
    const auto of_register = [&](unsigned bit, const VectorBytes& bytes) {
        if (checking.tracks_origins && from.reads &&
            count_zeros(bytes.data(), from.bytes) < from.bytes) {
            take_origin(shadow.origins[bit]);
        }
        return bytes;
    };
    switch (from.kind) {
        case Kind::general:
        case Kind::high_byte:
            return of_register(from.number, bytes_of_word(shadow.general[from.number]));
        case Kind::vector:
            return of_register(first_vector_bit + from.number, shadow.vectors[from.number]);
        case Kind::mask:
            return of_register(first_mask_bit + from.number,
                               bytes_of_word(shadow.masks[from.number]));
        case Kind::mmx:
            return of_register(x87_bit, bytes_of_word(shadow.mmx[from.number]));
        case Kind::memory:
            break;
        default:
            return {};
    }
    VectorBytes bytes{};
    const Reach& source = reaches_[from.number];
    // Such a search tests the bytes past the end of its text on purpose.
    if (!is_shadowed(source) || (step.may_scan_past && from.reads)) return bytes;
    std::memcpy(bytes.data(), values_at(source.address), from.bytes);
    for (uint64_t left = source.outside; left != 0; left &= left - 1) {
        bytes[__builtin_ctzll(left)] = 0xff;
    }
    if (from.reads) take_origin_from(source, bytes.data(), from.bytes);
    if (step.broadcasts) repeat(bytes, from.bytes);
    return bytes;
}

bool Execution::has_undefined(const Operand& from, size_t bytes) {
    if (from.kind == Kind::high_byte) return undefined_word(from) != 0;
    return count_zeros(undefined_bytes(from).data(), bytes) < bytes;
}

void Execution::replace_bytes(const Operand& to, const VectorBytes& undefined) {
    const uint64_t word = load_word(undefined.data(), 8);
    const auto tag = [&](unsigned bit) { return origin != 0 ? origin : shadow.origins[bit]; };
    switch (to.kind) {
        case Kind::general:
        case Kind::high_byte:
            return shadow.set_general(to.number, word, tag(to.number));
        case Kind::vector:
            return shadow.set_vector(to.number, undefined, tag(first_vector_bit + to.number));
        case Kind::mask:
            return shadow.set_mask(to.number, word, tag(first_mask_bit + to.number));
        case Kind::mmx:
            shadow.mmx[to.number] = word;
            return shadow.note_x87(origin);
        case Kind::memory:
            return store(reaches_[to.number], undefined.data(), to.bytes);
        default:
            return;
    }
}

void Execution::write_bytes(const Operand& to, VectorBytes undefined, size_t bytes) {
    if (to.kind == Kind::general || to.kind == Kind::high_byte)
        return write(to, load_word(undefined.data(), 8));
    if (to.kind == Kind::vector && step.keeps_upper_lanes) {
        std::memcpy(undefined.data() + bytes, shadow.vectors[to.number].data() + bytes,
                    undefined.size() - bytes);
    } else if (to.kind != Kind::memory) {
        std::memset(undefined.data() + bytes, 0, undefined.size() - bytes);
    }
    replace_bytes(to, undefined);
}

PartialWord Execution::read_flag(Flags flag) {
    if ((shadow.flags & flag) != 0) take_origin(shadow.origins[flags_bit]);
    return {(thread.flags & flag) != 0, (shadow.flags & flag) != 0};
}

PartialWord Execution::read_selection() {
    if (step.mask == 0) return {UINT64_MAX};
    if (shadow.masks[step.mask] != 0) take_origin(shadow.origins[first_mask_bit + step.mask]);
    return {read_mask(step.mask), shadow.masks[step.mask]};
}

bool Execution::is_undefined(Question question) {
    if (shadow.flags == 0 || (shadow.decided >> static_cast<unsigned>(question) & 1) != 0)
        return false;
    switch (question) {
        case Question::overflow:
            return read_flag(overflow_flag).undefined != 0;
        case Question::below:
            return read_flag(carry_flag).undefined != 0;
        case Question::equal:
            return read_flag(zero_flag).undefined != 0;
        case Question::not_above:
            return (read_flag(carry_flag) | read_flag(zero_flag)).undefined != 0;
        case Question::sign:
            return read_flag(sign_flag).undefined != 0;
        case Question::parity:
            return read_flag(parity_flag).undefined != 0;
        case Question::less:
            return (read_flag(sign_flag) ^ read_flag(overflow_flag)).undefined != 0;
        case Question::not_greater:
            return ((read_flag(sign_flag) ^ read_flag(overflow_flag)) | read_flag(zero_flag))
                       .undefined != 0;
    }
    return true;
}

void Execution::write_flags(Flags undefined) {
    if (step.flags_written == 0) return;
    undefined &= step.flags_written & ~step.flags_fixed;
    shadow.set_flags((shadow.flags & ~step.flags_written) | undefined,
                     undefined != 0 ? origin : shadow.origins[flags_bit]);
}

Flags Execution::flags_of(PartialWord result, unsigned bytes) {
    result = {result.value & low_bits(8 * bytes), result.undefined & low_bits(8 * bytes)};
    return (result.may_or_may_not_be_zero() ? zero_flag : 0) |
           ((result.undefined & sign_bit(bytes)) != 0 ? sign_flag : 0) |
           ((result.undefined & 0xff) != 0 ? parity_flag : 0);
}

void Execution::report_condition() {
    report(thread, {.fault = wire::Fault::undefined_condition, .origin = origin_of(origin)});
}

void Execution::require_defined(Reg reg, uint64_t bits, wire::Fault fault) {
    if (reg == Reg::none || (shadow.general[number_of(reg)] & bits) == 0) return;
    report(thread, {.fault = fault, .size = sizeof bits, .origin = origin_of(thread, reg)});
    shadow.set_general(number_of(reg), 0, 0);
}

}  // namespace sonde::translator
