#include "translator/core/regions.h"

#include <algorithm>

#include "translator/core/cache.h"
#include "translator/core/session.h"
#include "translator/core/tool.h"
#include "translator/support/containers.h"

namespace sonde::translator {

// Memory that was announced to the recorder at one time, and its answer.
struct Module {
    uint64_t start;
    uint64_t end;
    std::span<wire::FunctionPiece> pieces;
    uint32_t serial;
    uint32_t regions;
};

namespace {

constexpr size_t most_regions = 1 << 21;

Table<Region> regions;  // In order, without overlap.
Pool modules;
uint32_t module_count;

size_t first_ending_after(uint64_t address) {
    return std::partition_point(regions.begin(), regions.end(),
                                [&](const Region& region) { return region.end <= address; }) -
           regions.begin();
}

void announce(Region& region, std::string_view path) {
    const wire::CodeMessage message{region.start, region.end, region.file_offset, region.inode,
                                    static_cast<int32_t>(wire::system_call(SYS_getpid))};
    send(wire::MessageKind::code, {bytes_of(message), bytes_of_text(path)});
    const auto pieces = announced_functions();
    region.module = static_cast<Module*>(modules.allocate(sizeof(Module) + pieces.size_bytes()));
    auto* copies = reinterpret_cast<wire::FunctionPiece*>(region.module + 1);
    std::ranges::copy(pieces, copies);
    *region.module = {region.start, region.end, {copies, pieces.size()}, ++module_count, 1};
    tool().note_code(region.start, region.end);
}

void let_go(Module* module) {
    if (module != nullptr && --module->regions == 0) {
        modules.free(module, sizeof(Module) + module->pieces.size_bytes());
    }
}

void forget_translations(const Region& region) {
    if (!region.is_executable()) return;
    if (!region.is_stable()) return forget_code(region.start, region.end);
    forget_code(region.module->start, region.module->end);
    forget_indirect_targets();
}

// Returns the index of the first region at or after the address.
size_t split_at(uint64_t address) {
    const size_t index = first_ending_after(address);
    if (index == regions.size() || regions[index].start >= address) return index;
    Region upper = regions[index];
    upper.file_offset += upper.inode != 0 ? address - upper.start : 0;
    upper.start = regions[index].end = address;
    if (upper.module != nullptr) ++upper.module->regions;
    regions.replace(index + 1, 0, {&upper, 1});
    return index + 1;
}

bool continues(const Region& lower, const Region& upper) {
    return lower.end == upper.start && lower.protection == upper.protection &&
           lower.module != nullptr && lower.module == upper.module;
}

void join(size_t first, size_t last) {
    for (size_t index = std::min(last, regions.size() - 1); index >= std::max<size_t>(first, 1);
         --index) {
        if (!continues(regions[index - 1], regions[index])) continue;
        regions[index - 1].end = regions[index].end;
        let_go(regions[index].module);
        regions.replace(index, 1, {});
    }
}

}  // namespace

void start_regions() { regions.reserve_items(most_regions); }

void note_unmapping(uint64_t start, uint64_t end) {
    const size_t first = split_at(start);
    const size_t last = split_at(end);
    for (size_t index = first; index < last; ++index) {
        forget_translations(regions[index]);
        let_go(regions[index].module);
    }
    if (last > first) regions.replace(first, last - first, {});
}

void note_mapping(const Region& region, std::string_view path) {
    note_unmapping(region.start, region.end);
    if (!region.is_executable() && !region.is_shared && region.inode == 0) return;
    const size_t index = first_ending_after(region.start);
    regions.replace(index, 0, {&region, 1});
    regions[index].module = nullptr;
    if (region.is_executable()) announce(regions[index], path);
}

void note_protection(uint64_t start, uint64_t end, int protection) {
    const size_t first = split_at(start);
    split_at(end);
    size_t index = first;
    for (uint64_t next = start; next < end;) {
        const uint64_t known = index < regions.size() ? std::min(regions[index].start, end) : end;
        if (known > next) {
            const Region added{next, known, 0};
            next = known;
            if ((protection & PROT_EXEC) == 0) continue;
            regions.replace(index, 0, {&added, 1});
        }
        Region& region = regions[index++];
        if (region.protection != protection) forget_translations(region);
        region.protection = protection;
        if (region.is_executable() && region.module == nullptr) announce(region, {});
        next = region.end;
    }
    if (regions.size() > 0) join(first, index);
}

void note_lost_contents(uint64_t start, uint64_t end) {
    for (size_t index = first_ending_after(start);
         index < regions.size() && regions[index].start < end; ++index) {
        if (!regions[index].is_volatile()) forget_translations(regions[index]);
    }
}

const Region* find_region(uint64_t address) {
    const size_t index = first_ending_after(address);
    return index < regions.size() && regions[index].start <= address ? &regions[index] : nullptr;
}

Function find_function(uint64_t address) {
    const Region* region = find_region(address);
    if (region == nullptr || region->module == nullptr) return {};
    const auto pieces = region->module->pieces;
    const auto after = std::partition_point(pieces.begin(), pieces.end(),
                                            [&](auto& piece) { return piece.start <= address; });
    Function function{.limit = after == pieces.end() ? UINT64_MAX : after->start,
                      .module = region->module->serial,
                      .is_generated = region->inode == 0};
    if (after != pieces.begin() && address < after[-1].end) {
        function.entry = after[-1].entry;
        function.start = after[-1].start;
        function.end = after[-1].end;
        function.is_stub = after[-1].is_stub != 0;
        function.is_selected = after[-1].is_selected != 0;
    }
    return function;
}

}  // namespace sonde::translator
