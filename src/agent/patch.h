#pragma once

#include "agent/memory.h"
#include "agent/modules.h"

namespace sonde::agent {

// Runs `change` with the pages of a module's object made writable. False if that is refused.
template <class Object, class Change>
bool edit(Object* object, Change change) {
    const auto address = reinterpret_cast<uint64_t>(object);
    const int protection = protection_at(address);
    const bool is_writable = (protection & PROT_WRITE) != 0;
    const uint64_t start = page_start(address);
    const uint64_t size = page_end(address + sizeof(Object) - 1) - start;
    if (protection == PROT_NONE ||
        (!is_writable &&
         wire::system_call(SYS_mprotect, start, size, protection | PROT_WRITE) != 0)) {
        return false;
    }
    change();
    if (!is_writable) wire::system_call(SYS_mprotect, start, size, protection);
    return true;
}

}  // namespace sonde::agent
