#include "capture/stacks/breakpoints.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "capture/process/glibc_files.h"
#include "symbols/bytes.h"

namespace sonde::capture::stacks {
namespace {

// Writes through it reach code too. It stays with the image, whatever becomes of the thread.
base::Descriptor open_memory(pid_t tid) {
    return base::Descriptor(open(proc_path(tid, "mem").c_str(), O_RDWR | O_CLOEXEC));
}

uint64_t entry_point(pid_t tid) {
    const std::string vector = base::read_file(proc_path(tid, "auxv")).value_or("");
    for (symbols::ByteReader reader(symbols::as_region(vector)); !reader.at_end();) {
        if (reader.read<uint64_t>() == AT_ENTRY) return reader.read<uint64_t>();
        reader.read<uint64_t>();
    }
    return 0;
}

}  // namespace

Breakpoints::Breakpoints(pid_t tid) : memory_(open_memory(tid)) {}

Breakpoints::Breakpoints(pid_t tid, const Breakpoints& parent)
    : memory_(open_memory(tid)),
      code_(parent.code_),
      breakpoints_(parent.breakpoints_),
      scratch_(parent.scratch_),
      scratch_original_(parent.scratch_original_) {
    // The fork may have come while another thread was passing a breakpoint.
    if (scratch_ != 0) restore_scratch();
}

std::vector<std::string> Breakpoints::update(pid_t tid, Finder& finder, ModuleCatalog& catalog) {
    const std::vector<MapEntry> maps = read_maps(tid);
    if (maps.empty() && memory_) return {};  // It is being killed.
    if (scratch_ == 0 && !find_scratch(tid, maps)) return {"its code cannot be written to"};
    const Code before = std::exchange(code_, read_code(tid, maps, catalog));
    std::erase_if(breakpoints_, [&](const auto& entry) {
        const LoadedModule* loaded = module_at(code_.modules, entry.first);
        // A file that is deleted or rewritten can come back from the catalog as another module.
        uint8_t byte = 0;
        return (loaded == nullptr || loaded->module != entry.second.module) &&
               !(read(entry.first, bytes_of(byte)) && byte == int3);
    });
    std::vector<std::string> problems;
    for (const LoadedModule& loaded : code_.modules) {
        const LoadedModule* old = module_at(before.modules, loaded.start);
        if (old != nullptr && old->module == loaded.module && old->bias == loaded.bias) continue;
        const Module& module = *loaded.module;
        if (const auto hook = symbols::find_export(*module.file, "_dl_debug_state")) {
            if (Breakpoint* added = set(loaded.bias + hook->start, module)) added->is_loader = true;
        }
        const auto hook = symbols::find_export(*module.file, "sigaction");
        if (hook &&
            (is_glibcs("libc", module.row.path) || is_glibcs("libpthread", module.row.path))) {
            if (Breakpoint* added = set(loaded.bias + hook->start, module))
                added->is_sigaction = true;
        }
        for (const uint64_t address : finder.addresses_in(module)) {
            if (Breakpoint* added = set(loaded.bias + address, module)) {
                added->is_place = true;
            } else {
                problems.push_back(fmt::format("the instruction at {}+{:#x} takes no breakpoint",
                                               base::file_name(module.row.path), address));
            }
        }
    }
    return problems;
}

// The vDSO ends in section headers and padding. Without one, the code at the entry point will do,
// since it runs only once.
bool Breakpoints::find_scratch(pid_t tid, std::span<const MapEntry> maps) {
    const auto vdso = std::ranges::find(maps, "[vdso]", &MapEntry::path);
    const uint64_t in_vdso = vdso != maps.end() ? vdso->end - 2 * sizeof(CodeBytes) : 0;
    for (const uint64_t address : {in_vdso, entry_point(tid)}) {
        if (!read(address, bytes_of(scratch_original_))) continue;
        if (!write(address, bytes_of(scratch_original_))) continue;
        scratch_ = address;
        return true;
    }
    return false;
}

Breakpoints::Breakpoint* Breakpoints::set(uint64_t address, const Module& module) {
    const CodeBytes original = original_at(address);
    uint8_t trap = int3;
    if (!move_instruction(original) || !write(address, bytes_of(trap))) return nullptr;
    return &breakpoints_.try_emplace(address, Breakpoint{original[0], &module}).first->second;
}

void Breakpoints::lift() const {
    for (auto [address, breakpoint] : breakpoints_) {
        // A library may have been unloaded a moment ago, and its addresses used again.
        uint8_t byte = 0;
        if (read(address, bytes_of(byte)) && byte == int3) {
            write(address, bytes_of(breakpoint.original));
        }
    }
}

const Breakpoints::Breakpoint* Breakpoints::find(uint64_t address) const {
    const auto found = breakpoints_.find(address);
    return found != breakpoints_.end() ? &found->second : nullptr;
}

CodeBytes Breakpoints::original_at(uint64_t address) const {
    CodeBytes bytes{};
    read(address, bytes_of(bytes));  // It may stop at the end of the mapping.
    const auto end = breakpoints_.lower_bound(address + bytes.size());
    for (auto next = breakpoints_.lower_bound(address); next != end; ++next) {
        bytes[next->first - address] = next->second.original;
    }
    return bytes;
}

bool Breakpoints::write_scratch(const CodeBytes& bytes) const {
    return write(scratch_, std::as_bytes(std::span(bytes)));
}

bool Breakpoints::read(uint64_t address, std::span<std::byte> bytes) const {
    return pread(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) ==
           std::ssize(bytes);
}

bool Breakpoints::write(uint64_t address, std::span<const std::byte> bytes) const {
    return pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) ==
           std::ssize(bytes);
}

}  // namespace sonde::capture::stacks
