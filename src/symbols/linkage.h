// How a module is linked, and a quick pass over its functions by name, for which nothing is sorted.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "symbols/dynamic_tables.h"
#include "symbols/elf_file.h"

namespace sonde::symbols {

struct LinkedFunction {
    std::string_view name;  // Without its version.
    uint64_t address = 0;   // At link time. 0 if the module only imports it.
    uint64_t size = 0;
    bool is_local = false;
    bool is_indirect = false;
    bool is_old_version = false;
};

class Linkage {
public:
    explicit Linkage(std::shared_ptr<const ElfFile> module);

    std::string_view soname() const { return dynamic_.soname; }
    bool is_program() const;
    bool is_static_program() const;

    // Whether it has more symbols than those for the loader. `or_debug_file` looks for a separate
    // file on this machine too, which `for_each_function` then reads.
    bool find_full_symbols(bool or_debug_file);

    // A function can come twice.
    void for_each_function(const std::function<void(const LinkedFunction&)>& visit) const;

    // Its read-only data, if its section headers tell.
    std::string_view constants() const;

private:
    std::shared_ptr<const ElfFile> module_;
    DynamicTables dynamic_;
    std::shared_ptr<const ElfImage> debug_file_;
    SymbolSection full_;
};

}  // namespace sonde::symbols
