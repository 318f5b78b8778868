#include "translator/check/code/probe_code.h"

#include <bit>

#include "translator/check/code/frames.h"
#include "translator/check/shadow/register_shadow.h"

namespace sonde::translator {
namespace {

using enum Reg;

constexpr auto hints_offset = static_cast<int64_t>(hints_start);
constexpr Mem thread_pointer = local(tool_offset + offsetof(ThreadChecking, thread_pointer));

void load_address(Assembler& code, Reg to, const Mem& address) {
    if (address.is_fixed()) return code.mov(to, static_cast<uint64_t>(address.offset));
    const bool is_register =
        address.index == none && address.offset == 0 && !address.has_short_address;
    is_register ? code.mov(to, address.base) : code.lea(to, address);
}

// A base that is not a multiple of 8 makes the address impossible, and the test faults.
void write_aligned_test(Checkpoint& point, const Probe& probe) {
    Assembler& code = point.code();
    const Reg spare = point.spare();
    const bool is_simple = probe.address.index == none && !probe.address.has_short_address;
    const int64_t offset = is_simple ? probe.address.offset / 8 : 0;
    // The displacement of the hints is nearly the largest there is.
    const bool fits = is_simple && fits_32_bits(hints_offset + offset + 4);
    if (!fits) code.lea(spare, probe.address);
    if (processor.has_bmi2) {
        code.rorx(spare, fits ? probe.address.base : spare, 3);
    } else {
        if (fits) code.mov(spare, probe.address.base);
        code.ror(spare, 3);
    }
    const Mem hints = at(spare, hints_offset + (fits ? offset : 0));
    const unsigned hint_bytes = (std::bit_width(probe.bytes) + 7) / 8;
    if (probe.bytes == low_bits(8 * std::bit_ceil(hint_bytes))) {
        code.cmp(hints, 0, width_for(hint_bytes));
    } else {
        // An immediate of 16 bits would stall the decoder.
        code.test(hints, static_cast<int32_t>(probe.bytes),
                  hint_bytes == 1 ? Width::byte : Width::half);
    }
    point.fail_if(code, Condition::not_equal);
}

// It tests all the hints that the access could have, wherever it starts within 8 bytes. Near the
// end of a block that is too many, so cold code then picks out the right ones.
void write_hint_test(Checkpoint& point, const Probe& probe) {
    Assembler& code = point.code();
    const Reg spare = point.spare();
    const Mem hints = at(spare, hints_offset);
    const uint64_t hint_bytes = (probe.bytes + 14) / 8;
    load_address(code, spare, probe.address);
    code.shr(spare, 3);
    if (hint_bytes > 8) {
        code.cmp(offset_by(hints, 8), 0, Width::byte);
        point.fail_if(code, Condition::not_equal);
    }
    code.cmp(hints, 0, width_for(hint_bytes));
    if (!processor.has_bmi2 || probe.bytes > 32) return point.fail_if(code, Condition::not_equal);

    Assembler& cold = cache.cold;
    code.jump_if(Condition::not_equal, cold.here());
    const Reg kept = point.kept();
    if (tracks_definedness()) cold.mov(slot::scratch, kept);
    cold.mov(spare, hints);
    load_address(cold, kept, probe.address);
    cold.bit_and(kept, 7, Width::half);
    cold.shrx(spare, kept);
    if (tracks_definedness()) cold.mov(kept, slot::scratch);
    cold.test(spare, static_cast<int32_t>(low_bits(probe.bytes)));
    cold.jump_if(Condition::equal, code.here());
    point.fail_if(cold, Condition::not_equal);
}

// Visits pieces of 8, 4, 2 and 1 bytes.
template <class Visit>
void for_each_piece(const Mem& memory, uint32_t bytes, Visit visit) {
    for (uint32_t done = 0, size = 0; done < bytes; done += size) {
        size = std::bit_floor(std::min(bytes - done, 8U));
        visit(offset_by(memory, done), width_for(size));
    }
}

void write_value_test(Checkpoint& point, const Mem& values, uint32_t bytes) {
    Assembler& code = point.code();
    if (bytes >= 16 && bytes % 8 == 0) {
        code.mov(point.spare(), values);
        for_each_piece(offset_by(values, 8), bytes - 8,
                       [&](const Mem& piece, Width) { code.bit_or(point.spare(), piece); });
        return point.fail_if(code, Condition::not_equal);
    }
    for_each_piece(values, bytes, [&](const Mem& piece, Width width) {
        code.cmp(piece, 0, width);
        point.fail_if(code, Condition::not_equal);
    });
}

void write_definition(Checkpoint& point, const Mem& values, uint32_t bytes) {
    Assembler& code = point.code();
    const bool uses_register = bytes == 2 || bytes > 8;
    if (uses_register) code.mov(point.spare(), 0);
    for_each_piece(values, bytes, [&](const Mem& piece, Width width) {
        uses_register ? code.mov(piece, point.spare(), width) : code.mov(piece, 0, width);
    });
}

}  // namespace

Mem ShadowPointer::locate(Checkpoint& point, const Mem& address) {
    const Reg kept = point.kept();
    const bool is_simple = address.index == none && !address.has_short_address &&
                           point.daring() == Daring::assumes_alignment;
    const int64_t distance = address.offset - offset_;
    if (is_known_ && is_simple && base_ == address.base && segment_ == address.segment &&
        std::abs(distance) < 1 << 30) {
        return at(kept, distance);
    }
    *this = {};
    is_known_ = is_simple;
    base_ = address.base;
    segment_ = address.segment;
    offset_ = address.offset;
    Assembler& code = point.code();
    if (address.is_fixed() && address.segment == Segment::none) {
        code.mov(kept, value_address(address.offset));
        return at(kept);
    }
    const bool spares_flags = point.spares_flags();
    load_address(code, kept, address);
    if (address.segment == Segment::fs) {
        code.mov(point.spare(), thread_pointer);
        code.lea(kept, {kept, 0, point.spare()});
    }
    if (!spares_flags) {
        code.flip_bit(kept, value_bit);
        return at(kept);
    }
    // At the top of the word, an addition flips the bit and carries nothing.
    code.rorx(kept, kept, value_bit + 1);
    code.mov(point.spare(), uint64_t{1} << 63);
    code.lea(kept, {kept, 0, point.spare()});
    code.rorx(kept, kept, 63 - value_bit);
    return at(kept);
}

void ShadowPointer::note_effects(const Instruction& instruction) {
    if (!is_known_ || base_ == none || (instruction.written_registers & set_of(base_)) == 0) return;
    const std::optional<int32_t> change =
        base_ == rsp ? stack_change_of(instruction) : std::nullopt;
    is_known_ = change.has_value();
    offset_ -= change.value_or(0);
}

void write_probe(Checkpoint& point, ShadowPointer& pointer, const Probe& probe) {
    if (probe.kind != Probe::Kind::define) point.free_flags();
    switch (probe.kind) {
        case Probe::Kind::aligned_hints:
            return write_aligned_test(point, probe);
        case Probe::Kind::hints:
            return write_hint_test(point, probe);
        case Probe::Kind::defined:
            return write_value_test(point, pointer.locate(point, probe.address), probe.bytes);
        case Probe::Kind::define:
            return write_definition(point, pointer.locate(point, probe.address), probe.bytes);
    }
}

void write_register_test(Checkpoint& point, uint64_t registers) {
    const Mem dirty = local(register_shadow_offset + offsetof(RegisterShadow, dirty));
    for (const int64_t half : {0, 1}) {
        const auto bits = static_cast<int32_t>(registers >> (32 * half));
        if (bits == 0) continue;
        point.free_flags();
        point.code().test(offset_by(dirty, 4 * half), bits, Width::half);
        point.fail_if(point.code(), Condition::not_equal);
    }
}

}  // namespace sonde::translator
