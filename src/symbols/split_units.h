#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "symbols/dwarf_file.h"

namespace sonde::symbols {

// Finds what -gsplit-dwarf left out of a module: in its package (.dwp), or in a .dwo file for each
// unit. A unit is used only if its id is the one that the module gives.
class SplitUnits {
public:
    // `owners` are the paths of the module and of its debug file, beside which a package can lie.
    explicit SplitUnits(std::vector<std::string> owners) : owners_(std::move(owners)) {}

    // Null if the unit is missing or out of date. Ask once for each skeleton.
    Unit* find(Unit& skeleton);

    bool has_changed() const { return package_ && package_->image->has_changed(); }
    // A clause about the first unit that was not found, or empty.
    const std::string& problem() const { return problem_; }

private:
    void open_package();
    Unit* find_in_package(uint64_t id);
    Unit* find_in_object(const std::string& path, uint64_t id);

    std::vector<std::string> owners_;
    bool has_sought_package_ = false;
    std::unique_ptr<DwarfFile> package_;
    std::unique_ptr<DebugSection> package_index_;
    std::map<std::string, std::unique_ptr<DwarfFile>> objects_;  // Null if unreadable.
    std::string problem_;
};

}  // namespace sonde::symbols
