#include "symbols/locations.h"

#include <dwarf.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/function_name.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_values.h"
#include "symbols/instructions.h"
#include "symbols/module_tables.h"
#include "symbols/paths.h"

namespace sonde::symbols {
namespace {

using base::FunctionName;
using Scope = UnitIndex::Scope;

// The addresses that run exactly as often as `start` does, from it on: up to a jump or its target.
std::vector<uint64_t> straight_run(const ModuleTables& tables, uint64_t start) {
    const std::vector<Decoded> code = decode(tables.code_around(start));
    std::set<uint64_t> targets;
    for (const Decoded& instruction : code) {
        if (instruction.is_jump && instruction.target) targets.insert(*instruction.target);
    }
    std::vector<uint64_t> run{start};
    for (auto next = std::ranges::find(code, start, &Decoded::address);
         next != code.end() && !next->is_jump && !targets.contains(next->end()); ++next) {
        run.push_back(next->end());
    }
    return run;
}

class FunctionSearch {
public:
    FunctionSearch(ModuleTables& tables, std::string_view name)
        : tables_(tables), name_(name), wanted_(demangle(name)) {}

    std::vector<uint64_t> run() {
        search_symbols();
        if (tables_.debug_info) search_units(*tables_.debug_info);
        std::vector<uint64_t> addresses(inlined_.begin(), inlined_.end());
        for (const uint64_t start : starts_) {
            if (!barred_.contains(start)) addresses.push_back(after_prologue(start));
        }
        std::ranges::sort(addresses);
        addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
        return addresses;
    }

private:
    bool is_wanted(std::string_view symbol) const {
        return symbol == name_ || wanted_.means(FunctionName(demangle(symbol)));
    }

    void search_symbols() {
        // What a mangled name must hold, to be worth demangling.
        std::string_view word = wanted_.plain();
        if (word.starts_with('~')) word.remove_prefix(1);
        if (word.starts_with("operator") || word.starts_with('{')) word = {};

        const std::vector<SymbolTable::Listed> functions = tables_.symbols->list();
        bool is_indirect = false;
        for (const SymbolTable::Listed& function : functions) {
            const bool is_barred =
                function.is_indirect || !fragment_suffix(function.symbol).empty();
            if (function.symbol == name_ && !function.is_indirect) {
                starts_.insert(function.start);
                continue;
            }
            if (is_barred) barred_.insert(function.start);
            if (function.symbol.find(word) == std::string_view::npos ||
                !is_wanted(source_name(function.symbol))) {
                continue;
            }
            is_indirect |= function.is_indirect;
            if (!is_barred) starts_.insert(function.start);
        }
        if (!is_indirect) return;
        for (const SymbolTable::Listed& function : functions) {
            if (is_version_of(function.symbol, wanted_.plain())) starts_.insert(function.start);
        }
    }

    void search_units(DebugInfo& debug) {
        // The source can know a function by another name: malloc is __libc_malloc.
        std::set<std::string_view> aliases;
        for (const uint64_t start : starts_) aliases.insert(debug.function_at(start).name());
        aliases.erase("");
        for (Unit* unit : debug.units()) {
            const UnitIndex& index = debug.cache().index(*unit);
            for (uint32_t number = 0; number < index.scopes().size(); ++number) {
                const Scope& scope = index.scopes()[number];
                const Node node({unit, scope.entry});
                const std::string_view name = node.name();
                if (!name.starts_with(wanted_.plain()) && !aliases.contains(name)) continue;
                const SourceFunction function = debug.names().describe(node.ref());
                if (name != name_ && !is_wanted(function.symbol)) continue;
                if (scope.caller == UnitIndex::none) {
                    starts_.insert(entry_of(node, scope));
                } else if (!is_part_of_itself(read_entry(node.ref()), function)) {
                    const uint64_t entry =
                        node[DW_AT_entry_pc] ? entry_of(node, scope) : first_reached(index, number);
                    inlined_.insert(within(index, number, entry));
                }
            }
        }
    }

    static bool is_in_scope(const UnitIndex& index, uint32_t scope, uint64_t address) {
        uint32_t number = index.scope_at(address);
        while (number != UnitIndex::none && number != scope) number = index.scopes()[number].caller;
        return number == scope;
    }

    // Clang names no entry for an inlined copy, whose lowest address can be on a rare path. So this
    // follows the jumps from the start of the code around it.
    uint64_t first_reached(const UnitIndex& index, uint32_t scope) const {
        const uint64_t lowest = index.scopes()[scope].start;
        const std::vector<Decoded> code = decode(tables_.code_around(lowest));
        std::vector<bool> is_seen(code.size());
        std::deque<uint64_t> waiting;
        if (!code.empty()) waiting.push_back(code.front().address);
        for (; !waiting.empty(); waiting.pop_front()) {
            const auto next =
                std::ranges::lower_bound(code, waiting.front(), {}, &Decoded::address);
            if (next == code.end() || next->address != waiting.front() ||
                is_seen[next - code.begin()])
                continue;
            is_seen[next - code.begin()] = true;
            if (is_in_scope(index, scope, next->address)) return next->address;
            if (next->falls_through) waiting.push_back(next->end());
            if (next->is_jump && next->target && !next->is_through_slot)
                waiting.push_back(*next->target);
        }
        return lowest;
    }

    // An inlined call's entry can lie among its caller's instructions, where no stack shows it.
    uint64_t within(const UnitIndex& index, uint32_t scope, uint64_t entry) const {
        const auto is_inside = [&](uint64_t address) { return is_in_scope(index, scope, address); };
        if (is_inside(entry)) return entry;
        const std::vector<uint64_t> run = straight_run(tables_, entry);
        const auto found = std::ranges::find_if(run, is_inside);
        return found != run.end() ? *found : entry;
    }

    uint64_t after_prologue(uint64_t start) const {
        if (!tables_.debug_info) return start;
        const Node function = tables_.debug_info->function_at(start);
        if (!std::ranges::any_of(parameters_of(function), is_always_in_frame)) return start;
        const AddressRange prologue = tables_.debug_info->prologue_of(function);
        if (prologue.start != start) return start;
        return std::ranges::binary_search(straight_run(tables_, start), prologue.end) ? prologue.end
                                                                                      : start;
    }

    ModuleTables& tables_;
    std::string_view name_;
    FunctionName wanted_;
    std::set<uint64_t> starts_;
    std::set<uint64_t> barred_;  // Fragments, and the code that chooses for an indirect function.
    std::set<uint64_t> inlined_;
};

bool ends_in(std::string_view path, std::string_view suffix) {
    return path == suffix || (path.ends_with(suffix) && !suffix.empty() &&
                              path[path.size() - suffix.size() - 1] == '/');
}

// Which function or inlined copy a statement belongs to. Several statements can share an address,
// and only the last of them need be of the innermost function there.
uint32_t owner_of(const LineTable::Statement& statement, DebugInfo& debug, Unit& unit) {
    const UnitIndex& index = debug.cache().index(unit);
    LineTable& lines = debug.cache().lines(unit);
    const std::string_view file = lines.file(statement.file);
    std::vector<uint32_t> candidates;
    for (uint32_t number = index.scope_at(statement.address); number != UnitIndex::none;
         number = index.scopes()[number].caller) {
        candidates.push_back(number);
    }
    if (candidates.empty()) return UnitIndex::none;
    const uint32_t outermost = candidates.back();
    for (uint32_t number = outermost + 1;
         number < index.scopes().size() && index.scopes()[number].caller != UnitIndex::none;
         ++number) {
        const Scope& scope = index.scopes()[number];
        if (entry_of(Node({&unit, scope.entry}), scope) == statement.address) {
            candidates.push_back(number);
        }
    }
    uint32_t owner = candidates.front();
    uint32_t owner_line = 0;
    for (const uint32_t number : candidates) {
        const EntryRef ref{&unit, index.scopes()[number].entry};
        const SourceFunction function = debug.names().describe(ref);
        if (function.file != file || function.line > statement.line) continue;
        const Entry call = read_entry(ref);
        const bool is_called_here =
            call.call_line.number == statement.line && lines.file(call.call_file.number) == file;
        if (function.line <= owner_line || is_called_here) continue;
        owner = number;
        owner_line = function.line;
    }
    return owner;
}

}  // namespace

std::vector<uint64_t> find_function(Symbolizer& module, std::string_view name) {
    if (name.empty()) return {};
    std::vector<uint64_t> addresses = FunctionSearch(module.tables(), name).run();
    if (!module.tables().is_readable()) addresses.clear();
    return addresses;
}

std::vector<std::string> list_function_names(Symbolizer& module) {
    ModuleTables& tables = module.tables();
    std::set<std::string> names;
    for (const SymbolTable::Listed& function : tables.symbols->list()) {
        if (function.is_indirect) continue;
        const FunctionName name(demangle(source_name(function.symbol)));
        names.insert({name.plain(), name.qualified()});
    }
    std::set<std::string_view> inlined;
    for (Unit* unit : tables.debug_info ? tables.debug_info->units() : std::vector<Unit*>()) {
        for (const Scope& scope : tables.debug_info->cache().index(*unit).scopes()) {
            if (scope.caller != UnitIndex::none) inlined.insert(Node({unit, scope.entry}).name());
        }
    }
    for (const std::string_view name : inlined) names.insert(FunctionName(name).plain());
    names.erase("");
    return {names.begin(), names.end()};
}

LineLocations find_line(Symbolizer& module, std::string_view file, uint32_t line) {
    LineLocations found;
    if (!module.tables().debug_info) return found;
    DebugInfo& debug = *module.tables().debug_info;
    const std::string suffix = join_path("", file);
    std::set<uint32_t> other_lines;
    std::set<uint64_t> addresses;
    for (Unit* unit : debug.units()) {
        LineTable& lines = debug.cache().lines(*unit);
        std::set<uint32_t> files;
        for (uint32_t number = 0; number < lines.file_count(); ++number) {
            if (base::file_name(lines.file_name(number)) == base::file_name(suffix) &&
                ends_in(lines.file(number), suffix)) {
                files.insert(number);
            }
        }
        if (files.empty()) continue;
        std::set<uint32_t> owners;
        for (const LineTable::Statement& statement : lines.statements()) {
            if (!files.contains(statement.file) || statement.line == 0) continue;
            found.has_file = true;
            if (statement.line != line) {
                other_lines.insert(statement.line);
            } else if (owners.insert(owner_of(statement, debug, *unit)).second) {
                addresses.insert(statement.address);
            }
        }
    }
    if (!module.tables().is_readable()) return {};
    found.addresses.assign(addresses.begin(), addresses.end());
    if (addresses.empty()) {
        const auto after = other_lines.upper_bound(line);
        if (after != other_lines.begin()) found.nearest_lines.push_back(*std::prev(after));
        if (after != other_lines.end()) found.nearest_lines.push_back(*after);
    }
    return found;
}

std::vector<std::string> list_file_names(Symbolizer& module) {
    if (!module.tables().debug_info) return {};
    DebugInfo& debug = *module.tables().debug_info;
    std::set<std::string_view> names;
    for (const Unit* unit : debug.units()) {
        const LineTable& lines = debug.cache().lines(*unit);
        for (uint32_t number = 0; number < lines.file_count(); ++number) {
            names.insert(base::file_name(lines.file_name(number)));
        }
    }
    names.erase("");
    return {names.begin(), names.end()};
}

}  // namespace sonde::symbols
