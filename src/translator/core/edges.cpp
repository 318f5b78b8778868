#include "translator/core/edges.h"

#include <algorithm>

#include "translator/core/draft.h"
#include "translator/core/routines.h"
#include "translator/core/thread.h"
#include "translator/core/tool.h"
#include "translator/x86/decoder.h"

namespace sonde::translator {
namespace {

using enum Reg;

constexpr uint32_t longest_first_chain = 3;
constexpr uint8_t first_table_bits = 5;
constexpr uint8_t most_table_bits = 17;
constexpr size_t most_target_bytes = 2048;
constexpr auto hash_factor = static_cast<int32_t>(golden_ratio >> 32);

uint64_t program_entry;

Edge::Kind kind_of_jump(const Transfer& transfer, uint64_t target, const Function& callee) {
    using enum Edge::Kind;
    if (callee.entry == transfer.from.entry) return within;
    if (target == program_entry && transfer.is_indirect) return leap;
    if (target == callee.entry || (callee.entry == 0 && callee.is_generated)) return tail_call;
    if (transfer.is_indirect) return leap;
    return callee.entry == 0 ? tail_call : side_entry;
}

void write_link(LinkKind kind, uint64_t target, Variant variant) {
    cache.hot.align_jump();
    add_link(cache.hot.jmp(), kind, target, variant);
}

// The callee's return pops its address into r11 and its stack pointer into r10, and comes back to
// here. This knows whether the flags matter, so it is what compares them with the frame.
void write_call_in_line(const Edge& edge) {
    Assembler& code = cache.hot;
    constexpr auto frame_bytes = static_cast<int64_t>(sizeof(Frame));
    const auto field = [](size_t offset, int64_t from) {
        return at(rsp, static_cast<int64_t>(offset) - from);
    };
    const uint64_t return_address = edge.transfer.return_address;
    code.mov(r10, rsp);
    code.mov(rsp, slot::top);
    return_address <= UINT32_MAX ? code.mov(r11, return_address) : code.mov(r11, at(r10));
    code.mov(field(offsetof(Frame, return_address), frame_bytes), r11);
    code.lea(r11, at(r10, 8));
    code.mov(field(offsetof(Frame, stack), frame_bytes), r11);
    code.lea(r11, at(rsp, -frame_bytes));
    code.mov(slot::top, r11);
    code.push(r11);
    code.align_jump();
    add_link(code.call(), LinkKind::from_frames, edge.target, 0);

    constexpr auto popped = static_cast<int64_t>(offsetof(Frame, tag));
    const bool keeps_flags = live_flags_at(return_address, 0) != 0;
    Code odd = routines.odd_return;
    if (keeps_flags) {
        code.mov(slot::of(rax), rax);
        code.flags_to_ax();
        odd = routines.odd_return_with_flags;
    }
    code.cmp(r11, field(offsetof(Frame, return_address), popped));
    code.jump_if(Condition::not_equal, odd);
    code.cmp(r10, field(offsetof(Frame, stack), popped));
    code.jump_if(Condition::not_equal, odd);
    if (keeps_flags) {
        code.flags_from_ax();
        code.mov(rax, slot::of(rax));
    }
    code.pop(r11);
    code.mov(slot::top, rsp);
    write_link(LinkKind::from_frames, return_address, 0);
}

size_t bucket_of(const Site& site, uint64_t target) {
    return static_cast<uint32_t>(target * hash_factor) >> (32 - site.table_bits);
}

// The site starts again with an empty table, and its targets come back as they are met.
void grow_table(Site& site) {
    const uint8_t bits = site.table == nullptr ? first_table_bits : site.table_bits + 2;
    const size_t bytes = sizeof(Code) << bits;
    if (bits > most_table_bits || !has_room(bytes + 2 * most_target_bytes)) return;
    cache.cold.align(64);
    site.table = reinterpret_cast<Code*>(cache.cold.here());
    cache.cold.skip(bytes);
    std::fill_n(site.table, size_t{1} << bits, site.miss);
    site.table_bits = bits;
    site.target_count = 0;

    Assembler& code = cache.hot;
    const Code lookup = code.here();
    code.imul(rax, slot::pc, hash_factor);
    code.shr(rax, 32 - bits);
    code.shl(rax, 3);
    code.add(rax, add_literal(address_of(site.table)));
    code.jmp(at(rax));
    site.jump.aim(lookup);
}

}  // namespace

void set_program_entry(uint64_t address) { program_entry = address; }

Edge classify(const Transfer& transfer, uint64_t target) {
    const Function& from = transfer.from;
    const bool is_near =
        from.entry != 0 && !transfer.is_indirect && target > from.start && target < from.end;
    Edge edge{Edge::Kind::call, transfer, target, is_near ? from : find_function(target)};
    if (!is_near && tool().replaces(target, 0)) edge.callee.entry = target;
    if (transfer.return_address == 0) edge.kind = kind_of_jump(transfer, target, edge.callee);
    if (edge.callee.entry == 0) edge.callee.entry = target;
    return edge;
}

void write_edge(const Edge& edge, Variant variant, uint32_t carried, bool keeps_flags) {
    Assembler& code = cache.hot;
    if (edge.kind == Edge::Kind::within) return write_link(LinkKind::direct, edge.target, variant);
    if (edge.kind == Edge::Kind::leap) {
        code.jmp(add_exit(LinkKind::leap, edge.target, add_site({edge.transfer})));
        return;
    }
    if (!tool().traits.has_contexts) {
        if (edge.kind == Edge::Kind::call) return write_call_in_line(edge);
        return write_link(LinkKind::direct, edge.target, variant);
    }
    const Entrance entrance = tool().plan_entrance(edge, variant, carried, keeps_flags);
    code.mov(slot::of(rsp), rsp);
    code.mov(rsp, slot::top);
    code.push(entrance.tag);
    code.call(entrance.routine);
    if (edge.kind != Edge::Kind::call) {
        return write_link(LinkKind::from_frames, edge.target, entrance.variant);
    }
    code.align_jump();
    add_link(code.call(), LinkKind::from_frames, edge.target, entrance.variant);
    write_link(LinkKind::from_frames, edge.transfer.return_address, variant);
}

void write_site(const Transfer& transfer, Variant variant) {
    const uint32_t index = add_site({transfer, variant});
    Site& site = site_at(index);
    site.miss = add_exit(LinkKind::unknown_target, 0, index);
    cache.hot.align_jump();
    site.jump = cache.hot.jmp(site.miss);
}

void add_target(Site& site, const Edge& edge) {
    if (!has_room(most_target_bytes)) return;
    if (site.target_count >=
        (site.table == nullptr ? longest_first_chain : 1U << (site.table_bits - 1))) {
        grow_table(site);
    }
    ++site.target_count;
    Code* bucket = site.table == nullptr ? nullptr : &site.table[bucket_of(site, edge.target)];

    Assembler& code = cache.hot;
    const Code test = code.here();
    if (fits_32_bits(static_cast<int64_t>(edge.target))) {
        code.cmp(slot::pc, static_cast<int32_t>(edge.target));
    } else {
        code.mov(rax, edge.target);
        code.cmp(rax, slot::pc);
    }
    code.jump_if(Condition::not_equal, bucket == nullptr ? site.jump.target() : *bucket);
    const DecoderScope scope;
    const bool keeps_flags = live_flags_at(edge.target, site.variant) != 0;
    if (keeps_flags) {
        code.mov(rax, slot::short_flags, Width::half);
        code.flags_from_ax();
    }
    code.mov(rax, slot::of(rax));
    write_edge(edge, site.variant, 0, keeps_flags);
    if (bucket == nullptr) {
        site.jump.aim(test);
    } else {
        __atomic_store_n(bucket, test, __ATOMIC_RELEASE);
    }
}

}  // namespace sonde::translator
