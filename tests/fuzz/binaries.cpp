// The targets for what Sonde reads of programs: ELF, DWARF, unwind tables and lists of symbols.
#include <set>

#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "symbols/arguments.h"
#include "symbols/code_blocks.h"
#include "symbols/demangle.h"
#include "symbols/elf_image.h"
#include "symbols/function_ranges.h"
#include "symbols/jit_map.h"
#include "symbols/kernel_symbols.h"
#include "symbols/linkage.h"
#include "symbols/locations.h"
#include "symbols/source_files.h"
#include "symbols/variables.h"
#include "unwind/cursor.h"
#include "unwind/rule.h"
#include "unwind/stack_copy.h"

namespace sonde::fuzz {
namespace {

constexpr uint64_t stack_address = 0x7ffc0000;

unwind::Registers registers_at(uint64_t pc) {
    unwind::Registers registers;
    for (unsigned number = 0; number < unwind::pc_register; ++number) {
        registers.set(number, stack_address + 8 * number);
    }
    registers.set(unwind::pc_register, pc);
    return registers;
}

void unwind_from(const unwind::FrameTable& table, uint64_t pc, std::string_view stack) {
    constexpr int most_steps = 8;
    unwind::StackCopy memory(stack_address, stack);
    unwind::Cursor cursor(registers_at(pc));
    for (int step = 0; step < most_steps; ++step) {
        const unwind::FrameRow row = unwind::find_row(table, cursor.pc());
        unwind::reduce(row);
        if (cursor.step(row, memory) != unwind::Step::caller) return;
    }
}

// Some in each of the first functions, and the entry point.
std::set<uint64_t> addresses_in(const std::shared_ptr<const symbols::ElfFile>& file) {
    constexpr size_t enough = 48;
    std::set<uint64_t> addresses = {file->image().header().e_entry};
    symbols::Linkage linkage(file);
    linkage.is_static_program();
    linkage.constants();
    linkage.find_full_symbols(/*or_debug_file=*/false);
    linkage.for_each_function([&](const symbols::LinkedFunction& function) {
        if (addresses.size() >= enough) return;
        for (const uint64_t thirds : {0, 1, 2}) {
            addresses.insert(function.address + function.size / 3 * thirds);
        }
    });
    for (const std::string_view name : {".plt", ".plt.got", ".plt.sec", ".text"}) {
        const Elf64_Shdr* section = file->image().find_section(name);
        if (section != nullptr) addresses.insert(section->sh_addr + section->sh_size / 2);
    }
    return addresses;
}

void describe(symbols::Symbolizer& module, uint64_t address, uint64_t offset,
              std::string_view stack) {
    const std::vector<symbols::Symbol> found = module.resolve(offset);
    require(!found.empty(), "every address has a function");
    symbols::demangle(std::string(found.front().symbol));
    require(module.same_for(offset) > 0, "a line has a size");
    symbols::expect_source(module, offset, found.front().file);
    unwind::StackCopy memory(stack_address, stack);
    const auto arguments = symbols::read_arguments(
        module, offset, {registers_at(address), stack_address + 256, 0, address % 2 == 1}, memory);
    require(arguments.size() == found.size(), "each function has a list of arguments");
}

void list_code(symbols::Symbolizer& module, uint64_t offset) {
    const auto piece = symbols::find_piece(module, offset);
    if (!piece) return;
    auto block = symbols::read_block(module, *piece, [](const symbols::Symbol& symbol) {
        return profile::SourceLine{.line = symbol.line};
    });
    if (block) symbols::disassemble(*block);
}

void find_breakpoints(symbols::Symbolizer& module, const symbols::Symbol& symbol) {
    symbols::find_function(module, symbol.symbol);
    symbols::find_function(module, "area");
    symbols::find_line(module, symbol.file, symbol.line);
    symbols::list_function_names(module);
    symbols::list_file_names(module);
}

}  // namespace

void read_elf(std::string_view bytes) {
    // In memory, unlike in a mapping, a read past the end is seen. The path leads to split DWARF.
    const auto file = std::make_shared<const symbols::ElfFile>(std::string(bytes), "programs/any");
    symbols::DebugSearch search{.directories = {}};
    symbols::Symbolizer module(file, search);
    std::vector<uint64_t> offsets;
    for (const uint64_t address : addresses_in(file)) {
        unwind_from(file->frame_table(), address, bytes);
        const auto offset = file->offset_of(address);
        if (!offset) continue;
        describe(module, address, *offset, bytes);
        offsets.push_back(*offset);
    }
    if (!offsets.empty()) {
        const uint64_t offset = offsets[offsets.size() / 2];
        list_code(module, offset);
        find_breakpoints(module, module.resolve(offset).front());
    }
    symbols::FunctionRanges(file).find_named("paint");
    symbols::find_export(*file, "main");
    symbols::Variables(file).name_at(file->image().header().e_entry + bytes.size());
    module.warm_up();
}

void read_call_frames(std::string_view bytes) {
    constexpr size_t most_records = 32;
    unwind::FrameTable table{.records = symbols::as_region(bytes)};
    table.records.address = 0x100000;
    std::optional<uint64_t> at = table.records.address;
    for (size_t count = 0; at && count < most_records; ++count) {
        if (const auto record = unwind::read_record(table.records, *at)) {
            const unwind::IndexEntry entry{0, static_cast<int32_t>(*at - record->start)};
            table.index = reinterpret_cast<const uint8_t*>(&entry);
            table.index_size = 1;
            table.index_base = record->start;
            const uint64_t middle = record->start + (record->end - record->start) / 2;
            for (const uint64_t pc : {record->start, middle, record->end - 1}) {
                unwind_from(table, pc, bytes);
            }
        }
        at = unwind::next_record(table.records, *at);
    }
    // The same bytes as .eh_frame_hdr.
    table = {.records = table.records};
    if (unwind::read_frame_header(table.records, table)) {
        unwind_from(table, table.records.address, bytes);
    }
}

void read_symbol_lists(std::string_view text) {
    symbols::KernelSymbols kernel;
    const size_t half = text.size() / 2;
    kernel.add_lines(text.substr(half - kernel.add_lines(text.substr(0, half)).size()));
    kernel.knows(UINT64_MAX / 2);
    kernel.finish();
    kernel.name_at(kernel.address_of("schedule") + 1);
    kernel.name_at(UINT64_MAX);
    for (size_t start = 0, end = 0; end != text.npos; start = end + 1) {
        end = text.find('\n', start);
        const auto entry = symbols::parse_jit_entry(text.substr(start, end - start));
        require(!entry || entry->start < entry->end, "generated code has a size");
    }
}

}  // namespace sonde::fuzz
