// Loads a library that needs nothing of libc but the functions in freestanding.cpp. A real loader
// would bring a second libc into the process, and would obey the program's LD_ variables.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>

namespace sonde::translator {

class Library {
public:
    explicit Library(const char* path);

    template <class Function>
    void find(std::string_view name, Function*& function) const {
        function = reinterpret_cast<Function*>(address_of_symbol(name));
    }

private:
    uint64_t address_of_symbol(std::string_view name) const;
    void relocate(const Elf64_Rela* relocations, size_t bytes) const;

    const char* path_;
    uint64_t bias_ = 0;
    const Elf64_Sym* symbols_ = nullptr;
    const char* names_ = nullptr;
    const uint32_t* hashes_ = nullptr;
};

// Applies the relocations that only add the load address, in both of their encodings.
void relocate_relative(uint64_t bias, const Elf64_Dyn* dynamic);

}  // namespace sonde::translator
