// Looks symbols up in the loaded modules' own tables. dlsym would do, but it takes a lock, may
// allocate, changes what dlerror reports and is intercepted by sanitizers. These read the loader's
// list without its lock, so they are for start-up, or for a caller that holds it.
#pragma once

#include <link.h>

#include <span>
#include <string_view>

namespace sonde::agent {

struct Definition {
    const link_map* module = nullptr;
    Elf64_Sym* symbol = nullptr;

    explicit operator bool() const { return symbol != nullptr; }
    // Null if there is no definition.
    void* address() const;
};

const link_map* own_module();

Definition find_in(const link_map* module, std::string_view name);
// The first definition in search order, other than the agent's.
Definition find_first(std::string_view name);
// The one that the program would reach through the agent's.
Definition find_next(std::string_view name);
// glibc's own, whoever else defines it.
Definition find_in_glibc(std::string_view name);

template <class Function>
void bind(Function*& pointer, Definition definition) {
    pointer = reinterpret_cast<Function*>(definition.address());
}

// Makes every later lookup that finds this definition give `replacement` instead. That reaches
// lazy bindings, libraries loaded later and those loaded with RTLD_DEEPBIND, without wrapping
// dlopen.
void redirect_lookups(Definition definition, void* replacement);
void restore_lookups(Definition definition, const Elf64_Sym& original);

struct Rebinding {
    std::string_view name;
    void* from;
    void* to;
};

// Changes the references that the loader has already bound.
void rebind_references(std::span<const Rebinding> rebindings);

// The same for the variables of the module at an address, where pointers to malloc, calloc, realloc
// and free are often kept. The loader has its own there.
void rebind_variables(uint64_t module, std::span<const Rebinding> rebindings);

}  // namespace sonde::agent
