#include "capture/memory/survey.h"

#include <algorithm>
#include <array>
#include <set>

#include "capture/agents/session.h"
#include "capture/process/glibc_files.h"
#include "capture/process/page_map.h"
#include "symbols/elf_image.h"
#include "wire/events.h"
#include "wire/session.h"

namespace sonde::capture {
namespace {

using Purpose = Area::Purpose;

constexpr uint64_t glibc_heap_size = 64 << 20;
constexpr uint64_t largest_guard = 64 << 10;

bool is_shared_memory(const MapEntry& entry) {
    constexpr std::array<std::string_view, 5> prefixes = {"/memfd:", "/dev/zero", "/SYSV",
                                                          "/dev/shm/", "/anon_hugepage"};
    return std::ranges::any_of(prefixes,
                               [&](auto prefix) { return entry.path.starts_with(prefix); });
}

// glibc aligns the heaps of its other arenas to their largest size, and starts each with a header.
// Returns the accessible size of the one at `start`, or 0.
uint64_t glibc_heap_at(pid_t pid, const MapEntry& entry, uint64_t start) {
    struct Header {
        uint64_t arena;
        uint64_t previous;
        uint64_t size;
        uint64_t accessible_size;
    };
    if (start % glibc_heap_size != 0 || !entry.contains(start) || entry.inode != 0 ||
        !entry.is_writable || entry.resident == 0)
        return 0;
    const Header header = read_value<Header>(pid, start).value_or(Header());
    const bool is_heap = header.arena != 0 && header.arena % glibc_heap_size < 256 &&
                         header.previous % glibc_heap_size == 0 && header.size != 0 &&
                         header.size <= header.accessible_size &&
                         header.accessible_size <= std::min(entry.end - start, glibc_heap_size);
    return is_heap ? header.accessible_size : 0;
}

Purpose purpose_of(pid_t pid, const Area& area, const Area* below, const Survey& survey) {
    const LoadedModule* module = module_at(survey.modules, area.start);
    if (is_session_mapping(area) || (module != nullptr && module->module->is_agent))
        return Purpose::profiler;
    if (module != nullptr) return Purpose::module;
    if (area.path == "[heap]") return Purpose::allocator;
    if (area.path.starts_with("[stack")) return Purpose::stack;
    if (area.path.starts_with("[v") || (area.inode != 0 && !is_shared_memory(area)))
        return Purpose::file;
    if (area.inode != 0) return Purpose::other;
    if (glibc_heap_at(pid, area, area.start) != 0) return Purpose::allocator;
    const bool has_guard = below != nullptr && below->end == area.start && !below->is_readable &&
                           below->inode == 0 && below->size() <= largest_guard;
    return has_guard && area.is_writable ? Purpose::stack : Purpose::other;
}

// The kernel joins neighbouring anonymous mappings. Returns where the first part of this one ends.
// `heaps` are addresses at which one of glibc's may start.
uint64_t end_of_first_part(pid_t pid, const Area& area, const Survey& survey,
                           const std::set<uint64_t>& heaps) {
    if (area.inode != 0) return area.end;
    if (const LoadedModule* module = module_at(survey.modules, area.start))
        return std::min(module->end, area.end);
    if (const uint64_t size = glibc_heap_at(pid, area, area.start)) return area.start + size;
    for (auto heap = heaps.upper_bound(area.start); heap != heaps.end() && *heap < area.end;
         ++heap) {
        if (glibc_heap_at(pid, area, *heap) != 0) return *heap;
    }
    uint64_t first_heap = area.end;
    for (uint64_t start = (area.end - 1) & -glibc_heap_size; glibc_heap_at(pid, area, start) != 0;
         start -= glibc_heap_size) {
        first_heap = start;
    }
    return first_heap;
}

// Leaves what comes before the first guard region, or that region as if it were a mapping.
void cut_at_guard(Area& area, const GuardRegions& guards) {
    const auto guard = guards.upper_bound(area.start);
    if (guard == guards.end()) return;
    const auto [end, start] = *guard;
    if (start <= area.start) area.is_readable = area.is_writable = false;
    area.end = std::min(area.end, start <= area.start ? end : start);
}

void add_area(RemoteMemory& memory, Area rest, Survey& survey, const std::set<uint64_t>& heaps,
              const GuardRegions& guards) {
    while (rest.start < rest.end) {
        Area part = rest;
        cut_at_guard(part, guards);
        part.end = rest.start = end_of_first_part(memory.pid(), part, survey, heaps);
        if (rest.start < rest.end) {
            part.resident = part.anonymous =
                std::min(rest.anonymous, memory.count_resident(part.start, part.end));
            rest.resident -= part.resident;
            rest.anonymous -= part.anonymous;
        }
        part.purpose = purpose_of(memory.pid(), part,
                                  survey.areas.empty() ? nullptr : &survey.areas.back(), survey);
        survey.areas.push_back(std::move(part));
    }
}

}  // namespace

bool is_session_mapping(const MapEntry& entry) {
    return entry.path.starts_with("/memfd:") && entry.path.ends_with(session_name);
}

const Area* Survey::area_at(uint64_t address) const {
    const auto next = std::ranges::upper_bound(areas, address, {}, &Area::end);
    return next != areas.end() && next->contains(address) ? &*next : nullptr;
}

bool Survey::may_call_sbrk() const {
    using namespace std::string_view_literals;
    return std::ranges::any_of(modules, [](const LoadedModule& loaded) {
        const Module& module = *loaded.module;
        if (module.is_agent || is_glibcs("libc", module.row.path)) return false;
        const unwind::Region names = module.file->image().section_contents(".dynstr");
        const std::string_view text(reinterpret_cast<const char*>(names.data), names.size);
        return text.find("\0sbrk\0"sv) != text.npos;
    });
}

bool Survey::has_second_libc() const {
    return std::ranges::count_if(modules, [](const LoadedModule& loaded) {
               return is_glibcs("libc", loaded.module->row.path);
           }) > 1;
}

Survey survey_memory(RemoteMemory& memory, ModuleCatalog& catalog, std::span<const Block> blocks,
                     bool uses_glibc) {
    std::vector<MapEntry> maps = read_smaps(memory.pid());
    Survey survey{.modules = find_loaded_modules(memory.pid(), maps, catalog),
                  .uses_glibc = uses_glibc};
    std::set<uint64_t> heaps;
    for (const Block& block : blocks) heaps.insert(block.address & -glibc_heap_size);
    const GuardRegions guards = find_guard_regions(memory.pid(), maps);
    for (MapEntry& entry : maps) add_area(memory, {std::move(entry)}, survey, heaps, guards);
    for (const Block& block : blocks) {
        const Area* area = survey.area_at(block.address);
        if (area == nullptr || area->inode != 0) continue;
        Purpose& purpose = survey.areas[area - survey.areas.data()].purpose;
        if (purpose != Purpose::other && purpose != Purpose::stack) continue;
        // glibc's heaps are known already. Its other blocks have mappings of their own.
        purpose = uses_glibc ? Purpose::other : Purpose::allocator;
    }
    return survey;
}

profile::MemorySplit split_memory(RemoteMemory& memory, const Survey& survey,
                                  std::span<const Block> blocks) {
    std::vector<uint64_t> in_blocks(survey.areas.size());
    for (const Block& block : blocks) {
        const uint64_t address = block.address & ~wire::custom_block;
        const Area* area = survey.area_at(address);
        if (area == nullptr || area->purpose != Purpose::other) continue;
        uint64_t& bytes = in_blocks[area - survey.areas.data()];
        if (bytes >= area->resident) continue;
        // The pool of a custom allocator counts as a whole.
        bytes += address != block.address
                     ? area->resident
                     : memory.count_resident(address, std::min(address + block.size, area->end));
    }
    profile::MemorySplit split;
    for (size_t i = 0; i < survey.areas.size(); ++i) {
        const Area& area = survey.areas[i];
        if (area.purpose == Purpose::module || area.purpose == Purpose::file) {
            (area.purpose == Purpose::module ? split.static_data : split.mappings) +=
                area.anonymous;
            split.files += area.resident - std::min(area.resident, area.anonymous);
        } else if (area.purpose == Purpose::stack) {
            split.stacks += area.resident;
        } else if (area.purpose == Purpose::profiler) {
            split.profiler += area.resident;
        } else {
            // jemalloc and mimalloc reserve no swap, also for areas with no live block in them.
            const bool is_allocator =
                area.purpose == Purpose::allocator || (!survey.uses_glibc && area.is_unreserved);
            const uint64_t heap =
                is_allocator ? area.resident : std::min(area.resident, in_blocks[i]);
            split.allocator += heap;
            split.mappings += area.resident - heap;
        }
    }
    return split;
}

}  // namespace sonde::capture
