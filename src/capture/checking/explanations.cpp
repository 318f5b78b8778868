#include "capture/checking/explanations.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "capture/checking/fault_words.h"
#include "capture/process/loaded_modules.h"
#include "symbols/demangle.h"
#include "symbols/elf_image.h"

namespace sonde::capture {
namespace {

using Where = wire::Whereabouts;

constexpr std::string_view nowhere = "not stack'd, malloc'd or (recently) free'd";

std::string with_commas(uint64_t number) {
    return base::format_count(static_cast<int64_t>(number));
}

// "3 bytes inside".
std::string relate_to_block(uint64_t address, const Where& block) {
    if (address < block.start) return with_commas(block.start - address) + " bytes before";
    const uint64_t offset = address - block.start;
    return offset < block.size ? with_commas(offset) + " bytes inside"
                               : with_commas(offset - block.size) + " bytes after";
}

std::string_view segment_at(const symbols::ElfImage& image, uint64_t address) {
    for (const Elf64_Phdr& segment : image.segments()) {
        const uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || offset >= segment.p_memsz) continue;
        if ((segment.p_flags & PF_X) != 0) return "Text";
        if (offset >= segment.p_filesz) return "BSS";
        return (segment.p_flags & PF_W) != 0 ? "Data" : "";
    }
    return "";
}

std::string describe_mapping(const MapEntry& entry) {
    // The translator's heap and shadow are larger than anything that a program maps.
    constexpr uint64_t largest = uint64_t{16} << 30;
    if (entry.size() >= largest || entry.path.starts_with("/memfd:sonde-")) {
        return std::string(nowhere);
    }
    if (entry.path == "[heap]") return "in the brk data segment";
    const std::string rights{entry.is_readable ? 'r' : '-', entry.is_writable ? 'w' : '-',
                             entry.is_executable ? 'x' : '-'};
    return entry.inode == 0 ? fmt::format("in a {} anonymous segment", rights)
                            : fmt::format("in a {} mapped file {} segment", rights, entry.path);
}

std::string_view describe_origin(wire::Origin::Kind kind) {
    switch (kind) {
        case wire::Origin::Kind::heap:
            return "a heap allocation";
        case wire::Origin::Kind::stack:
            return "a stack allocation";
        case wire::Origin::Kind::request:
            return "a client request";
        default:
            return "";
    }
}

}  // namespace

std::vector<Remark> Explainer::explain(const wire::ErrorMessage& error, pid_t pid,
                                       uint32_t stack_owner) {
    std::vector<Remark> remarks;
    if (has_telling_address(error.fault)) {
        remarks = explain_address(error, pid, stack_owner);
    } else if (error.fault == wire::Fault::closed_twice ||
               error.fault == wire::Fault::invalid_descriptor) {
        const Where& where = error.whereabouts;
        if (where.freed != 0) remarks.push_back({"Previously closed", where.freed});
        if (where.allocated != 0) remarks.push_back({"Originally opened", where.allocated});
    }
    if (const std::string_view origin = describe_origin(error.origin.kind); !origin.empty()) {
        remarks.push_back(
            {fmt::format("Uninitialised value was created by {}", origin), error.origin.stack});
    }
    return remarks;
}

std::vector<Remark> Explainer::explain_address(const wire::ErrorMessage& error, pid_t pid,
                                               uint32_t stack_owner) {
    const Where& where = error.whereabouts;
    const auto say = [&](std::string_view place) {
        return fmt::format("Address {:#x} is {}", error.address, place);
    };
    const auto say_block = [&](std::string_view noun, std::string_view state) {
        return say(fmt::format("{} a {} of size {} {}", relate_to_block(error.address, where), noun,
                               with_commas(where.size), state));
    };
    switch (where.kind) {
        case Where::Kind::live_block:
            return {{say_block("block", "alloc'd"), where.allocated}};
        case Where::Kind::freed_block:
            return {{say_block("block", "free'd"), where.freed},
                    {"Block was alloc'd at", where.allocated}};
        case Where::Kind::named_block: {
            const std::string name(where.name.begin(), std::ranges::find(where.name, '\0'));
            return {{say_block(name.empty() ? "block" : name, "client-defined"), where.allocated}};
        }
        case Where::Kind::stack: {
            std::vector<Remark> remarks = {{say(fmt::format("on thread {}'s stack", stack_owner))}};
            if (error.address < where.start) {
                remarks.push_back(
                    {fmt::format("{} bytes below stack pointer", where.start - error.address)});
            }
            return remarks;
        }
        default:
            return {{say(locate_in_maps(error.address, pid))}};
    }
}

std::string Explainer::locate_in_maps(uint64_t address, pid_t pid) {
    const std::vector<MapEntry> maps = read_maps(pid);
    const auto entry =
        std::ranges::find_if(maps, [&](const MapEntry& each) { return each.contains(address); });
    if (entry == maps.end()) return std::string(nowhere);
    const std::vector<LoadedModule> modules = find_loaded_modules(pid, maps, catalog_);
    const LoadedModule* loaded = module_at(modules, address);
    if (loaded == nullptr) return describe_mapping(*entry);
    const Module& module = *loaded->module;
    std::unique_ptr<symbols::Variables>& variables = variables_[&module];
    if (!variables) variables = std::make_unique<symbols::Variables>(module.file);
    const uint64_t linked = address - loaded->bias;
    if (const std::string_view name = variables->name_at(linked); !name.empty()) {
        return fmt::format("{} bytes inside data symbol \"{}\"",
                           linked - variables->start_at(linked), symbols::demangle(name));
    }
    const std::string_view segment = segment_at(module.file->image(), linked);
    return segment.empty() ? describe_mapping(*entry)
                           : fmt::format("in the {} segment of {}", segment, module.row.path);
}

}  // namespace sonde::capture
