// Where each of a module's functions lies, from its symbols and its unwind table. It needs no debug
// information, so it is quick to make, and it draws the same borders as a Symbolizer's names do.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "symbols/elf_file.h"

namespace sonde::symbols {

struct ModuleTables;

// An unbroken piece of a function, in file offsets.
struct FunctionRange {
    uint64_t start = 0;
    uint64_t end = 0;
    // Of the function's first piece. The others are what the compiler split off: ".cold", ".part".
    uint64_t entry = 0;
    // The entry of the function that this one is a clone of, and is named as; otherwise `entry`.
    uint64_t original = 0;
    bool is_stub = false;  // In a procedure linkage table.
};

// Its const methods are safe in any thread.
class FunctionRanges {
public:
    // It reads separate debug files that are on this machine, but downloads none.
    explicit FunctionRanges(std::shared_ptr<const ElfFile> file);
    ~FunctionRanges();

    // In order, and without overlap.
    std::span<const FunctionRange> all() const { return ranges_; }
    // Null if none holds the offset.
    const FunctionRange* find(uint64_t offset) const;

    // The `original` of each function that a name can mean. It is as for `find_function`, or a
    // pattern with * and ?, or the name of stripped code.
    std::vector<uint64_t> find_named(std::string_view name) const;

private:
    std::unique_ptr<ModuleTables> tables_;
    std::vector<FunctionRange> ranges_;
};

}  // namespace sonde::symbols
