// The machine code and source of the hottest functions. Each row stands by itself.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/code.h"

namespace sonde::profile {

// Whole instructions: an unbroken stretch of a function, or a piece of a long stretch. Blocks can
// overlap. Addresses are those that the module was linked at.
struct CodeBlock {
    // A line, within the call that its function was inlined by.
    struct Position {
        SourceLine line;
        uint32_t caller = 0;  // How many positions back the call is. 0 if it was not inlined.

        bool operator==(const Position&) const = default;
    };

    // Spans take the bytes in turn.
    struct Span {
        uint32_t size = 0;
        uint32_t position = 0;

        bool operator==(const Span&) const = default;
    };

    // The function that a jump or call leads to, where that is outside the stretch.
    struct Label {
        uint32_t instruction = 0;  // Its offset in `bytes`.
        std::string symbol;
        uint32_t distance = 0;  // From the start of that function's stretch.

        bool operator==(const Label&) const = default;
    };

    struct Instruction {
        uint32_t start = 0;
        uint32_t size = 0;
        std::string text;
        uint64_t target = 0;  // Of a direct jump or call, or 0.
        std::string callee;   // Its label's symbol demangled, or empty.
        uint32_t distance = 0;

        bool operator==(const Instruction&) const = default;
    };

    ModuleId module{};
    uint64_t offset = 0;  // In the file, as frames have it.
    uint64_t address = 0;
    uint64_t stretch_address = 0;
    uint64_t stretch_size = 0;
    std::string bytes;
    std::vector<Position> positions;
    std::vector<Span> spans;
    std::vector<Label> labels;
    std::vector<Instruction> instructions;  // Filled in for the views that need it, not stored.

    bool operator==(const CodeBlock&) const = default;
};

// What is known of whether a source file is the one that was compiled.
enum class SourceCheck : uint8_t {
    missing,        // There is no file to read.
    same_checksum,  // It has the checksum that the compiler gave.
    older,          // It was last written before the module was.
    differs,        // It has another checksum.
    newer,          // It was written after the module, and may or may not have changed.
    unknown,        // There is nothing to tell by.
};

constexpr bool is_trusted(SourceCheck check) {
    return check == SourceCheck::same_checksum || check == SourceCheck::older;
}

// Some of a file that a module was compiled from. A file can have several rows.
struct SourceText {
    struct Excerpt {
        uint32_t first_line = 0;
        std::string text;  // Whole lines, each with its newline.

        bool operator==(const Excerpt&) const = default;
    };

    ModuleId module{};
    FileId file = FileId::unknown;
    SourceCheck check = SourceCheck::missing;
    // The MD5 that the file should have: the compiler's, or that of a file found `older`. Or empty.
    std::string checksum;
    bool is_compilers_checksum = false;
    int64_t built_unix_ns = 0;      // When the module's file was last written, or 0.
    std::vector<Excerpt> excerpts;  // A recording has them only of a trusted file.

    bool operator==(const SourceText&) const = default;
};

}  // namespace sonde::profile
