#include "agent/modules.h"

#include <algorithm>
#include <span>

#include "agent/dynamic_symbols.h"
#include "agent/memory.h"
#include "agent/session.h"

namespace sonde::agent {

constinit unwind::RuleCache rule_cache;
constinit AddressRange loader_range{};

namespace {

// Two threads may both add a module, and both announce it. That does no harm.
struct Module {
    std::atomic<wire::SlotState> state;
    std::atomic<bool> is_announced;
    AddressRange range;
    AddressRange own_range;  // Kept, since `segments` is unmapped before an unloading is seen.
    uint64_t bias;
    const char* path;  // The loader's own string.
    std::span<const Elf64_Phdr> segments;

    bool is_active() const {
        return state.load(std::memory_order_acquire) == wire::SlotState::active;
    }
};

// glibc's struct dl_find_object, which older headers lack.
struct FoundObject {
    uint64_t flags;
    const Elf64_Ehdr* start;
    const void* end;
    const link_map* module;
    std::array<uint64_t, 8> unused;
};

constinit std::array<Module, 8192> modules{};
constinit std::atomic<uint32_t> modules_used{};
int (*find_object)(uint64_t, FoundObject*) = nullptr;
decltype(dl_iterate_phdr)* each_object = nullptr;

std::span<Module> used_modules() { return {modules.data(), modules_used.load()}; }

AddressRange range_of(uint64_t bias, std::span<const Elf64_Phdr> segments) {
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    for (const Elf64_Phdr& segment : segments) {
        if (segment.p_type != PT_LOAD) continue;
        start = std::min(start, page_start(segment.p_vaddr));
        end = std::max(end, segment.p_vaddr + segment.p_memsz);
    }
    return start < end ? AddressRange{bias + start, end - start} : AddressRange{};
}

// The kernel maps the loader, and leaves the gap before its data free. Where that is 2 MB, as on
// RHEL 8, other libraries are loaded into it: so a module's range does not settle what it holds.
AddressRange segment_at(uint64_t address, uint64_t bias, std::span<const Elf64_Phdr> segments) {
    for (const Elf64_Phdr& segment : segments) {
        const uint64_t start = page_start(bias + segment.p_vaddr);
        const AddressRange pages{start,
                                 page_end(bias + segment.p_vaddr + segment.p_memsz - 1) - start};
        if (segment.p_type == PT_LOAD && pages.contains(address)) return pages;
    }
    return {};
}

// The loader's ends with its code, so that no two overlap.
AddressRange own_range_of(const Module& module) {
    const AddressRange code = segment_at(_r_debug.r_brk, module.bias, module.segments);
    if (code.size == 0) return module.range;
    return {module.range.start, code.start + code.size - module.range.start};
}

void add_module(uint64_t bias, const char* path, std::span<const Elf64_Phdr> segments) {
    for (uint32_t index = 0; index < modules.size(); ++index) {
        Module& module = modules[index];
        auto expected = wire::SlotState::free;
        if (module.state.load() != expected ||
            !module.state.compare_exchange_strong(expected, wire::SlotState::claimed)) {
            continue;
        }
        module.is_announced = false;
        module.range = range_of(bias, segments);
        module.bias = bias;
        module.path = path;
        module.segments = segments;
        module.own_range = own_range_of(module);
        wire::raise_to(modules_used, index + 1);
        module.state.store(wire::SlotState::active);
        return;
    }
}

// For dl_iterate_phdr: adds the module that holds an address, or every module if that is 0.
int add_if_wanted(dl_phdr_info* object, size_t /*size*/, void* wanted) {
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    const auto address = reinterpret_cast<uint64_t>(wanted);
    if (address != 0 && segment_at(address, object->dlpi_addr, segments).size == 0) return 0;
    add_module(object->dlpi_addr, object->dlpi_name, segments);
    return address != 0 ? 1 : 0;
}

const Elf64_Ehdr* header_at(uint64_t address) {
    const auto* header = reinterpret_cast<const Elf64_Ehdr*>(address);
    return std::string_view(reinterpret_cast<const char*>(header), SELFMAG) == ELFMAG ? header
                                                                                      : nullptr;
}

void discover_module(uint64_t address) {
    if (find_object != nullptr) {
        FoundObject found{};
        if (find_object(address, &found) != 0) return;
        const auto start = reinterpret_cast<uint64_t>(found.start);
        const Elf64_Ehdr* header = is_readable(start) ? header_at(start) : nullptr;
        if (header != nullptr &&
            header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) <= wire::page_size) {
            const auto* segments = reinterpret_cast<const Elf64_Phdr*>(start + header->e_phoff);
            return add_module(found.module->l_addr, found.module->l_name,
                              {segments, header->e_phnum});
        }
    }
    each_object(add_if_wanted, reinterpret_cast<void*>(address));
}

Module* known_module(uint64_t address) {
    for (Module& module : used_modules()) {
        if (module.is_active() && module.range.contains(address) &&
            segment_at(address, module.bias, module.segments).size != 0) {
            return &module;
        }
    }
    return nullptr;
}

Module* module_at(uint64_t address) {
    if (Module* module = known_module(address)) return module;
    discover_module(address);
    return known_module(address);
}

// The readable bytes from `address` to the end of its segment.
unwind::Region rest_of_segment(const Module& module, uint64_t address) {
    for (const Elf64_Phdr& segment : module.segments) {
        const uint64_t offset = address - module.bias - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_R) != 0 &&
            offset < segment.p_filesz) {
            return {reinterpret_cast<const uint8_t*>(address), segment.p_filesz - offset, address};
        }
    }
    return {};
}

unwind::FrameTable frame_table_of(const Module& module) {
    unwind::FrameTable table;
    for (const Elf64_Phdr& segment : module.segments) {
        if (segment.p_type != PT_GNU_EH_FRAME) continue;
        const unwind::Region header = rest_of_segment(module, module.bias + segment.p_vaddr);
        if (const auto records = unwind::read_frame_header(header, table)) {
            table.records = rest_of_segment(module, *records);
        }
    }
    if (loader_range.contains(module.range.start)) {
        const Elf64_Ehdr* header = header_at(module.range.start);
        if (header != nullptr) table.entry_point = module.bias + header->e_entry;
    }
    return table;
}

unwind::Region find_note(const Module& module, std::string_view wanted_owner, uint32_t type) {
    for (const Elf64_Phdr& segment : module.segments) {
        if (segment.p_type != PT_NOTE) continue;
        // Notes that need 8 are whole multiples of it, and mold puts the others in with them.
        constexpr uint64_t alignment = 4;
        unwind::ByteReader bytes(rest_of_segment(module, module.bias + segment.p_vaddr));
        unwind::ByteReader notes(bytes.take(segment.p_filesz));
        while (!notes.at_end()) {
            const auto note = notes.read<Elf64_Nhdr>();
            const unwind::Region owner = notes.take(note.n_namesz);
            notes.take(-notes.address() % alignment);
            const unwind::Region contents = notes.take(note.n_descsz);
            if (note.n_type == type && owner.size == wanted_owner.size() + 1 &&
                __builtin_memcmp(owner.data, wanted_owner.data(), wanted_owner.size()) == 0) {
                return contents;
            }
            notes.take(-notes.address() % alignment);
        }
    }
    return {};
}

wire::ModuleRecord record_of(const Module& module) {
    const AddressRange range = module.own_range;
    return {.start = range.start, .end = range.start + range.size, .bias = module.bias};
}

void send_load(const Module& module, Ring& ring) {
    wire::ModuleRecord record = record_of(module);
    const unwind::Region build_id = find_note(module, "GNU", NT_GNU_BUILD_ID);
    if (build_id.size <= record.build_id.size()) {
        record.build_id_size = build_id.size;
        std::copy_n(build_id.data, build_id.size, record.build_id.begin());
    }
    record.path_size = std::min(std::string_view(module.path).size(), wire::longest_path);
    ring.send_bytes(wire::Kind::load, &record, sizeof record, {module.path, record.path_size});
}

unwind::FrameRow row_in(Module& module, uint64_t pc, Ring& ring) {
    if (!module.is_announced.load()) {
        send_load(module, ring);
        ring.wait_until_read();
        module.is_announced.store(true);
    }
    return unwind::find_row(frame_table_of(module), pc);
}

}  // namespace

void start_modules() {
    bind(find_object, find_in_glibc("_dl_find_object"));
    bind(each_object, find_in_glibc("dl_iterate_phdr"));
    if (modules_used != 0) rule_cache.forget(0, UINT64_MAX);
    for (Module& module : used_modules()) module.state = wire::SlotState::free;
    // Otherwise the first sight of each would take the loader's lock.
    if (find_object == nullptr) each_object(add_if_wanted, nullptr);
    loader_range = module_range(_r_debug.r_brk);
}

AddressRange module_range(uint64_t address) {
    const Module* module = module_at(address);
    return module != nullptr ? module->own_range : AddressRange{};
}

unwind::Region note_of_module(uint64_t address, std::string_view owner, uint32_t type) {
    const Module* module = module_at(address);
    return module != nullptr ? find_note(*module, owner, type) : unwind::Region();
}

AddressRange data_of_module(uint64_t address, size_t index) {
    const Module* module = module_at(address);
    if (module == nullptr) return {};
    const auto data = std::ranges::find_if(module->segments, [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 && index-- == 0;
    });
    if (data == module->segments.end()) return {};
    return {module->bias + data->p_vaddr, data->p_memsz};
}

unwind::FrameRow row_at(uint64_t pc, Ring& ring) {
    Module* module = module_at(pc);
    return module != nullptr ? row_in(*module, pc, ring) : unwind::FrameRow();
}

unwind::Rule learn_rule(uint64_t return_address, Ring& ring) {
    Module* module = module_at(return_address - 1);
    // A library may later be loaded where such code is, so its rule is not kept.
    if (module == nullptr) return unwind::reduce(unwind::FrameRow());
    const unwind::Rule rule = unwind::reduce(row_in(*module, return_address - 1, ring));
    rule_cache.insert(return_address, rule);
    return rule;
}

void announce_modules_again(Ring& ring) {
    for (const Module& module : used_modules()) {
        if (module.is_active() && module.is_announced) send_load(module, ring);
    }
}

void note_free_by_loader(const void* block, Ring* ring) {
    for (Module& module : used_modules()) {
        if (!module.is_active() || module.path != block) continue;
        const wire::ModuleRecord record = record_of(module);
        if (module.is_announced) {
            rule_cache.forget(record.start, record.end);
            if (ring != nullptr) ring->send_bytes(wire::Kind::unload, &record, sizeof record);
            begin_epoch();
        }
        module.state.store(wire::SlotState::free);
    }
}

int protection_at(uint64_t address) {
    const Module* module = module_at(address);
    if (module == nullptr) return PROT_NONE;
    int protection = PROT_NONE;
    for (const Elf64_Phdr& segment : module->segments) {
        const uint64_t start = module->bias + segment.p_vaddr;
        const uint64_t end = start + segment.p_memsz;
        if (segment.p_type == PT_GNU_RELRO && address >= page_start(start) &&
            address < page_start(end)) {
            return PROT_READ;
        }
        if (segment.p_type == PT_LOAD && address >= start && address < end) {
            protection = PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                         ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
        }
    }
    return protection;
}

}  // namespace sonde::agent
