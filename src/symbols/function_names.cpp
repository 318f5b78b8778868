#include "symbols/function_names.h"

#include "base/error.h"

namespace sonde::symbols {
namespace {

// Real chains have two or three links. Damaged ones can be circles.
constexpr int longest_chain = 16;
constexpr int deepest_nesting = 64;

EntryRef origin_of(EntryRef ref) {
    for (int link = 0; link < longest_chain; ++link) {
        const EntryRef next = follow(*ref.unit, read_entry(ref).origin);
        if (!next) break;
        ref = next;
    }
    return ref;
}

bool is_mangled(std::string_view symbol) {
    return symbol.starts_with("_Z") || symbol.starts_with("_R");
}

// GCC's link-time optimiser deals a source file's functions out among units of this name.
bool is_link_time_unit(const Unit& unit) { return unit.string(unit.root.name) == "<artificial>"; }

}  // namespace

SourceFunction FunctionNames::describe(EntryRef code) {
    const auto [known, is_new_copy] = origins_.try_emplace(code);
    if (is_new_copy) known->second = origin_of(code);
    const EntryRef origin = known->second;
    const auto [found, is_new] = functions_.try_emplace(origin);
    if (is_new) {
        const Declared declared = read_declared(origin);
        found->second = {strings_.keep(choose_symbol(*code.unit, origin, declared)), declared.file,
                         declared.line, declared.column};
    }
    return found->second;
}

FunctionNames::Declared FunctionNames::read_declared(EntryRef ref) {
    Declared declared;
    for (int link = 0; ref && link < longest_chain; ++link) {
        const Entry entry = read_entry(ref);
        Unit& unit = *ref.unit;
        if (declared.name.empty()) declared.name = unit.string(entry.name);
        if (declared.linkage_name.empty()) declared.linkage_name = unit.string(entry.linkage_name);
        if (declared.file.empty() && entry.decl_file) {
            declared.file = units_.lines(unit).file(entry.decl_file.number);
        }
        if (declared.line == 0) declared.line = entry.decl_line.number;
        if (declared.column == 0) declared.column = entry.decl_column.number;
        declared.declaration = ref;
        ref = follow(unit, entry.specification ? entry.specification : entry.origin);
    }
    return declared;
}

std::string FunctionNames::choose_symbol(Unit& unit, EntryRef origin, const Declared& declared) {
    const std::string_view linkage_name = source_name(declared.linkage_name);
    if (is_mangled(linkage_name)) return std::string(linkage_name);
    const Copies& copies = copies_near(unit);
    if (const auto found = copies.find(origin); found != copies.end()) {
        const std::string_view symbol = symbols_.name_of(found->second, declared.name);
        if (!symbol.empty()) return std::string(symbol);
    }
    if (!linkage_name.empty()) return std::string(linkage_name);
    return declared.name.empty() ? "" : qualified_name(declared);
}

std::string FunctionNames::qualified_name(Declared declared) {
    std::string name(declared.name);
    for (int depth = 0; depth < deepest_nesting; ++depth) {
        Unit& unit = *declared.declaration.unit;
        const auto* parent = units_.index(unit).parent_of(declared.declaration.offset);
        if (parent == nullptr) break;
        const Declared inner = std::exchange(declared, read_declared({&unit, parent->entry}));
        std::string part(declared.name);
        if (part.empty() && parent->tag == DW_TAG_namespace) {
            part = "(anonymous namespace)";
        } else if (part.empty()) {
            // The line keeps a function's lambdas apart.
            const uint32_t line = declared.line != 0 ? declared.line : inner.line;
            part = inner.name.starts_with("operator()") ? "{lambda" : "{unnamed type";
            part += line != 0 ? fmt::format(" at line {}}}", line) : "}";
        }
        name.insert(0, part + "::");
    }
    return name;
}

const FunctionNames::Copies& FunctionNames::copies_near(Unit& unit) {
    const bool is_shared = is_link_time_unit(unit);
    const auto [found, is_new] = copies_.try_emplace(is_shared ? nullptr : &unit);
    if (is_new && !is_shared) add_copies(unit, found->second);
    if (is_new && is_shared) {
        for (const uint64_t offset : unit.file->list_units()) {
            Unit* other = unit.file->unit_at(offset);
            if (other != nullptr && is_link_time_unit(*other)) add_copies(*other, found->second);
        }
    }
    return found->second;
}

void FunctionNames::add_copies(Unit& unit, Copies& copies) {
    for (const UnitIndex::Scope& scope : units_.index(unit).scopes()) {
        if (scope.caller == UnitIndex::none)
            copies[origin_of({&unit, scope.entry})].push_back(scope.start);
    }
}

}  // namespace sonde::symbols
