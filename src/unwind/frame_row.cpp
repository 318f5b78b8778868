#include "unwind/frame_row.h"

namespace sonde::unwind {
namespace {

// DWARF 5, section 6.4.2. The first three keep an operand in their low six bits.
enum Instruction : uint8_t {
    advance_loc = 0x40,
    offset = 0x80,
    restore = 0xc0,
    nop = 0x00,
    set_loc = 0x01,
    advance_loc1 = 0x02,
    advance_loc2 = 0x03,
    advance_loc4 = 0x04,
    offset_extended = 0x05,
    restore_extended = 0x06,
    undefined = 0x07,
    same_value = 0x08,
    register_copy = 0x09,
    remember_state = 0x0a,
    restore_state = 0x0b,
    def_cfa = 0x0c,
    def_cfa_register = 0x0d,
    def_cfa_offset = 0x0e,
    def_cfa_expression = 0x0f,
    expression = 0x10,
    offset_extended_sf = 0x11,
    def_cfa_sf = 0x12,
    def_cfa_offset_sf = 0x13,
    val_offset = 0x14,
    val_offset_sf = 0x15,
    val_expression = 0x16,
    gnu_args_size = 0x2e,
    gnu_negative_offset_extended = 0x2f,
};

using Kind = Location::Kind;

class Interpreter {
public:
    Interpreter(const FunctionRecord& record, Region records, uint64_t pc)
        : record_(record), records_(records), pc_(pc), location_(record.start) {}

    bool fill(FrameRow& row) {
        if (!run(record_.common_instructions)) return false;
        initial_ = state_;
        if (!run(record_.instructions)) return false;
        row.cfa = state_.cfa;
        row.registers = state_.registers;
        return row.cfa.kind != Kind::unchanged;
    }

private:
    struct State {
        Location cfa;
        std::array<Location, register_count> registers;
    };

    bool run(Region instructions) {
        code_ = ByteReader(instructions);
        while (!code_.at_end() && location_ <= pc_) {
            const auto byte = code_.read<uint8_t>();
            const bool has_operand = (byte & 0xc0) != 0;
            const uint8_t instruction = has_operand ? byte & 0xc0 : byte;
            if (!move(instruction, byte & 0x3f) && !define_cfa(instruction) &&
                !define_register(instruction, byte & 0x3f)) {
                return false;
            }
        }
        return !code_.failed();
    }

    bool move(uint8_t instruction, uint8_t operand) {
        uint64_t distance = 0;
        switch (instruction) {
            case advance_loc:
                distance = operand;
                break;
            case advance_loc1:
                distance = code_.read<uint8_t>();
                break;
            case advance_loc2:
                distance = code_.read<uint16_t>();
                break;
            case advance_loc4:
                distance = code_.read<uint32_t>();
                break;
            case set_loc:
                location_ = code_.pointer(record_.pointer_encoding);
                break;
            case gnu_args_size:
                code_.uleb();
                break;
            case nop:
                break;
            case remember_state:
                if (saved_count_ == saved_.size()) return false;
                saved_[saved_count_++] = state_;
                break;
            case restore_state:
                if (saved_count_ == 0) return false;
                state_ = saved_[--saved_count_];
                break;
            default:
                return false;
        }
        location_ += distance * record_.code_alignment;
        return true;
    }

    bool define_cfa(uint8_t instruction) {
        Location& cfa = state_.cfa;
        switch (instruction) {
            case def_cfa:
                cfa = {Kind::in_register, read_base(), narrow(code_.uleb())};
                break;
            case def_cfa_sf:
                cfa = {Kind::in_register, read_base(), scaled(code_.sleb())};
                break;
            case def_cfa_register:
                cfa = {Kind::in_register, read_base(), cfa.value};
                break;
            case def_cfa_offset:
                cfa.value = narrow(code_.uleb());
                break;
            case def_cfa_offset_sf:
                cfa.value = scaled(code_.sleb());
                break;
            case def_cfa_expression:
                cfa = read_expression(Kind::is_expression);
                break;
            default:
                return false;
        }
        return true;
    }

    bool define_register(uint8_t instruction, uint8_t operand) {
        const uint64_t number =
            instruction == offset || instruction == restore ? operand : code_.uleb();
        const bool is_tracked = number < register_count;
        Location found;
        switch (instruction) {
            case offset:
            case offset_extended:
                found = {Kind::at_offset, 0, scaled(code_.uleb())};
                break;
            case offset_extended_sf:
                found = {Kind::at_offset, 0, scaled(code_.sleb())};
                break;
            case gnu_negative_offset_extended:
                found = {Kind::at_offset, 0, scaled(-code_.uleb())};
                break;
            case val_offset:
                found = {Kind::is_offset, 0, scaled(code_.uleb())};
                break;
            case val_offset_sf:
                found = {Kind::is_offset, 0, scaled(code_.sleb())};
                break;
            case register_copy:
                found = {Kind::in_register, read_base(), 0};
                break;
            case expression:
                found = read_expression(Kind::at_expression);
                break;
            case val_expression:
                found = read_expression(Kind::is_expression);
                break;
            case undefined:
                found.kind = Kind::undefined;
                break;
            case same_value:
                break;
            case restore:
            case restore_extended:
                if (is_tracked) found = initial_.registers[number];
                break;
            default:
                return false;
        }
        if (is_tracked) state_.registers[number] = found;
        return true;
    }

    int32_t narrow(uint64_t value) {
        const auto result = static_cast<int32_t>(value);
        if (static_cast<uint64_t>(result) != value) code_.fail();
        return result;
    }

    int32_t scaled(uint64_t factor) { return narrow(factor * record_.data_alignment); }

    // Registers that are not tracked all become one whose value is never known.
    uint8_t read_base() {
        const uint64_t number = code_.uleb();
        return number < register_count ? number : register_count;
    }

    Location read_expression(Kind kind) {
        const Location found{kind, 0, narrow(code_.address() - records_.address)};
        code_.take(code_.uleb());
        return found;
    }

    const FunctionRecord& record_;
    Region records_;
    uint64_t pc_;
    uint64_t location_;
    ByteReader code_;
    State state_;
    State initial_;
    // Compilers nest one deep. This runs on the program's stack, which may be small.
    std::array<State, 3> saved_;
    size_t saved_count_ = 0;
};

// The start-up code of the loader, and of musl's programs, is a few instructions with no record.
constexpr uint64_t start_code_size = 128;

}  // namespace

Region FrameRow::expression(Location location) const {
    ByteReader reader(records);
    reader.take(static_cast<uint32_t>(location.value));
    return reader.take(reader.uleb());
}

FrameRow find_row(const FrameTable& table, uint64_t pc) {
    FrameRow row;
    row.records = table.records;
    if (const auto record = find_record(table, pc)) {
        if (!Interpreter(*record, table.records, pc).fill(row)) return row;
        row.is_signal_frame = record->is_signal_frame;
        const bool has_caller = row.registers[pc_register].kind != Kind::undefined;
        row.kind = has_caller ? FrameRow::Kind::described : FrameRow::Kind::first;
    } else if (table.entry_point != 0 && pc - table.entry_point < start_code_size &&
               !find_record(table, table.entry_point)) {
        row.kind = FrameRow::Kind::first;
    } else if (find_record(table, pc + 1)) {
        row.kind = FrameRow::Kind::planted;
    }
    return row;
}

}  // namespace sonde::unwind
