#include "symbols/symbolizer.h"

#include <algorithm>

#include "symbols/module_tables.h"

namespace sonde::symbols {

using profile::SymbolLevel;

Symbolizer::Symbolizer(std::shared_ptr<const ElfFile> file, DebugSearch& search)
    : tables_(std::make_unique<ModuleTables>(std::move(file), search)) {
    tables_->is_readable();
}

Symbolizer::~Symbolizer() = default;

std::vector<Symbol> Symbolizer::resolve(uint64_t file_offset) {
    return std::move(resolve_all({&file_offset, 1}).front());
}

std::vector<std::vector<Symbol>> Symbolizer::resolve_all(std::span<const uint64_t> file_offsets) {
    std::vector<std::vector<Symbol>> answers(file_offsets.size());
    for (size_t i = 0; i < answers.size() && tables_->level != SymbolLevel::unreadable; ++i) {
        const auto address = tables_->module->address_of(file_offsets[i]);
        if (address) answers[i] = tables_->look_up(*address);
    }
    const bool is_readable = tables_->is_readable();
    for (size_t i = 0; i < answers.size(); ++i) {
        if (!is_readable || answers[i].empty()) answers[i] = {tables_->unnamed(file_offsets[i])};
    }
    return answers;
}

uint32_t Symbolizer::same_for(uint64_t file_offset) {
    const auto address = tables_->module->address_of(file_offset);
    if (!address || tables_->level != SymbolLevel::lines) return UINT32_MAX;
    return std::clamp<uint64_t>(tables_->debug_info->same_until(*address) - *address, 1,
                                UINT32_MAX);
}

void Symbolizer::warm_up() {
    if (tables_->debug_info) tables_->debug_info->warm_up();
}

SymbolLevel Symbolizer::level() const { return tables_->level; }
const std::string& Symbolizer::problem() const { return tables_->problem; }

}  // namespace sonde::symbols
