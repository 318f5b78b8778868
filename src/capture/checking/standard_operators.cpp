#include "capture/checking/standard_operators.h"

#include <algorithm>

#include "capture/checking/hook_names.h"
#include "symbols/instructions.h"
#include "symbols/module_tables.h"

namespace sonde::capture {
namespace {

constexpr std::string_view new_handler_getter = "_ZSt15get_new_handlerv";

std::string callee_of(symbols::ModuleTables& tables, const symbols::Decoded& call) {
    const uint64_t target = call.target.value();
    if (call.is_through_slot) return std::string(tables.stubs->name_in_slot(target));
    const std::string stub = tables.stubs->name_at(target);
    return !stub.empty() ? stub.substr(0, stub.find('@'))
                         : std::string(tables.symbols->name_at(target));
}

bool is_standard_callee(std::string_view symbol) {
    const HookName* name = find_hook_name(symbol);
    return (name != nullptr &&
            (name->provider == Provider::any_allocator || name->provider == Provider::operators)) ||
           symbol == new_handler_getter || symbol.starts_with("__cxa_") ||
           symbol.starts_with("__popcount") || symbol == "_Unwind_Resume" ||
           symbol == "__clang_call_terminate" || symbol.starts_with("_ZNSt9bad_alloc") ||
           symbol.find("__throw_bad_alloc") != symbol.npos;
}

}  // namespace

bool are_standard_operators(const std::shared_ptr<const symbols::ElfFile>& module,
                            std::span<const symbols::LinkedFunction> operators) {
    symbols::DebugSearch search{.download_limit = {}};
    symbols::ModuleTables tables(module, search, profile::SymbolLevel::functions);
    return std::ranges::all_of(operators, [&](const symbols::LinkedFunction& function) {
        const symbols::Region code =
            symbols::slice(module->image().loaded_from(function.address), 0, function.size);
        bool heeds_handler = false;
        for (const symbols::Decoded& instruction : symbols::decode(code)) {
            if (instruction.reaches_out) return false;
            if (!instruction.target || code.contains(*instruction.target)) continue;
            const std::string callee = callee_of(tables, instruction);
            // A conditional jump leads to its own cold part, which a stripped file does not name.
            const bool is_own_part =
                callee.empty() && instruction.is_jump && instruction.falls_through;
            if (!is_own_part && !is_standard_callee(callee)) return false;
            heeds_handler |= callee == new_handler_getter;
        }
        return code.size != 0 && (heeds_handler || function.name != "_Znwm");
    });
}

}  // namespace sonde::capture
