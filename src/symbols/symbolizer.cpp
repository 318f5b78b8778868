#include "symbols/symbolizer.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "symbols/plt.h"

namespace sonde::symbols {

struct Symbolizer::State {
    explicit State(std::shared_ptr<const ElfFile> module)
        : file(std::move(module)),
          dynamic(find_dynamic_tables(file->image())),
          full(find_symbol_section(file->image(), SHT_SYMTAB)),
          symbols(*file, full, dynamic),
          stubs(file->image(), dynamic, symbols) {}

    std::shared_ptr<const ElfFile> file;
    DynamicTables dynamic;
    SymbolSection full;
    SymbolTable symbols;
    PltStubs stubs;
    std::set<std::string> strings;
    std::string problem;
};

Symbolizer::Symbolizer(std::shared_ptr<const ElfFile> file, DebugSearch& /*search*/)
    : state_(std::make_unique<State>(std::move(file))) {}

Symbolizer::~Symbolizer() = default;

std::vector<Symbol> Symbolizer::resolve(uint64_t file_offset) {
    const uint64_t address = state_->file->address_of(file_offset).value_or(file_offset);
    std::string name = state_->stubs.name_at(address);
    if (name.empty()) name = state_->symbols.name_at(address);
    const bool is_named = !name.empty();
    if (!is_named) {
        const auto record = unwind::find_record(state_->file->frame_table(), address);
        name = fmt::format("{}+{:#x}", base::file_name(state_->file->path()),
                           record ? record->start : address);
    }
    return {{*state_->strings.insert(name).first, is_named}};
}

void Symbolizer::warm_up() {}

profile::SymbolLevel Symbolizer::level() const {
    return state_->full.symbols.size != 0 ? profile::SymbolLevel::functions
                                          : profile::SymbolLevel::exported;
}

const std::string& Symbolizer::problem() const { return state_->problem; }

}  // namespace sonde::symbols
