#include "render/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/text.h"

namespace sonde::render {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr size_t longest_kept_arguments = 12;
constexpr int deepest_rust_type = 8;

bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// The size of an operator's name that is made of symbols, such as "operator<<", or else 0.
size_t operator_size(std::string_view name, size_t at) {
    constexpr std::string_view keyword = "operator";
    if (!name.substr(at).starts_with(keyword) || (at > 0 && is_word(name[at - 1]))) return 0;
    const std::string_view rest = name.substr(at + keyword.size());
    for (const std::string_view symbol :
         {"()", "[]", " new[]", " delete[]", "<=>", "<<=", ">>=", "->*", "<<", ">>",
          "<=", ">=", "->",     "<",         ">",   "--",  "-",   "&&",  "&",  "*"}) {
        if (rest.starts_with(symbol)) return keyword.size() + symbol.size();
    }
    return 0;
}

// The position just past the bracket that closes the one at `open`, or `npos`.
size_t skip_brackets(std::string_view name, size_t open) {
    std::string expected;
    for (size_t at = open; at < name.size(); ++at) {
        if (const size_t size = name[at] == 'o' ? operator_size(name, at) : 0) {
            at += size - 1;
            continue;
        }
        const char c = name[at];
        // Within round brackets, '<' and '>' may compare, and need not be followed anyway.
        const bool angles_nest = expected.empty() || expected.back() == '>';
        if (const size_t kind = std::string_view("([{<").find(c); kind != npos) {
            if (c != '<' || angles_nest) expected += ")]}>"[kind];
        } else if (c == expected.back() && !(c == '>' && name[at - 1] == '-')) {
            expected.pop_back();
            if (expected.empty()) return at + 1;
        }
    }
    return npos;
}

size_t find_outside_brackets(std::string_view text, std::string_view word) {
    for (size_t at = 0; at < text.size();) {
        if (text.substr(at).starts_with(word)) return at;
        at = std::string_view("([{<").find(text[at]) != npos ? skip_brackets(text, at) : at + 1;
    }
    return npos;
}

class Shortener {
public:
    Shortener(std::string_view name, int depth) : name_(name), depth_(depth) {}

    std::optional<std::string> run() {
        while (at_ < name_.size()) {
            if (!step()) return std::nullopt;
        }
        out_.erase(0, name_start_);
        out_.erase(out_.find_last_not_of(' ') + 1);
        return out_.empty() ? std::nullopt : std::optional(out_);
    }

private:
    bool skip(std::string_view text) {
        if (!name_.substr(at_).starts_with(text)) return false;
        at_ += text.size();
        return true;
    }

    bool step() {
        if (skip("(anonymous namespace)::")) return true;
        if (out_.ends_with("std::") && (skip("__cxx11::") || skip("__1::"))) return true;
        if (const size_t size = operator_size(name_, at_)) {
            out_ += name_.substr(at_, size);
            at_ += size;
            if (name_.substr(at_).starts_with(" <")) ++at_;
            return true;
        }
        const char c = name_[at_];
        if (std::string_view("([{<").find(c) == npos) {
            if (c == ' ') note_space();
            out_ += c;
            ++at_;
            return true;
        }
        const size_t end = skip_brackets(name_, at_);
        if (end == npos) return false;
        const std::string_view group = name_.substr(at_, end - at_);
        at_ = end;
        // Other languages' names, from imports: Go's `main.(*T).run` and Python's `<module>`.
        if (c == '(' && out_.ends_with('.')) return false;
        if (c == '<' && out_.empty() && depth_ == 0 && !name_.substr(at_).starts_with("::")) {
            return false;
        }
        if (c == '(') drop_parameters();
        if (c == '<') add_angles(group);
        if (c == '{') add_braces(group);
        if (c == '[' && !group.starts_with("[abi:") && !group.starts_with("[clone ")) out_ += group;
        return true;
    }

    // What comes before a space is the return type, except in "operator bool" and "thunk to f".
    void note_space() {
        keeps_spaces_ |= out_.ends_with("operator") || out_.ends_with("operator\"\"");
        if (out_.ends_with("virtual thunk") || out_.ends_with("return thunk")) {
            keeps_spaces_ = true;
            word_start_ = 0;
        }
        if (!keeps_spaces_) word_start_ = out_.size() + 1;
    }

    void drop_parameters() {
        if (out_.ends_with("decltype ") || out_.ends_with("decltype")) return;
        name_start_ = word_start_;
        while (skip(" const") || skip(" volatile") || skip(" &&") || skip(" &")) continue;
    }

    void add_braces(std::string_view group) {
        if (!group.starts_with("{lambda")) {
            out_ += group;
            return;
        }
        out_ += "{lambda";
        out_ += group.substr(std::min(group.rfind('#'), group.size() - 1));
        skip("::operator()");
    }

    void add_angles(std::string_view group) {
        const std::string_view inside = group.substr(1, group.size() - 2);
        const bool is_path_segment = out_.empty() || out_.ends_with("::");
        if (is_path_segment && (out_.empty() || inside.starts_with("impl "))) {
            out_ += rust_type(inside);
        } else if (inside.starts_with("lambda(")) {
            out_ += "{lambda}";
            skip("::operator()");
        } else if (is_path_segment) {
            out_.resize(out_.size() - 2);  // Rust's `f::<T>`.
        } else if (inside.size() <= longest_kept_arguments && inside.find_first_of("<(:") == npos) {
            out_ += group;
        }
    }

    // The T of `<T as Trait>`, `<impl Trait for T>`, `<impl T>` or `<T>`.
    std::string rust_type(std::string_view inside) const {
        if (inside.starts_with("impl ")) {
            const size_t type = find_outside_brackets(inside, " for ");
            inside.remove_prefix(type == npos ? 5 : type + 5);
        } else if (const size_t as = find_outside_brackets(inside, " as "); as != npos) {
            // A generic parameter names nothing, but its trait does.
            inside = as == 1 ? inside.substr(as + 4) : inside.substr(0, as);
        }
        if (depth_ >= deepest_rust_type || inside.starts_with('(')) return std::string(inside);
        return Shortener(inside, depth_ + 1).run().value_or(std::string(inside));
    }

    std::string_view name_;
    int depth_;
    size_t at_ = 0;
    std::string out_;
    size_t name_start_ = 0;
    size_t word_start_ = 0;
    bool keeps_spaces_ = false;
};

}  // namespace

std::string shorten(std::string_view name) {
    return Shortener(name, 0).run().value_or(std::string(name));
}

std::string short_name(const profile::Function& function) {
    return function.is_named ? shorten(function.name) : function.name;
}

std::string place_of(const profile::Profile& profile, const profile::SourceLine& line) {
    const profile::Function& function = profile.functions[line.function];
    const profile::Module& module = profile.modules[function.module];
    if (line.file != profile::FileId::unknown) {
        const std::string_view file = base::file_name(profile.files[line.file]);
        return line.line == 0 ? std::string(file) : fmt::format("{}:{}", file, line.line);
    }
    // Compilers give no line to code that several lines share.
    if (function.file != profile::FileId::unknown)
        return std::string(base::file_name(profile.files[function.file]));
    const bool says_more = function.is_named && module.kind == profile::ModuleKind::file;
    return says_more ? std::string(base::file_name(module.path)) : "";
}

std::string place_of(const profile::Profile& profile, profile::FunctionId function) {
    return place_of(profile,
                    {function, profile.functions[function].file, profile.functions[function].line});
}

}  // namespace sonde::render
