// Finds a variable's bytes in a stopped frame, by its location list and location expression.
#pragma once

#include <optional>
#include <string>

#include "symbols/arguments.h"
#include "symbols/dwarf_node.h"

namespace sonde::symbols {

// Up to `size` bytes: fewer where the memory ends.
std::string read_bytes(unwind::Memory& memory, uint64_t address, size_t size);

// Whether a variable is said to be in its function's frame from the first instruction on. That
// holds only once the prologue has put it there.
bool is_always_in_frame(const Node& variable);

class FrameValues {
public:
    // `function` is the out-of-line function whose frame it is, and `address` a link-time address.
    FrameValues(const Node& function, uint64_t address, bool is_in_prologue,
                const StoppedFrame& frame, unwind::Memory& memory);

    // Exactly `size` bytes, or nothing if they are not known for certain. `is_at_entry` if the
    // variable's function is just being entered.
    std::optional<std::string> read(const Node& variable, size_t size, bool is_at_entry) const;

private:
    struct Result {
        uint64_t number = 0;
        bool is_address = true;  // Or else it is the value.
    };

    std::optional<Result> evaluate(Unit& unit, Region expression) const;
    std::optional<uint64_t> operand(const Unit& unit, uint8_t operation, ByteReader& reader) const;
    bool compute(uint8_t operation, ByteReader& reader, std::vector<uint64_t>& stack) const;
    std::optional<uint64_t> in_register(uint64_t number) const;

    uint64_t address_;
    bool is_in_prologue_;
    const StoppedFrame& frame_;
    unwind::Memory& memory_;
    std::optional<uint64_t> frame_base_;
};

}  // namespace sonde::symbols
