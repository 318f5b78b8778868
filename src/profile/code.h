// Places in the program: modules, functions, frames and stacks.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <utility>

#include "profile/ids.h"

namespace sonde::profile {

enum class ModuleKind : uint8_t {
    file,       // An ELF file, or the vDSO.
    anonymous,  // Code outside any file, such as a JIT's. Its frames' offsets are addresses.
    kernel,     // Its one frame, "[kernel]", stands for system time.
    truncated,  // Its one frame, "[truncated]", is the root of every stack that was cut.
    label,      // Its one frame is named by its path, such as "[stack]", and stands for no code.
};

// The best source of names that was found for a module.
enum class SymbolLevel : uint8_t {
    pending,     // The recording ended before the module was read.
    unreadable,  // The file was missing, damaged or not the one that ran. See `Module::problem`.
    exported,    // Stripped: only the dynamic symbols.
    functions,   // A symbol table, but no debug information.
    lines,       // Debug information.
};

struct Module {
    std::string path;      // For other kinds than `file`, the name in brackets.
    std::string build_id;  // Lower-case hexadecimal, or empty.
    ModuleKind kind = ModuleKind::file;
    SymbolLevel symbols = SymbolLevel::pending;
    std::string problem;  // Why names are missing or partial, as a clause for a warning.

    bool operator==(const Module&) const = default;
};

struct Function {
    // The mangled name, or the qualified name where the compiler gave none. Stripped code is
    // named after the start of its unwind-table range: "libfoo.so+0x1a40".
    std::string symbol;
    std::string name;  // `symbol` demangled. Filled in on loading, not stored.
    ModuleId module{};
    FileId file = FileId::unknown;  // Where it is defined.
    uint32_t line = 0;
    bool is_named = true;         // False for stripped code.
    bool is_unoptimised = false;  // Its debug information shows that it was compiled at -O0.

    bool operator==(const Function&) const = default;
};

// A position in a function's source.
struct SourceLine {
    FunctionId function{};
    FileId file = FileId::unknown;
    uint32_t line = 0;

    auto operator<=>(const SourceLine&) const = default;

    template <class Hash>
    friend Hash AbslHashValue(Hash hash, const SourceLine& place) {
        return Hash::combine(std::move(hash), place.function, place.file, place.line);
    }
};

// One machine address. It stands for several functions where code was inlined.
struct Frame {
    ModuleId module{};
    // The file offset of the sampled instruction or, for a caller, of the call's last byte.
    uint64_t offset = 0;
    // A range of `Profile::lines`, innermost function first. Empty until the frame is named.
    uint32_t first_line = 0;
    uint32_t line_count = 0;
    // These are set when a counted recording is loaded, whose stacks leave inlined functions out.
    uint32_t listed_count = 0;  // If not 0, listings use so many lines before `first_line` instead.
    bool is_entry = false;      // Its cost is that of its whole function.

    bool operator==(const Frame&) const = default;
};

// Stacks form a tree. A stack's id is always greater than its caller's.
struct Stack {
    StackId caller = StackId::empty;
    FrameId frame{};  // The innermost frame. Meaningless for `StackId::empty`.

    bool operator==(const Stack&) const = default;
};

}  // namespace sonde::profile
