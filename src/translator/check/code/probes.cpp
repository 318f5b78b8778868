#include "translator/check/code/probes.h"

#include <algorithm>

#include "translator/check/code/frames.h"
#include "translator/check/code/step.h"
#include "translator/check/shadow/hints.h"
#include "translator/check/shadow/register_shadow.h"

namespace sonde::translator {
namespace {

using enum Reg;
using Kind = Probe::Kind;

constexpr int64_t window_bytes = 32;
constexpr int64_t largest_field_offset = 1 << 20;  // Beyond it, the "base" is probably an index.

class Planner {
public:
    Planner(const Draft& draft, const std::array<uint64_t, 16>& registers, ProbePlan& plan)
        : draft_(draft),
          registers_(registers),
          plan_(plan),
          is_careful_(draft.variant == careful_variant) {}

    void plan() {
        plan_.count = 0;
        plan_.needs_step = 0;
        for (index_ = 0; index_ < draft_.count; ++index_) {
            const Instruction& instruction = draft_.instructions[index_];
            if (is_careful_) {
                first_usable_ = plan_.count;
                after_branch_ = index_;
            }
            if (always_needs_step(instruction) || daring_at(instruction.address) == Daring::none) {
                plan_.needs_step |= uint64_t{1} << index_;
                if (!is_careful_) return;  // Nothing after it runs.
            } else if (!instruction.is_unknown) {
                for (const Access& access : instruction.all_accesses()) {
                    plan_hints(access);
                    if (tracks_definedness()) plan_values(access);
                }
            }
            note_effects(instruction);
        }
    }

private:
    std::span<Probe> usable_probes() const {
        return {&plan_.probes[first_usable_], plan_.count - first_usable_};
    }

    // The first instruction before which the address has its present value.
    uint32_t settled_at(const Mem& address) const {
        const auto since = [&](Reg reg) { return reg == none ? 0U : after_write_[number_of(reg)]; };
        return std::max(since(address.base), since(address.index));
    }

    uint8_t choose_position(uint32_t earliest) const {
        earliest = std::max(earliest, after_branch_);
        for (uint32_t position = index_ + 1; position-- > earliest;) {
            if (draft_.live[position].before == 0) return position;
        }
        // The flags must be saved. Another test may be doing that already.
        for (const Probe& probe : usable_probes()) {
            if (probe.instruction >= earliest && probe.kind != Kind::define)
                return probe.instruction;
        }
        return index_;
    }

    void add(const Probe& probe) { plan_.probes[plan_.count++] = probe; }

    bool is_likely_aligned(const Access& access) const {
        const Mem& address = access.address;
        if (settled_at(address) == 0 && registers_[number_of(address.base)] % 8 != 0) return false;
        if (address.offset % std::min<int64_t>(access.size, 8) != 0) return false;
        return access.size >= 8 || address.offset >= 8 || address.base == rbp;
    }

    bool join_window(const Access& access) {
        const Mem& address = access.address;
        for (Probe& probe : usable_probes()) {
            const int64_t offset = address.offset - probe.address.offset;
            if (probe.kind != Kind::aligned_hints || probe.address.base != address.base ||
                probe.address.index != none || probe.instruction < settled_at(address)) {
                continue;
            }
            const int64_t lowered = std::max<int64_t>(-(offset & ~int64_t{7}), 0);
            if (lowered >= window_bytes || offset + lowered + access.size > window_bytes) continue;
            const uint64_t old_bytes = uint64_t{probe.bytes} << lowered;
            const uint64_t bytes = old_bytes | low_bits(access.size) << (offset + lowered);
            if (bytes == old_bytes) return true;
            if (bytes > UINT32_MAX || probe.instruction < after_branch_) continue;
            probe.address.offset -= lowered;
            probe.bytes = bytes;
            return true;
        }
        return false;
    }

    bool is_covered(Kind kind, const Access& access) const {
        const Mem& address = access.address;
        return std::ranges::any_of(usable_probes(), [&](const Probe& probe) {
            const Mem& other = probe.address;
            const bool is_same_kind =
                probe.kind == kind || (kind == Kind::defined && probe.kind == Kind::define);
            const int64_t moved =
                address.base == rsp ? stack_[index_] - stack_[probe.instruction] : 0;
            const int64_t offset = address.offset + moved - other.offset;
            return is_same_kind && other.base == address.base && other.index == address.index &&
                   other.scale == address.scale && other.segment == address.segment &&
                   other.has_short_address == address.has_short_address && offset >= 0 &&
                   offset + access.size <= probe.bytes &&
                   probe.instruction >=
                       std::max(settled_at(address), kind == Kind::hints ? 0 : after_growth_);
        });
    }

    // With rsp as it is before that instruction.
    Mem seen_from(uint8_t position, Mem address) const {
        if (address.base == rsp) address.offset += stack_[index_] - stack_[position];
        return address;
    }

    void plan_hints(const Access& access) {
        const Mem& address = access.address;
        const bool is_own = address.is_fixed() || (address.base == rsp && address.index == none);
        if (address.segment == Segment::fs || (is_own && !has_bans_outside_heap)) return;
        const bool is_simple = !is_own && address.base != none && address.index == none &&
                               !address.has_short_address &&
                               std::abs(address.offset) < largest_field_offset;
        if ((is_simple && join_window(access)) || is_covered(Kind::hints, access)) return;
        const uint8_t position =
            choose_position(std::max(settled_at(address), is_own ? after_stack_change_ : 0));
        const bool may_assume = !is_careful_ && daring_at(draft_.instructions[position].address) ==
                                                    Daring::assumes_alignment;
        const int64_t lead = address.offset & 7;
        const bool is_word_of_array =
            !is_simple && !is_own && access.size == 8 && address.scale == 8 && lead == 0;
        if (may_assume && (is_word_of_array || (is_simple && lead + access.size <= window_bytes &&
                                                is_likely_aligned(access)))) {
            Mem window = seen_from(position, address);
            window.offset -= lead;
            add({Kind::aligned_hints, position,
                 static_cast<uint32_t>(low_bits(access.size) << lead), window});
        } else {
            add({Kind::hints, position, access.size, seen_from(position, address)});
        }
    }

    void plan_values(const Access& access) {
        if (is_covered(Kind::defined, access)) return;
        if (!access.reads)
            return add({Kind::define, static_cast<uint8_t>(index_), access.size, access.address});
        // The C library's own words at the thread pointer, such as the stack protector's.
        const Mem& address = access.address;
        if (address.segment == Segment::fs && address.is_fixed() && address.offset >= 0) return;
        const uint8_t position =
            choose_position(std::max({settled_at(address), after_store_, after_growth_}));
        add({Kind::defined, position, access.size, seen_from(position, address)});
    }

    void note_effects(const Instruction& instruction) {
        const std::optional<int32_t> change = stack_change_of(instruction);
        const RegisterSet written = instruction.written_registers & ~(change ? set_of(rsp) : 0);
        for_each_register(written, [&](Reg reg) { after_write_[number_of(reg)] = index_ + 1; });
        stack_[index_ + 1] = stack_[index_] + change.value_or(0);
        if (change != 0) after_stack_change_ = index_ + 1;
        if (!change || (*change < 0 && instruction.access_count == 0)) after_growth_ = index_ + 1;
        if (instruction.flow != Flow::plain) after_branch_ = index_ + 1;
        for (const Access& access : instruction.all_accesses()) {
            if (access.writes && !access.reads) after_store_ = index_ + 1;
        }
    }

    const Draft& draft_;
    const std::array<uint64_t, 16>& registers_;
    ProbePlan& plan_;
    bool is_careful_;
    uint32_t index_ = 0;
    uint32_t first_usable_ = 0;
    // The instructions after the last of each kind.
    std::array<uint32_t, 16> after_write_{};
    uint32_t after_branch_ = 0;
    uint32_t after_store_ = 0;
    uint32_t after_growth_ = 0;
    uint32_t after_stack_change_ = 0;
    std::array<int64_t, most_block_instructions + 1> stack_{};  // How far rsp has moved.
};

}  // namespace

void plan_probes(const Draft& draft, const std::array<uint64_t, 16>& registers, ProbePlan& plan) {
    Planner(draft, registers, plan).plan();
}

}  // namespace sonde::translator
