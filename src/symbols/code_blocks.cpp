#include "symbols/code_blocks.h"

#include <algorithm>

#include "symbols/demangle.h"
#include "symbols/instructions.h"
#include "symbols/module_tables.h"

namespace sonde::symbols {
namespace {

using profile::CodeBlock;

constexpr uint64_t longest_whole_stretch = 1536;
constexpr uint64_t window_size = 384;
constexpr uint64_t longest_instruction = 15;

// From symbols alone, since the target's unit may cost milliseconds to read.
std::optional<CodeBlock::Label> find_label(ModuleTables& tables, const Decoded& instruction) {
    const uint64_t target = *instruction.target;
    CodeBlock::Label label;
    if (instruction.is_through_slot) {
        label.symbol = tables.stubs->name_in_slot(target);
    } else if (label.symbol = tables.stubs->name_at(target); label.symbol.empty()) {
        label.symbol = tables.symbols->name_at(target);
        label.symbol += tables.symbols->fragment_at(target);
        const Region code = tables.code_around(target);
        if (code.size != 0) label.distance = target - code.address;
        if (code.size != 0 && label.symbol.empty()) {
            label.symbol = tables.unnamed(code.address).symbol;
        }
    }
    return label.symbol.empty() ? std::nullopt : std::optional(label);
}

class PositionTree {
public:
    explicit PositionTree(std::vector<CodeBlock::Position>& positions) : positions_(positions) {}

    uint32_t add(std::optional<uint32_t> caller, const profile::SourceLine& line) {
        const auto next = static_cast<uint32_t>(positions_.size());
        const auto [entry, is_new] = numbers_.try_emplace(
            {caller.value_or(UINT32_MAX), line.function, line.file, line.line}, next);
        if (is_new) positions_.push_back({line, next - caller.value_or(next)});
        return entry->second;
    }

private:
    std::vector<CodeBlock::Position>& positions_;
    absl::flat_hash_map<std::tuple<uint32_t, profile::FunctionId, profile::FileId, uint32_t>,
                        uint32_t>
        numbers_;
};

void place_instructions(ModuleTables& tables, const std::vector<Decoded>& code, CodeBlock& block,
                        const std::function<profile::SourceLine(const Symbol&)>& line_of) {
    block.positions.clear();
    block.spans.clear();
    PositionTree tree(block.positions);
    for (const Decoded& instruction : code) {
        const std::vector<Symbol> symbols = tables.look_up(instruction.address);
        std::optional<uint32_t> position;
        for (auto symbol = symbols.rbegin(); symbol != symbols.rend(); ++symbol) {
            position = tree.add(position, line_of(*symbol));
        }
        if (block.spans.empty() || block.spans.back().position != *position) {
            block.spans.push_back({0, *position});
        }
        block.spans.back().size += instruction.size;
    }
}

}  // namespace

std::optional<CodePiece> find_piece(Symbolizer& module, uint64_t file_offset) {
    const ModuleTables& tables = module.tables();
    const auto address = tables.module->address_of(file_offset);
    const Region code = address ? tables.code_around(*address) : Region{};
    if (code.size == 0) return std::nullopt;
    const AddressRange stretch{code.address, code.address + code.size};
    if (code.size <= longest_whole_stretch) return CodePiece{stretch, stretch};
    const uint64_t start = *address - (*address - stretch.start) % window_size;
    return CodePiece{stretch, {start, std::min(start + window_size, stretch.end)}};
}

std::optional<CodeBlock> read_block(
    Symbolizer& module, const CodePiece& piece,
    const std::function<profile::SourceLine(const Symbol&)>& line_of) {
    ModuleTables& tables = module.tables();
    const auto [stretch, window] = piece;
    // Only decoding from the stretch's start tells where instructions start.
    const uint64_t end = std::min(stretch.end, window.end + longest_instruction);
    const Region loaded = tables.module->image().loaded_from(stretch.start);
    std::vector<Decoded> code = decode(slice(loaded, 0, end - stretch.start));
    std::erase_if(code, [&](const Decoded& instruction) {
        return instruction.end() <= piece.window.start || instruction.address >= piece.window.end;
    });
    if (code.empty()) return std::nullopt;

    const uint64_t start = code.front().address;
    CodeBlock block{.offset = tables.module->offset_of(start).value_or(0),
                    .address = start,
                    .stretch_address = stretch.start,
                    .stretch_size = stretch.end - stretch.start,
                    .bytes = std::string(
                        as_text(slice(loaded, start - stretch.start, code.back().end() - start)))};
    const bool is_fragment = !tables.symbols->fragment_at(start).empty();
    place_instructions(tables, code, block, line_of);
    for (const Decoded& instruction : code) {
        if (!instruction.target || (stretch.contains(*instruction.target) && !is_fragment))
            continue;
        if (auto label = find_label(tables, instruction)) {
            label->instruction = instruction.address - start;
            block.labels.push_back(std::move(*label));
        }
    }
    return tables.is_readable() ? std::optional(std::move(block)) : std::nullopt;
}

void find_positions(Symbolizer& module, CodeBlock& block,
                    const std::function<profile::SourceLine(const Symbol&)>& line_of) {
    Region bytes = as_region(block.bytes);
    bytes.address = block.address;
    const std::vector<Decoded> code = decode(bytes);
    place_instructions(module.tables(), code, block, line_of);
    // A label of stripped code is its module's name and an address.
    auto instruction = code.begin();
    for (CodeBlock::Label& label : block.labels) {
        while (instruction != code.end() &&
               instruction->address < block.address + label.instruction) {
            ++instruction;
        }
        if (instruction == code.end()) break;
        if (!instruction->target || label.symbol.find("+0x") == std::string::npos) continue;
        const SymbolTable& table = *module.tables().symbols;
        if (const std::string_view name = table.name_at(*instruction->target); !name.empty()) {
            label.symbol = std::string(name).append(table.fragment_at(*instruction->target));
        }
    }
}

void disassemble(CodeBlock& block) {
    Region bytes = as_region(block.bytes);
    bytes.address = block.address;
    block.instructions.clear();
    auto label = block.labels.begin();
    for (const Decoded& decoded : decode(bytes)) {
        const auto start = static_cast<uint32_t>(decoded.address - block.address);
        CodeBlock::Instruction instruction{start, decoded.size,
                                           format_instruction(slice(bytes, start))};
        if (!decoded.is_through_slot) instruction.target = decoded.target.value_or(0);
        if (label != block.labels.end() && label->instruction == start) {
            std::string_view symbol = label->symbol;
            const bool is_fragment = symbol.ends_with(".cold") || symbol.ends_with(".part");
            if (is_fragment) symbol = symbol.substr(0, symbol.rfind('.'));
            instruction.callee = demangle(symbol) + label->symbol.substr(symbol.size());
            instruction.distance = label->distance;
            ++label;
        }
        block.instructions.push_back(std::move(instruction));
    }
}

}  // namespace sonde::symbols
