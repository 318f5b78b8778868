// The kernel's functions, from the text of /proc/kallsyms, which can be taken in pieces.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::symbols {

class KernelSymbols {
public:
    // Takes the whole lines, and returns the rest.
    std::string_view add_lines(std::string_view text);
    // Leaves only the kernel's own symbols. Not after `finish`.
    void forget_modules() { entries_.resize(sorted_count_); }
    // There are no more lines.
    void finish();

    // As it stays for one who may not see the addresses: they then read as 0.
    bool is_empty() const { return entries_.empty(); }
    // Whether no further line can change an address's name.
    bool knows(uint64_t address) const;
    // Empty if no function covers the address.
    std::string_view name_at(uint64_t address) const;
    // 0 if there is no such function.
    uint64_t address_of(std::string_view name) const;

private:
    struct Entry {
        uint64_t address = 0;
        uint32_t name = 0;  // In `names_`. Empty for what is no function.
        uint32_t name_size = 0;
    };

    void add_line(std::string_view line);

    std::string names_;
    std::vector<Entry> entries_;
    size_t sorted_count_ = 0;  // The kernel's own symbols are in order. Its modules' are not.
    bool is_whole_ = false;
};

}  // namespace sonde::symbols
