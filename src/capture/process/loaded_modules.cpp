#include "capture/process/loaded_modules.h"

#include <algorithm>

#include "symbols/elf_image.h"
#include "wire/session.h"

namespace sonde::capture {
namespace {

constexpr uint64_t page_mask = ~uint64_t{wire::page_size - 1};

Module* module_of(pid_t pid, const MapEntry& entry, ModuleCatalog& catalog) {
    if (!entry.is_executable || (entry.inode == 0 && entry.path != "[vdso]")) return nullptr;
    return &catalog.find({.pid = pid,
                          .address = entry.start,
                          .path = entry.path,
                          .inode = entry.inode,
                          .is_live = true});
}

std::optional<LoadedModule> place_module(Module& module, const MapEntry& code) {
    std::optional<uint64_t> bias;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (const Elf64_Phdr& segment : module.file->image().segments()) {
        if (segment.p_type != PT_LOAD) continue;
        lowest = std::min(lowest, segment.p_vaddr & page_mask);
        highest = std::max(highest, (segment.p_vaddr + segment.p_memsz + ~page_mask) & page_mask);
        if ((segment.p_flags & PF_X) != 0 && code.offset >= (segment.p_offset & page_mask) &&
            code.offset < segment.p_offset + segment.p_filesz) {
            bias = code.start - code.offset - (segment.p_vaddr - segment.p_offset);
        }
    }
    if (!bias) return std::nullopt;
    return LoadedModule{&module, *bias, *bias + lowest, *bias + highest};
}

}  // namespace

bool LoadedModule::contains(uint64_t address) const {
    if (address < start || address >= end) return false;
    const uint64_t page = (address - bias) & page_mask;
    return std::ranges::any_of(module->file->image().segments(), [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && page >= (segment.p_vaddr & page_mask) &&
               page < segment.p_vaddr + segment.p_memsz;
    });
}

std::vector<LoadedModule> find_loaded_modules(pid_t pid, std::span<const MapEntry> maps,
                                              ModuleCatalog& catalog) {
    std::vector<LoadedModule> modules;
    for (const MapEntry& entry : maps) {
        if (!modules.empty() && modules.back().contains(entry.start)) continue;
        Module* module = module_of(pid, entry, catalog);
        if (module == nullptr || !module->file) continue;
        const auto placed = place_module(*module, entry);
        // Some programs map a part of their code a second time.
        const auto first = std::ranges::find(maps, placed ? placed->start : 0, &MapEntry::start);
        if (placed && first != maps.end() && first->inode == entry.inode)
            modules.push_back(*placed);
    }
    return modules;
}

const LoadedModule* module_at(std::span<const LoadedModule> modules, uint64_t address) {
    auto before = std::ranges::upper_bound(modules, address, {}, &LoadedModule::start);
    while (before != modules.begin()) {
        if ((--before)->contains(address)) return &*before;
    }
    return nullptr;
}

AddressSpace read_address_space(pid_t pid, std::span<const MapEntry> maps, ModuleCatalog& catalog) {
    AddressSpace code;
    for (const MapEntry& entry : maps) {
        if (Module* module = module_of(pid, entry, catalog)) {
            code.map(entry.start, entry.end, *module, entry.offset);
        } else if (entry.is_executable) {
            code.map(entry.start, entry.end, catalog.code_made_by(pid), entry.start);
        }
    }
    return code;
}

AddressSpace read_address_space(pid_t pid, ModuleCatalog& catalog) {
    const pid_t tid = live_thread(pid);
    return read_address_space(tid, read_maps(tid), catalog);
}

}  // namespace sonde::capture
