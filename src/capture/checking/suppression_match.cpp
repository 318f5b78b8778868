#include "capture/checking/suppression_match.h"

#include <algorithm>

#include "symbols/demangle.h"
#include "symbols/symbol_table.h"

namespace sonde::capture {
namespace {

using FrameKind = Suppression::Frame::Kind;

// Where the functions that Sonde takes over are, for suppressions that were written under Memcheck.
constexpr std::array<std::string_view, 3> memchecks_objects = {
    "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so",
    "/usr/lib/valgrind/vgpreload_memcheck-amd64-linux.so",
    "/usr/lib/x86_64-linux-gnu/valgrind/vgpreload_memcheck-amd64-linux.so"};

// "push_back" for "void std::vector<int>::push_back<int>(int&&)".
std::string bare_name(std::string_view name) {
    std::string bare;
    int depth = 0;
    for (size_t i = 0; i < name.size(); ++i) {
        if (depth == 0 && bare == "operator") {
            return bare.append(name.substr(i, name.find('(', i + 1) - i));
        }
        const char letter = name[i];
        depth += letter == '<' || letter == '(' ? 1 : 0;
        if (depth == 0 && letter == ' ' && i != 0 && name[i - 1] == ')') break;
        if (depth == 0 && (letter == ':' || letter == ' ')) {
            bare.clear();
        } else if (depth == 0) {
            bare += letter;
        }
        depth -= letter == '>' || letter == ')' ? 1 : 0;
    }
    return bare;
}

bool has_wildcard(std::string_view pattern) { return pattern.find_first_of("*?") != pattern.npos; }

// glibc has several names for one function, and each tool picks its own.
std::string_view without_libcs_prefix(std::string_view name) {
    for (const std::string_view prefix : {"__libc_", "__new_", "_IO_new_", "_IO_", "___", "__"}) {
        if (name.starts_with(prefix)) return name.substr(prefix.size());
    }
    return name;
}

// Memcheck names the code that an IFUNC chose, which memcpy and memmove share.
bool matches_hook(std::string_view pattern, const HookSite& hook) {
    const auto fits = [&](std::string_view name) {
        return matches_pattern(pattern, name) || symbols::is_version_of(pattern, std::string(name));
    };
    const bool is_copy =
        hook.function == wire::Hooked::memcpy || hook.function == wire::Hooked::memmove;
    return std::ranges::any_of(hook.names, fits, &HookName::symbol) ||
           (is_copy && (fits("memcpy") || fits("memmove")));
}

bool matches_function(std::string_view pattern, const profile::NamedFrame& function,
                      const NamedSpot& spot) {
    if (matches_pattern(pattern, function.symbol.empty() ? "???" : function.symbol)) return true;
    if (spot.hook != nullptr) return matches_hook(pattern, *spot.hook);
    if (is_below_main(function.symbol) && pattern == "(below main)") return true;
    // Valgrind has no clone3, so its threads start in clone.
    if (function.symbol.ends_with("clone3") && matches_pattern(pattern, "clone")) return true;
    if (!spot.is_in_own_module && !function.symbol.empty() && !has_wildcard(pattern) &&
        without_libcs_prefix(pattern) == without_libcs_prefix(function.symbol)) {
        return true;
    }
    // Valgrind knows an inlined function by its name in the source, with its template's arguments.
    if (!function.is_inlined || pattern.starts_with("_Z") || pattern.starts_with("_R"))
        return false;
    const size_t arguments = pattern.starts_with("operator") ? pattern.npos : pattern.find('<');
    const std::string name = function.function != function.symbol
                                 ? function.function
                                 : symbols::demangle(function.symbol);
    std::string bare = bare_name(name);
    // Rust's debug information and its symbols number closures differently.
    if (bare == "{{closure}}") return pattern.starts_with("{closure#");
    return matches_pattern(pattern.substr(0, arguments), bare);
}

bool matches_frame(const Suppression::Frame& frame, const profile::NamedFrame& function,
                   const NamedSpot& spot) {
    const auto fits = [&](std::string_view text) { return matches_pattern(frame.pattern, text); };
    switch (frame.kind) {
        case FrameKind::function:
            return matches_function(frame.pattern, function, spot);
        case FrameKind::object:
            // /lib is now a link into /usr, and the kernel gives the real path.
            return fits(function.object.empty() ? "???" : function.object) ||
                   (function.object.starts_with("/usr/") &&
                    fits(std::string_view(function.object).substr(4))) ||
                   (spot.hook != nullptr && std::ranges::any_of(memchecks_objects, fits));
        case FrameKind::source:
            return (frame.line == 0 || frame.line == function.line) &&
                   (fits(function.file.empty() ? "???" : function.file) ||
                    (frame.pattern.find('/') != std::string::npos &&
                     fits(function.directory + '/' + function.file)));
        default:
            return false;
    }
}

bool is_one_name(const Suppression::Frame& frame) {
    return frame.kind == FrameKind::function && !has_wildcard(frame.pattern);
}

}  // namespace

bool matches_pattern(std::string_view pattern, std::string_view text) {
    size_t at = 0;
    size_t after_star = pattern.npos;
    for (size_t i = 0, star_end = 0; i < text.size();) {
        if (at < pattern.size() && pattern[at] == '*') {
            after_star = ++at;
            star_end = i;
        } else if (at < pattern.size() && (pattern[at] == '?' || pattern[at] == text[i])) {
            ++at;
            ++i;
        } else if (after_star != pattern.npos) {
            at = after_star;
            i = ++star_end;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', at) == pattern.npos;
}

// All ways of matching go forward together. Each is the number of frames that it has used up.
bool matches_stack(std::span<const Suppression::Frame> frames, size_t size,
                   const std::function<const NamedSpot&(size_t)>& spot) {
    std::vector<size_t> ways;
    std::vector<size_t> next;
    const auto add_way = [&](size_t way) {
        for (; std::ranges::find(next, way) == next.end(); ++way) {
            next.push_back(way);
            if (way == frames.size() || frames[way].kind != FrameKind::any_number) break;
        }
    };
    const auto has_matched = [&] { return std::ranges::find(next, frames.size()) != next.end(); };
    add_way(0);
    for (size_t i = 0; i < size && !next.empty() && !has_matched(); ++i) {
        const NamedSpot& named = spot(i);
        for (const profile::NamedFrame& function : named.functions) {
            if (has_matched()) break;
            std::swap(ways, next);
            next.clear();
            for (const size_t way : ways) {
                if (function.is_inlined || frames[way].kind == FrameKind::any_number) add_way(way);
                if (!matches_frame(frames[way], function, named)) continue;
                // Where a part of a function is inlined into the rest, Valgrind lists it twice.
                size_t used = way + 1;
                for (add_way(used); used < frames.size() && is_one_name(frames[used]) &&
                                    matches_frame(frames[used], function, named);) {
                    add_way(++used);
                }
            }
        }
    }
    return has_matched();
}

}  // namespace sonde::capture
