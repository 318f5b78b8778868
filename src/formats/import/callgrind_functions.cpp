#include "formats/import/callgrind_functions.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <tuple>

#include "base/text.h"
#include "formats/import/scan.h"
#include "symbols/symbol_table.h"

namespace sonde::formats {
namespace {

// Where Valgrind's own additions begin: f'2 for recursion, and f'g'h for --separate-callers. Rust's
// lifetimes have a quote too, but never at the end of a word.
size_t find_context(std::string_view name) {
    for (size_t at = name.find('\'', 1); at != std::string_view::npos;
         at = name.find('\'', at + 1)) {
        if (std::string_view("<&( ,").find(name[at - 1]) == std::string_view::npos ||
            scan::is_digits(name.substr(at + 1, 1))) {
            return at;
        }
    }
    return name.size();
}

// Two of these that have a function of one name each have their own.
bool is_compiled_alone(std::string_view path) {
    constexpr auto endings = std::to_array<std::string_view>(
        {".c", ".cc", ".cpp", ".cxx", ".C", ".S", ".s", ".f", ".f90", ".F90"});
    return std::ranges::any_of(endings,
                               [&](std::string_view ending) { return path.ends_with(ending); });
}

bool is_address_for_name(std::string_view symbol) {
    return symbol == "???" || (symbol.starts_with("0x") &&
                               std::ranges::all_of(symbol.substr(2), [](unsigned char letter) {
                                   return std::isxdigit(letter) != 0;
                               }));
}

// As a recording names stripped code: "libfoo.so+0x1a40".
std::string with_module_name(const std::string& symbol, std::string_view path) {
    if (path.empty() || !symbol.starts_with("0x") || !is_address_for_name(symbol)) return symbol;
    const size_t start = std::min(symbol.find_first_not_of('0', 2), symbol.size() - 1);
    return std::string(base::file_name(path)) + "+0x" + symbol.substr(start);
}

// The mentions of a name in an object join the likeliest to be in the function's own file.
void join_inlined_files(const profile::Profile& profile, std::vector<Mention>& mentions) {
    const auto rank = [&](const Mention& mention) {
        const std::string& path = profile.files[mention.file];
        return std::tuple(is_compiled_alone(path), !path.empty(),
                          !path.starts_with("/usr/") && !path.starts_with("/rustc/"), mention.cost);
    };
    absl::flat_hash_map<std::pair<uint32_t, profile::ModuleId>, const Mention*> homes;
    for (const Mention& mention : mentions) {
        const Mention*& home = homes[{mention.symbol, mention.module}];
        if (home == nullptr || rank(*home) < rank(mention)) home = &mention;
    }
    for (Mention& mention : mentions) {
        const Mention& home = *homes[{mention.symbol, mention.module}];
        if (mention.file == home.file || is_compiled_alone(profile.files[mention.file])) continue;
        mention.file = home.file;
        mention.line = 0;
    }
}

// pprof writes no `cob=` and numbers some callees, as in "f [2/3]". Old Xdebug writes no `cfl=`.
// So a callee without a body is the function of its name in its file or, if there is but one, in
// any.
void find_bodies(const std::vector<std::string>& symbols, std::vector<Mention>& mentions) {
    absl::flat_hash_map<std::string_view, const Mention*> by_name;  // Null where there are several.
    absl::flat_hash_map<std::pair<std::string_view, profile::FileId>, const Mention*> by_file;
    for (const Mention& mention : mentions) {
        if (!mention.has_body) continue;
        const std::string_view symbol = symbols[mention.symbol];
        const auto [entry, is_new] = by_name.try_emplace(symbol, &mention);
        if (!is_new) entry->second = nullptr;
        by_file.try_emplace({symbol, mention.file}, &mention);
    }
    for (Mention& mention : mentions) {
        if (mention.has_body) continue;
        std::string_view symbol = symbols[mention.symbol];
        if (!by_name.contains(symbol) && symbol.ends_with(']')) {
            symbol = symbol.substr(0, symbol.rfind(" ["));
        }
        const Mention* body = nullptr;
        if (const auto found = by_name.find(symbol); found != by_name.end()) body = found->second;
        if (const auto found = by_file.find(std::pair(symbol, mention.file));
            found != by_file.end()) {
            body = found->second;
        }
        if (body != nullptr) mention = {body->symbol, body->module, body->file, mention.line};
    }
}

}  // namespace

CallgrindName split_callgrind_name(std::string_view name, bool is_valgrinds) {
    const size_t context =
        is_valgrinds ? find_context(name) : std::min(name.rfind('\''), name.size());
    const std::string_view added = name.substr(std::min(context + 1, name.size()));
    const bool is_reentry = context != 0 && scan::is_digits(added.substr(0, added.find('\'')));
    if (is_valgrinds || is_reentry) name = name.substr(0, context);
    if (!is_valgrinds) return {name, is_reentry};
    const bool is_demangled = name.find_first_of(" (:") != std::string_view::npos;
    const std::string_view symbol =
        is_demangled ? name.substr(0, std::min(name.find(" [clone ."), name.find('@')))
                     : symbols::source_name(name);
    return {symbol, is_reentry, !symbols::fragment_suffix(name.substr(symbol.size())).empty()};
}

std::vector<profile::FunctionId> identify_functions(Builder& builder,
                                                    const std::vector<std::string>& symbols,
                                                    std::vector<Mention> mentions,
                                                    bool joins_files) {
    if (joins_files) {
        join_inlined_files(builder.profile(), mentions);
    } else {
        find_bodies(symbols, mentions);
    }
    std::vector<profile::FunctionId> ids;
    ids.reserve(mentions.size());
    for (const Mention& mention : mentions) {
        const std::string& symbol = symbols[mention.symbol];
        const std::string& path = builder.profile().modules[mention.module].path;
        ids.push_back(
            builder.function(with_module_name(symbol, path), mention.module, mention.file));
        profile::Function& function = builder.profile().functions[ids.back()];
        function.is_named = !is_address_for_name(symbol);
        if (mention.line != 0 && (function.line == 0 || mention.line < function.line)) {
            function.line = mention.line;
        }
    }
    return ids;
}

}  // namespace sonde::formats
