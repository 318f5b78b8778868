// The names by which the functions of wire/hooks.h are known.
#pragma once

#include <optional>
#include <string_view>

#include "wire/hooks.h"

namespace sonde::capture {

// Whose function a name can be. In any other module it is just a name.
enum class Provider : uint8_t {
    any_allocator,
    glibc_allocator,  // And those that stand in for it. In musl these names have a heap apart.
    jemalloc,
    tcmalloc,
    mimalloc,
    operators,  // Of new and delete.
    libc,
    libstdcxx,
    text,
    text_alias,  // Only as an IFUNC: programs have functions of their own by these names.
    // The rest are no hooks, but tell what a module is.
    sign,
    unserved_mimalloc,  // It takes a block, and the translator's heap has nothing like it.
};

struct HookName {
    std::string_view symbol;  // It lasts for ever.
    Provider provider = Provider::sign;
    wire::Hooked function = wire::Hooked::count;
    uint32_t rank = 0;  // Of several names at one address, the lowest decides what it does.
};

// Null for any other symbol.
const HookName* find_hook_name(std::string_view symbol);

}  // namespace sonde::capture
