#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/code.h"
#include "symbols/elf_file.h"

namespace sonde::symbols {

struct ModuleTables;

// Where to look for debug information that a module does not carry.
struct DebugSearch {
    std::vector<std::string> directories = {"/usr/lib/debug"};
    // debuginfod is asked only when DEBUGINFOD_URLS is set. The limit is for all modules together.
    std::chrono::milliseconds download_limit = std::chrono::seconds(30);
    // Receives a line of text now and then during a download. Returning false gives it up.
    std::function<bool(std::string_view)> progress;
};

// One function at an address. The views last as long as the Symbolizer.
struct Symbol {
    std::string_view symbol;  // As profile::Function::symbol.
    bool is_named = true;
    std::string_view function_file;  // Where the function is defined, or empty.
    uint32_t function_line = 0;
    std::string_view file;  // The position within it, or empty.
    uint32_t line = 0;
    bool is_unoptimised = false;
};

// Names the addresses of one module. It never throws over a damaged file and never guesses: code
// that no symbol covers is named by its unwind-table range. For one thread at a time.
class Symbolizer {
public:
    // Finds the debug information, which can be slow. Downloads use up `search.download_limit`.
    Symbolizer(std::shared_ptr<const ElfFile> file, DebugSearch& search);
    ~Symbolizer();

    // The functions at a file offset, innermost first: at least one.
    std::vector<Symbol> resolve(
        uint64_t file_offset);  // The same for each of many, which is much quicker.
    std::vector<std::vector<Symbol>> resolve_all(std::span<const uint64_t> file_offsets);

    // How many bytes from there on the debug information says the same of: at least one, and
    // UINT32_MAX where it says nothing.
    uint32_t same_for(uint64_t file_offset);

    // Does now the decompression that `resolve` would do on demand. For a caller with time to
    // spare, who wants later answers to be quick.
    void warm_up();

    // As the fields of profile::Module. They can change as addresses are resolved.
    profile::SymbolLevel level() const;
    const std::string& problem() const;

    ModuleTables& tables() { return *tables_; }

private:
    std::unique_ptr<ModuleTables> tables_;
};

}  // namespace sonde::symbols
