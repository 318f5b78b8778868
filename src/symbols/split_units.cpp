#include "symbols/split_units.h"

#include "base/error.h"
#include "base/text.h"
#include "symbols/debug_files.h"
#include "symbols/paths.h"

namespace sonde::symbols {
namespace {

// Looks a unit up in .debug_cu_index: a hash table of ids, then a row of offsets for each unit.
std::optional<Contribution> find_contribution(Region index, uint64_t id) {
    ByteReader reader(index);
    const auto version = reader.read<uint32_t>();
    const uint64_t column_count = reader.read<uint32_t>();
    reader.read<uint32_t>();  // The number of units.
    const uint64_t slot_count = reader.read<uint32_t>();
    const Region ids = reader.take(slot_count * sizeof(uint64_t));
    const Region rows = reader.take(slot_count * sizeof(uint32_t));
    ByteReader columns(reader.take(column_count * sizeof(uint32_t)));
    if (reader.failed()) return std::nullopt;

    for (uint64_t probe = 0; probe < slot_count; ++probe) {
        const uint64_t slot = (id + probe * (id >> 32 | 1)) & (slot_count - 1);
        const uint64_t row = read_at<uint32_t>(rows, slot * sizeof(uint32_t)).value_or(0);
        if (row == 0) break;
        if (read_at<uint64_t>(ids, slot * sizeof(uint64_t)) != id) continue;
        reader.take((row - 1) * column_count * sizeof(uint32_t));
        Contribution found;
        while (!columns.at_end()) {
            const auto section = columns.read<uint32_t>();
            const auto offset = reader.read<uint32_t>();
            if (section == DW_SECT_INFO) found.info = offset;
            if (section == DW_SECT_ABBREV) found.abbreviations = offset;
            if (section == DW_SECT_LOCLISTS) found.location_lists = offset;
            if (section == DW_SECT_STR_OFFSETS) found.string_offsets = offset;
            if (section == DW_SECT_RNGLISTS && version == 5) found.range_lists = offset;
        }
        return found;
    }
    return std::nullopt;
}

// Copies the file, since there can be thousands, and the next build rewrites them.
std::unique_ptr<DwarfFile> load_object(const std::string& path) {
    const auto mapped = open_image(path);
    if (!mapped) return nullptr;
    try {
        auto copy = std::make_shared<ElfImage>(std::string(as_text(mapped->bytes())));
        return mapped->has_changed() ? nullptr : std::make_unique<DwarfFile>(std::move(copy), true);
    } catch (const base::Error&) {
        return nullptr;
    }
}

}  // namespace

void SplitUnits::open_package() {
    has_sought_package_ = true;
    for (const std::string& owner : owners_) {
        if (auto image = open_image(owner + ".dwp")) {
            package_index_ = std::make_unique<DebugSection>(*image, ".debug_cu_index");
            package_ = std::make_unique<DwarfFile>(std::move(image), true);
            return;
        }
    }
}

Unit* SplitUnits::find_in_package(uint64_t id) {
    if (!has_sought_package_) open_package();
    const auto part = package_ ? find_contribution(package_index_->read(), id) : std::nullopt;
    Unit* unit = part ? package_->unit_at(part->info, *part) : nullptr;
    return unit != nullptr && unit->split_id == id ? unit : nullptr;
}

Unit* SplitUnits::find_in_object(const std::string& path, uint64_t id) {
    const auto [found, is_new] = objects_.try_emplace(path);
    if (is_new) found->second = load_object(path);
    if (!found->second) return nullptr;
    for (const uint64_t offset : found->second->list_units()) {
        Unit* unit = found->second->unit_at(offset);
        if (unit != nullptr && unit->split_id == id) return unit;
    }
    return nullptr;
}

Unit* SplitUnits::find(Unit& skeleton) {
    const uint64_t id = skeleton.split_id.value_or(0);
    const std::string_view name = skeleton.string(skeleton.split_name);
    const std::string built_at = join_path(skeleton.string(skeleton.directory), name);
    const std::string beside = join_path(owners_.front(), "..");
    Unit* unit = find_in_package(id);
    for (const std::string& path :
         {built_at, join_path(beside, name), join_path(beside, base::file_name(name))}) {
        if (unit == nullptr) unit = find_in_object(path, id);
    }
    if (unit != nullptr) {
        unit->skeleton = &skeleton;
    } else if (problem_.empty()) {
        problem_ = fmt::format("its split debug file {} is {}, so inlined functions are not named",
                               built_at,
                               objects_[built_at] ? "from another build" : "missing or unreadable");
    }
    return unit;
}

}  // namespace sonde::symbols
