// The stack that the kernel built for the translator. It becomes the program's.
#pragma once

#include <elf.h>

#include <cstdint>

namespace sonde::translator {

class InitialStack {
public:
    explicit InitialStack(uint64_t* start);

    uint64_t pointer() const { return reinterpret_cast<uint64_t>(start_); }
    char** arguments() const { return reinterpret_cast<char**>(start_ + 1); }
    char** environment() const { return arguments() + *start_ + 1; }

    // Removes it from the list, and returns it. Null if there is none.
    char* take_last_variable();

    uint64_t get(uint64_t type) const;
    void set(uint64_t type, uint64_t value);

    // Makes /proc show the auxiliary vector as it is now, and the environment up to `end`.
    void publish(const char* environment_end, uint64_t code_start, uint64_t code_end) const;

private:
    uint64_t* start_;
    Elf64_auxv_t* auxiliary_;
    uint64_t auxiliary_count_ = 1;  // With the one that ends it.
};

}  // namespace sonde::translator
