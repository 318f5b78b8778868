// A module's symbols as data: its global variables by address, and its exports by name.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "symbols/elf_file.h"

namespace sonde::symbols {

// A link-time address and a size.
struct Extent {
    uint64_t start = 0;
    uint64_t size = 0;

    bool contains(uint64_t address) const { return address - start < size; }
};

std::optional<Extent> find_export(const ElfFile& module, std::string_view name);

class Variables {
public:
    // Reads a separate debug file if there is one at hand, but downloads none.
    explicit Variables(std::shared_ptr<const ElfFile> module);

    // The mangled name of the variable that covers a link-time address, or nothing.
    std::string_view name_at(uint64_t address) const { return find(address).name; }
    // Where that variable starts. 0 if there is none.
    uint64_t start_at(uint64_t address) const { return find(address).extent.start; }

private:
    struct Variable {
        Extent extent;
        std::string_view name;
    };

    Variable find(uint64_t address) const;

    std::shared_ptr<const ElfFile> module_;
    std::shared_ptr<const ElfImage> debug_file_;
    std::vector<Variable> variables_;  // By start.
};

}  // namespace sonde::symbols
