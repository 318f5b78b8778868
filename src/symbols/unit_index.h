#pragma once

#include <vector>

#include "symbols/dwarf_file.h"

namespace sonde::symbols {

// What one walk over a unit's entries learns: which function and inlined calls each address is in,
// and what encloses each declaration.
class UnitIndex {
public:
    static constexpr uint32_t none = UINT32_MAX;

    // A function's own code, or a call that was inlined into `caller`.
    struct Scope {
        uint64_t entry;
        uint64_t start;  // Of its first range.
        uint32_t caller;
    };

    // A namespace, class or function.
    struct Declaration {
        uint64_t entry;
        uint32_t parent;
        uint32_t tag;
    };

    // `module` says which addresses are code.
    UnitIndex(const Unit& unit, const ElfImage& module);

    const std::vector<Scope>& scopes() const { return scopes_; }
    // The innermost scope at an address, or `none`.
    uint32_t scope_at(uint64_t address) const { return map_.find(address).value_or(none); }
    uint64_t same_until(uint64_t address) const { return map_.same_until(address); }

    // What encloses the declaration at an offset. Null at the top level.
    const Declaration* parent_of(uint64_t entry) const;

private:
    std::vector<Scope> scopes_;              // Callers come first.
    std::vector<Declaration> declarations_;  // By offset.
    RangeMap map_;
};

}  // namespace sonde::symbols
