#include "symbols/dwarf_values.h"

#include <algorithm>
#include <charconv>

namespace sonde::symbols {
namespace {

constexpr size_t word_size = sizeof(uint64_t);

struct Moment {
    uint64_t address = 0;
    bool is_entry = false;

    // An empty range at an entry gives the value before the first statements, which have no code.
    bool is_in(AddressRange range) const {
        return range.contains(address) || (is_entry && range.start == address);
    }
};

std::optional<Region> find_in_version_4(const Unit& unit, uint64_t list, Moment moment) {
    ByteReader reader(unit.file->loc.read(list));
    for (uint64_t base = unit.base_address();;) {
        const auto start = reader.read<uint64_t>();
        const auto end = reader.read<uint64_t>();
        if (start == 0 && end == 0) return std::nullopt;
        if (start == UINT64_MAX) {
            base = end;
            continue;
        }
        const Region expression = reader.take(reader.read<uint16_t>());
        if (moment.is_in({base + start, base + end})) return expression;
    }
}

// DWARF 5's lists, and those of split units in DWARF 4, which differ in their lengths.
std::optional<Region> find_in_tagged(const Unit& unit, Region list, Moment moment) {
    ByteReader reader(list);
    const bool is_old = unit.encoding.version < 5;
    const auto direct = [&] { return reader.read<uint64_t>(); };
    const auto indexed = [&] { return unit.indexed_address(reader.uleb()); };
    uint64_t base = unit.base_address();
    std::optional<Region> fallback;
    while (const auto kind = reader.read<uint8_t>()) {
        AddressRange range;
        if (kind == DW_LLE_base_address || kind == DW_LLE_base_addressx) {
            base = kind == DW_LLE_base_address ? direct() : indexed();
            continue;
        }
        if (kind == DW_LLE_offset_pair && !is_old) {
            range = {base + reader.uleb(), base + reader.uleb()};
        } else if (kind == DW_LLE_start_length || kind == DW_LLE_startx_length) {
            range.start = kind == DW_LLE_start_length ? direct() : indexed();
            range.end = range.start + (is_old ? reader.read<uint32_t>() : reader.uleb());
        } else if (kind == DW_LLE_start_end) {
            range = {direct(), direct()};
        } else if (kind == DW_LLE_startx_endx) {
            range = {indexed(), indexed()};
        } else if (kind != DW_LLE_default_location) {
            return std::nullopt;
        }
        const Region expression = reader.take(is_old ? reader.read<uint16_t>() : reader.uleb());
        if (moment.is_in(range)) return expression;
        if (kind == DW_LLE_default_location) fallback = expression;
    }
    return fallback;
}

std::optional<Region> find_expression(const Node& node, uint32_t attribute, Moment moment) {
    const Value value = node[attribute];
    if (!value) return std::nullopt;
    if (const auto expression = node.block(value)) return expression;
    const Unit& unit = node.unit();
    uint64_t list = unit.contribution.location_lists + value.number;
    if (unit.encoding.version < 5) {
        return unit.skeleton != nullptr ? find_in_tagged(unit, unit.file->loc.read(list), moment)
                                        : find_in_version_4(unit, list, moment);
    }
    if (value.form == DW_FORM_loclistx) {
        const size_t size = unit.encoding.offset_size;
        ByteReader slot(
            unit.file->loclists.read(unit.location_lists_base + value.number * size, size));
        list = unit.location_lists_base + read_number(slot, size);
        if (slot.failed()) return std::nullopt;
    }
    return find_in_tagged(unit, unit.file->loclists.read(list), moment);
}

std::optional<uint64_t> combine(uint8_t operation, uint64_t left, uint64_t right) {
    switch (operation) {
        case DW_OP_plus:
            return left + right;
        case DW_OP_minus:
            return left - right;
        case DW_OP_mul:
            return left * right;
        case DW_OP_and:
            return left & right;
        case DW_OP_or:
            return left | right;
        case DW_OP_xor:
            return left ^ right;
        case DW_OP_shl:
            return right < 64 ? left << right : 0;
        case DW_OP_shr:
            return right < 64 ? left >> right : 0;
        case DW_OP_shra:
            return static_cast<int64_t>(left) >> std::min<uint64_t>(right, 63);
        default:
            return std::nullopt;
    }
}

// Clang narrows and widens integers so, to types that it names by their width: DW_ATE_unsigned_1.
std::optional<uint64_t> convert(uint64_t value, const Node& type) {
    const std::string_view name = type.name();
    const uint64_t encoding = type[DW_AT_encoding].number;
    uint64_t bits = 8 * type[DW_AT_byte_size].number;
    if (name.starts_with("DW_ATE_"))
        std::from_chars(name.begin() + name.rfind('_') + 1, name.end(), bits);
    if (bits == 0 || bits > 64) return std::nullopt;
    const uint64_t high = value << (64 - bits);
    if (encoding == DW_ATE_signed) return static_cast<int64_t>(high) >> (64 - bits);
    return encoding == DW_ATE_unsigned ? std::optional(high >> (64 - bits)) : std::nullopt;
}

std::optional<std::string> exactly(std::string_view bytes, size_t size) {
    if (bytes.size() < size) return std::nullopt;
    return std::string(bytes.substr(0, size));
}

std::optional<std::string> low_bytes(uint64_t number, size_t size) {
    return exactly({reinterpret_cast<const char*>(&number), sizeof number}, size);
}

}  // namespace

std::string read_bytes(unwind::Memory& memory, uint64_t address, size_t size) {
    const size_t before = address % word_size;
    std::string bytes;
    while (bytes.size() < before + size) {
        const auto word = memory.read(address - before + bytes.size());
        if (!word) break;
        bytes += *low_bytes(*word, word_size);
    }
    return bytes.substr(std::min(before, bytes.size()), size);
}

bool is_always_in_frame(const Node& variable) {
    const auto expression = variable.block(variable[DW_AT_location]);
    if (!expression || expression->size == 0) return false;
    const uint8_t first = expression->data[0];
    return first == DW_OP_fbreg || first == DW_OP_breg0 + unwind::bp_register ||
           first == DW_OP_breg0 + unwind::sp_register;
}

FrameValues::FrameValues(const Node& function, uint64_t address, bool is_in_prologue,
                         const StoppedFrame& frame, unwind::Memory& memory)
    : address_(address), is_in_prologue_(is_in_prologue), frame_(frame), memory_(memory) {
    const auto expression = find_expression(function, DW_AT_frame_base, {address});
    const auto base = expression ? evaluate(function.unit(), *expression) : std::nullopt;
    // A register that is the base is not set up before the prologue ends.
    if (base && (base->is_address || !is_in_prologue)) frame_base_ = base->number;
}

std::optional<std::string> FrameValues::read(const Node& variable, size_t size,
                                             bool is_at_entry) const {
    if (const Node holder = variable.holder_of(DW_AT_const_value);
        holder && !variable[DW_AT_location]) {
        const Value value = holder[DW_AT_const_value];
        if (const auto bytes = holder.block(value)) return exactly(as_text(*bytes), size);
        const bool is_text = !holder.unit().string(value).empty();
        return is_text ? std::nullopt : low_bytes(value.number, size);
    }
    const auto expression = find_expression(variable, DW_AT_location, {address_, is_at_entry});
    if (!expression) return std::nullopt;
    if (ByteReader reader(*expression); reader.read<uint8_t>() == DW_OP_implicit_value) {
        return exactly(as_text(reader.take(reader.uleb())), size);
    }
    const auto result = evaluate(variable.unit(), *expression);
    if (!result) return std::nullopt;
    if (is_in_prologue_ && is_always_in_frame(variable)) {
        // Only what the caller pushed is in place already.
        const bool is_pushed = expression->data[0] == DW_OP_fbreg && result->is_address &&
                               result->number >= frame_.cfa.value_or(UINT64_MAX);
        if (!is_pushed) return std::nullopt;
    }
    return result->is_address ? exactly(read_bytes(memory_, result->number, size), size)
                              : low_bytes(result->number, size);
}

std::optional<uint64_t> FrameValues::in_register(uint64_t number) const {
    constexpr unsigned bx_register = 3;
    const bool survives_call = number == bx_register || number == unwind::bp_register ||
                               number == unwind::sp_register || number >= 12;
    return frame_.is_caller && !survives_call ? std::nullopt : frame_.registers.get(number);
}

// Values in pieces, values at the function's entry and typed arithmetic are not followed.
std::optional<FrameValues::Result> FrameValues::evaluate(Unit& unit, Region expression) const {
    std::vector<uint64_t> stack;
    ByteReader reader(expression);
    while (!reader.at_end()) {
        const auto operation = reader.read<uint8_t>();
        if (operation == DW_OP_regx || (operation >= DW_OP_reg0 && operation <= DW_OP_reg31)) {
            const auto value =
                in_register(operation == DW_OP_regx ? reader.uleb() : operation - DW_OP_reg0);
            if (!value || !reader.at_end() || reader.failed()) return std::nullopt;
            return Result{*value, false};
        }
        if (operation == DW_OP_stack_value) {
            if (stack.empty() || !reader.at_end()) return std::nullopt;
            return Result{stack.back(), false};
        }
        if (operation == DW_OP_convert && !stack.empty()) {
            const auto converted =
                convert(stack.back(), Node({&unit, unit.offset + reader.uleb()}));
            const auto next = ByteReader(reader).read<uint8_t>();
            if (!converted || (next != DW_OP_convert && next != DW_OP_stack_value))
                return std::nullopt;
            stack.back() = *converted;
        } else if (const auto value = operand(unit, operation, reader)) {
            stack.push_back(*value);
        } else if (!compute(operation, reader, stack)) {
            return std::nullopt;
        }
    }
    if (stack.empty() || reader.failed()) return std::nullopt;
    return Result{stack.back()};
}

// What an operation pushes, if it is one that takes nothing from the stack.
std::optional<uint64_t> FrameValues::operand(const Unit& unit, uint8_t operation,
                                             ByteReader& reader) const {
    const auto beyond = [&](std::optional<uint64_t> base) {
        return base ? std::optional(*base + reader.sleb()) : std::nullopt;
    };
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) return operation - DW_OP_lit0;
    if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
        return beyond(in_register(operation - DW_OP_breg0));
    }
    if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
        const unsigned kind = operation - DW_OP_const1u;  // By size, unsigned and then signed.
        const unsigned size = 1U << kind / 2;
        const unsigned spare = kind % 2 != 0 ? 64 - 8 * size : 0;
        return static_cast<int64_t>(read_number(reader, size) << spare) >> spare;
    }
    switch (operation) {
        case DW_OP_constu:
            return reader.uleb();
        case DW_OP_consts:
            return reader.sleb();
        case DW_OP_addr:
            return reader.read<uint64_t>() + frame_.load_bias;
        case DW_OP_addrx:
        case DW_OP_GNU_addr_index:
            return unit.indexed_address(reader.uleb()) + frame_.load_bias;
        case DW_OP_bregx:
            return beyond(in_register(reader.uleb()));
        case DW_OP_fbreg:
            return beyond(frame_base_);
        case DW_OP_call_frame_cfa:
            return frame_.cfa;
        default:
            return std::nullopt;
    }
}

bool FrameValues::compute(uint8_t operation, ByteReader& reader,
                          std::vector<uint64_t>& stack) const {
    if (stack.empty()) return false;
    const uint64_t top = stack.back();
    if (operation == DW_OP_dup) {
        stack.push_back(top);
    } else if (operation == DW_OP_plus_uconst) {
        stack.back() += reader.uleb();
    } else if (operation == DW_OP_neg || operation == DW_OP_not) {
        stack.back() = operation == DW_OP_neg ? -top : ~top;
    } else if (operation == DW_OP_deref || operation == DW_OP_deref_size) {
        const size_t size = operation == DW_OP_deref ? word_size : reader.read<uint8_t>();
        const std::string bytes = read_bytes(memory_, top, std::min(size, word_size));
        ByteReader value(as_region(bytes));
        stack.back() = read_number(value, size);
        return !value.failed();
    } else {
        stack.pop_back();
        const auto result = stack.empty() ? std::nullopt : combine(operation, stack.back(), top);
        if (!result) return false;
        stack.back() = *result;
    }
    return true;
}

}  // namespace sonde::symbols
