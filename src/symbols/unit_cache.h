#pragma once

#include <unordered_map>

#include "symbols/line_table.h"
#include "symbols/unit_index.h"

namespace sonde::symbols {

// Reads each unit's tables when they are first needed. References to them stay valid.
class UnitCache {
public:
    explicit UnitCache(const ElfImage& module) : module_(module) {}

    const UnitIndex& index(const Unit& unit) {
        return indexes_.try_emplace(&unit, unit, module_).first->second;
    }

    LineTable& lines(const Unit& unit) {
        const Unit& owner = unit.skeleton != nullptr ? *unit.skeleton : unit;
        return line_tables_.try_emplace(&owner, owner).first->second;
    }

private:
    const ElfImage& module_;
    std::unordered_map<const Unit*, UnitIndex> indexes_;
    std::unordered_map<const Unit*, LineTable> line_tables_;
};

}  // namespace sonde::symbols
