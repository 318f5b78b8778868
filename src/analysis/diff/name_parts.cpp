#include "analysis/diff/name_parts.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace sonde::analysis {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view hash_digits = "0123456789abcdef";

bool is_made_of(std::string_view text, std::string_view letters) {
    return !text.empty() && text.find_first_not_of(letters) == text.npos;
}

bool is_name_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

bool cut_ending(std::string_view& text, std::string_view ending) {
    if (text.size() <= ending.size() || !text.ends_with(ending)) return false;
    text.remove_suffix(ending.size());
    return true;
}

// Padded, so that ordinals sort as numbers.
void add_ordinal(std::string& ordinal, std::string_view number) {
    constexpr size_t width = 6;
    if (number.empty()) return;
    ordinal.append(width - std::min(width, number.size()), '0').append(number) += '.';
}

// One of ".cold", ".isra.0" and their kin. Two of them number different statics of one name.
bool cut_clone_mark(std::string_view& name, std::string& ordinal) {
    if (cut_ending(name, ".cold") || cut_ending(name, ".localalias")) return true;
    const size_t dot = name.rfind('.');
    if (dot == name.npos || !is_made_of(name.substr(dot + 1), "0123456789ABCDEF")) return false;
    std::string_view rest = name.substr(0, dot);
    if (cut_ending(rest, ".lto_priv") || cut_ending(rest, ".__uniq")) {
        add_ordinal(ordinal, name.substr(dot + 1));
        name = rest;
        return true;
    }
    for (const std::string_view mark : {".isra", ".constprop", ".part", ".cold", ".llvm", ".clone",
                                        ".localalias", ".specialized", ".__part"}) {
        if (!cut_ending(rest, mark)) continue;
        name = rest;
        return true;
    }
    return false;
}

bool cut_decoration(std::string_view& name, std::string& ordinal) {
    const auto cut_from = [&](size_t at) {
        name = name.substr(0, at);
        return true;
    };
    // The marks of folded stacks for kernel, inlined and compiled code.
    if (cut_ending(name, "_[k]") || cut_ending(name, "_[i]") || cut_ending(name, "_[j]"))
        return true;
    if (const size_t at = name.ends_with(']') ? name.rfind(" [clone ") : name.npos;
        at != name.npos) {
        std::string_view marks = name.substr(at, name.size() - at - 1);
        while (cut_clone_mark(marks, ordinal)) continue;
        return cut_from(at);
    }
    // A symbol's version starts with a capital, unlike "@plt" or an address.
    if (const size_t at = name.find('@'); at != name.npos && at > 0) {
        const size_t version = name.find_first_not_of('@', at);
        if (version != name.npos &&
            (version > at + 1 || std::isupper(static_cast<unsigned char>(name[version])))) {
            return cut_from(at);
        }
    }
    constexpr size_t rust_hash = 16;
    if (name.size() > rust_hash && is_made_of(name.substr(name.size() - rust_hash), hash_digits)) {
        std::string_view rest = name.substr(0, name.size() - rust_hash);
        if (cut_ending(rest, "::h")) return cut_from(rest.size());
    }
    // Callgrind's level of recursion.
    if (const size_t at = name.find_last_not_of(decimal_digits);
        at != name.npos && at > 0 && at + 1 < name.size() && name[at] == '\'') {
        return cut_from(at);
    }
    return cut_clone_mark(name, ordinal);
}

// Tools that take a Rust symbol for a C++ one leave its escapes in.
std::string unescape_rust(std::string_view name) {
    using Escape = std::pair<std::string_view, std::string_view>;
    static constexpr auto escapes = std::to_array<Escape>({{"_$LT$", "<"},
                                                           {"_$u7b$", "{"},
                                                           {"$LT$", "<"},
                                                           {"$GT$", ">"},
                                                           {"$LP$", "("},
                                                           {"$RP$", ")"},
                                                           {"$RF$", "&"},
                                                           {"$BP$", "*"},
                                                           {"$C$", ","},
                                                           {"$u20$", " "},
                                                           {"$u27$", "'"},
                                                           {"$u5b$", "["},
                                                           {"$u5d$", "]"},
                                                           {"$u7b$", "{"},
                                                           {"$u7d$", "}"},
                                                           {"$u3b$", ";"},
                                                           {"$u2b$", "+"},
                                                           {"..", "::"}});
    if (name.find("$LT$") == name.npos && name.find("$u7b$") == name.npos) return std::string(name);
    std::string text;
    while (!name.empty()) {
        const bool starts_part = text.empty() || text.back() == ':';
        const auto found = std::ranges::find_if(escapes, [&](const Escape& escape) {
            return name.starts_with(escape.first) && (starts_part || escape.first[0] != '_');
        });
        text += found != escapes.end() ? found->second : name.substr(0, 1);
        name.remove_prefix(found != escapes.end() ? found->first.size() : 1);
    }
    return text;
}

// Without "[abi:cxx11]", or the hash in Rust's "core[8f3a61c0d2e4b597]".
std::string without_tags(std::string_view name) {
    constexpr size_t shortest_hash = 8;
    constexpr size_t longest_tag = 64;
    std::string text;
    while (!name.empty()) {
        const size_t end = name[0] == '[' ? name.substr(0, longest_tag).find(']') : name.npos;
        const std::string_view inside = end == name.npos ? "" : name.substr(1, end - 1);
        if (inside.starts_with("abi:") ||
            (inside.size() >= shortest_hash && is_made_of(inside, hash_digits) &&
             name.substr(end).starts_with("]::"))) {
            name.remove_prefix(end + 1);
        } else {
            text += name[0];
            name.remove_prefix(1);
        }
    }
    return text;
}

// Reads a name from left to right, and sorts each piece into a part.
class NameSplitter {
public:
    NameSplitter(std::string_view text, NameParts& parts) : text_(text), parts_(parts) {}

    void run() {
        while (!text_.empty()) step();
        // Only a template function's name starts with its return type.
        if (has_return_type_) {
            parts_.stem.erase(0, stem_start_);
            parts_.arguments.erase(0, arguments_start_);
        }
    }

private:
    std::string_view take(size_t size) {
        const std::string_view taken = text_.substr(0, size);
        text_.remove_prefix(taken.size());
        return taken;
    }

    bool skip(std::string_view start) {
        return text_.starts_with(start) && !take(start.size()).empty();
    }

    std::string_view take_digits() { return take(text_.find_first_not_of(decimal_digits)); }

    // Up to the partner of the bracket that comes next.
    std::string_view take_group() {
        const char open = text_[0];
        const char close = open == '(' ? ')' : open == '<' ? '>' : '}';
        size_t size = 0;
        for (int depth = 0; size < text_.size();) {
            const char c = text_[size++];
            if (c == open) ++depth;
            if (c == close && !(c == '>' && text_[size - 2] == '-') && --depth == 0) break;
        }
        return take(size);
    }

    static void add_tightly(std::string& part, std::string_view text) {
        for (const char c : text) {
            if (c != ' ') part += c == ';' ? ':' : c;  // Folded stacks can hold no ';'.
        }
    }

    bool starts_part() const {
        return parts_.stem.empty() || parts_.stem.back() == ':' || parts_.stem.back() == ' ';
    }

    void step() {
        const bool follows_arguments = std::exchange(follows_arguments_, false);
        if (starts_part() && (take_lambda() || take_operator())) return;
        if (skip("(anonymous namespace)::") || skip("{anonymous}::")) {
            parts_.arguments += '-';
        } else if (text_.starts_with("::<") && !text_.starts_with("::<lambda") &&
                   !text_.starts_with("::<impl ")) {
            take(2);  // Rust's `f::<T>`.
        } else if (text_[0] == '<') {
            take_angles();
        } else if (text_[0] == '(') {
            take_round(follows_arguments);
        } else if (skip(" ")) {
            parts_.stem += ' ';
            if (is_in_operator_) return;
            stem_start_ = parts_.stem.size();
            arguments_start_ = parts_.arguments.size();
        } else {
            add_tightly(parts_.stem, take(1));
        }
    }

    // GCC's "{lambda(int)#1}" and "<lambda(int)>", LLVM's "'lambda0'(int)" and "$_0", Rust's
    // "{{closure}}" and "{closure#0}", and Sonde's "{lambda at line 7}". The parameters come again
    // with the call operator.
    bool take_lambda() {
        if (text_.starts_with("{lambda") || text_.starts_with("<lambda") ||
            text_.starts_with("{closure") || text_.starts_with("{{closure")) {
            const std::string_view group = take_group();
            constexpr std::string_view by_line = "{lambda at line ";
            if (group.starts_with(by_line)) {
                parts_.line = group.substr(by_line.size(), group.size() - by_line.size() - 1);
            } else if (const size_t mark = group.rfind('#'); mark != group.npos) {
                add_ordinal(parts_.ordinal, group.substr(mark + 1, group.size() - mark - 2));
            }
        } else if (skip("'lambda")) {
            // The first has no number, and the second has 0.
            const std::string_view number = take_digits();
            constexpr size_t longest = 6;
            const int before =
                number.empty() ? -1 : std::stoi(std::string(number.substr(0, longest)));
            add_ordinal(parts_.ordinal, std::to_string(before + 2));
            if (skip("'") && text_.starts_with('(')) take_group();
        } else if (skip("$_")) {
            add_ordinal(parts_.ordinal, take_digits());
        } else {
            return false;
        }
        parts_.stem += "{lambda}";
        return true;
    }

    bool take_operator() {
        constexpr std::string_view keyword = "operator";
        if (!text_.starts_with(keyword) ||
            (text_.size() > keyword.size() && is_name_letter(text_[keyword.size()]))) {
            return false;
        }
        parts_.stem += take(keyword.size());
        is_in_operator_ = true;
        for (const std::string_view sign : {"()", "<=>", "<<=", "<<", "<=", "<"}) {
            if (!skip(sign)) continue;
            parts_.stem += sign;
            break;
        }
        if (text_.starts_with(" <")) take(1);
        return true;
    }

    void take_angles() {
        const bool is_rust_type = starts_part();
        std::string_view group = take_group();
        add_tightly(parts_.arguments, group);
        follows_arguments_ = !is_rust_type;
        if (!is_rust_type) return;
        // The T of `<T as Trait>`, `<impl Trait for T>`, `<impl T>` or `<T>`.
        group.remove_prefix(1);
        if (group.starts_with("impl ")) {
            const size_t type = group.find(" for ");
            group.remove_prefix(type + (type == group.npos ? 6 : 5));
        }
        add_tightly(parts_.stem,
                    group.substr(0, std::min(group.find(" as "), group.find_first_of("<>"))));
    }

    // Other languages have round brackets too: "pkg.(*T).Run", "run (app.py:10)".
    void take_round(bool follows_arguments) {
        const bool follows_name = !starts_part() && parts_.stem.back() != '.';
        const std::string_view group = take_group();
        std::string qualifiers;
        for (const std::string_view word : {" const", " volatile", " &&", " &"}) {
            if (skip(word)) qualifiers += word;
        }
        if (!follows_name || !(text_.empty() || text_.starts_with("::") || text_[0] == '@')) {
            add_tightly(parts_.stem, std::string(group) + qualifiers);
            return;
        }
        add_tightly(parts_.parameters, std::string(group == "(void)" ? "()" : group) + qualifiers);
        has_return_type_ |= follows_arguments;
    }

    std::string_view text_;
    NameParts& parts_;
    size_t stem_start_ = 0;  // These two are where the last word starts.
    size_t arguments_start_ = 0;
    bool follows_arguments_ = false;
    bool has_return_type_ = false;
    bool is_in_operator_ = false;
};

}  // namespace

NameParts split_name(std::string_view demangled) {
    // Each cut searches the name, so a name that is all marks must not be cut to its end.
    constexpr int most_decorations = 16;
    NameParts parts;
    for (int i = 0; i < most_decorations && cut_decoration(demangled, parts.ordinal); ++i) continue;
    parts.plain = unescape_rust(demangled);
    const std::string text = without_tags(parts.plain);
    // glibc's debug information has its functions under their internal names.
    constexpr std::string_view internal = "__GI_";
    NameSplitter(std::string_view(text).substr(text.starts_with(internal) ? internal.size() : 0),
                 parts)
        .run();
    return parts;
}

}  // namespace sonde::analysis
