#include "symbols/plt.h"

#include <algorithm>

namespace sonde::symbols {
namespace {

// The instructions that stubs are made of, without their operands.
constexpr std::string_view endbr64 = "\xf3\x0f\x1e\xfa";
constexpr std::string_view move_to_r11d = "\x41\xbb";
constexpr std::string_view bnd_prefix = "\xf2";
constexpr std::string_view jump_through_slot = "\xff\x25";
constexpr std::string_view push_number = "\x68";

bool accept(ByteReader& code, std::string_view instruction) {
    if (!as_text(code.rest()).starts_with(instruction)) return false;
    code.take(instruction.size());
    return true;
}

}  // namespace

bool is_stub_section(std::string_view name) { return name.starts_with(".plt") || name == ".iplt"; }

std::string PltStubs::name_at(uint64_t address) {
    const Elf64_Shdr* section = image_.code_section_at(address);
    const std::string_view section_name = section != nullptr ? image_.name_of(*section) : "";
    const bool is_in_plt = section != nullptr && is_stub_section(section_name);
    if (!is_in_plt && (section != nullptr || !symbols_.name_at(address).empty())) return {};

    const uint64_t base = is_in_plt ? section->sh_addr : 0;
    for (const uint64_t stub_size : {8, 16}) {
        const auto relocation =
            relocation_of_stub(address - (address - base) % stub_size, is_in_plt);
        const std::string_view target = relocation ? target_of(*relocation) : "";
        if (!target.empty()) return std::string(target) + "@plt";
    }
    return std::string(section_name);
}

std::string_view PltStubs::name_in_slot(uint64_t slot) {
    const auto relocation = relocation_of_slot(slot);
    return relocation ? target_of(*relocation) : "";
}

std::optional<Elf64_Rela> PltStubs::relocation_of_stub(uint64_t start, bool is_in_plt) {
    ByteReader code(image_.loaded_from(start));
    if (accept(code, endbr64) && is_in_plt && accept(code, push_number)) {
        // The half of a two-part stub that binds it on the first call.
        const uint64_t row = code.read<uint32_t>();
        return read_at<Elf64_Rela>(dynamic_.plt_relocations, row * sizeof(Elf64_Rela));
    }
    if (accept(code, move_to_r11d)) code.read<uint32_t>();
    accept(code, bnd_prefix);
    if (!accept(code, jump_through_slot)) return std::nullopt;
    const auto distance = code.read<int32_t>();
    const auto relocation = relocation_of_slot(code.address() + distance);
    // Ordinary functions jump through the other kinds of slot too.
    if (relocation && !is_in_plt && ELF64_R_TYPE(relocation->r_info) != R_X86_64_JUMP_SLOT) {
        return std::nullopt;
    }
    return relocation;
}

std::optional<Elf64_Rela> PltStubs::relocation_of_slot(uint64_t slot) {
    if (!slots_) {
        slots_.emplace();
        const Region own_slots = image_.section_contents(".got");
        for (const Region table : {dynamic_.plt_relocations, dynamic_.other_relocations}) {
            for (size_t at = 0; const auto row = read_at<Elf64_Rela>(table, at);
                 at += sizeof *row) {
                const uint32_t type = ELF64_R_TYPE(row->r_info);
                if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
                    type == R_X86_64_IRELATIVE ||
                    (type == R_X86_64_RELATIVE && own_slots.contains(row->r_offset))) {
                    slots_->push_back(*row);
                }
            }
        }
        std::ranges::sort(*slots_, {}, &Elf64_Rela::r_offset);
    }
    const auto found = std::ranges::lower_bound(*slots_, slot, {}, &Elf64_Rela::r_offset);
    if (found == slots_->end() || found->r_offset != slot) return std::nullopt;
    return *found;
}

std::string_view PltStubs::target_of(const Elf64_Rela& relocation) const {
    const uint32_t type = ELF64_R_TYPE(relocation.r_info);
    if (type == R_X86_64_IRELATIVE || type == R_X86_64_RELATIVE) {
        return symbols_.name_at(relocation.r_addend);
    }
    const auto symbol = read_at<Elf64_Sym>(dynamic_.exported.symbols,
                                           ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym));
    return symbol ? string_at(dynamic_.exported.names, symbol->st_name) : "";
}

}  // namespace sonde::symbols
