// The program's memory that holds code or could come to: all that is executable, shared or backed
// by a file. It is kept up to date from system calls. Callers hold the translator's lock.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <string_view>

namespace sonde::translator {

struct Module;

struct Region {
    uint64_t start;
    uint64_t end;
    int protection;
    bool is_shared = false;
    uint64_t inode = 0;
    uint64_t file_offset = 0;
    Module* module = nullptr;  // Set once it has been executable.

    bool is_executable() const { return (protection & PROT_EXEC) != 0; }
    // Its bytes can change without a system call.
    bool is_volatile() const { return is_shared || (protection & PROT_WRITE) != 0; }
    // A translation may depend on any of its bytes, because a change drops all of its module's.
    bool is_stable() const { return is_executable() && inode != 0 && !is_volatile(); }
};

struct Function {
    uint64_t entry = 0;  // 0 where the recorder knows none.
    uint64_t start = 0;  // These two are of the piece that holds the address.
    uint64_t end = 0;
    uint64_t limit = 0;         // Where the next piece of a function starts.
    uint32_t module = 0;        // It differs for code that replaces other code.
    bool is_generated = false;  // No file backs it.
    bool is_stub = false;
    bool is_selected = false;
};

void start_regions();

void note_mapping(const Region& region, std::string_view path = {});
void note_unmapping(uint64_t start, uint64_t end);
void note_protection(uint64_t start, uint64_t end, int protection);
void note_lost_contents(uint64_t start, uint64_t end);

const Region* find_region(uint64_t address);
Function find_function(uint64_t address);

}  // namespace sonde::translator
