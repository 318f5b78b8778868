#include "base/function_name.h"

#include <algorithm>

namespace sonde::base {
namespace {

constexpr size_t npos = std::string_view::npos;

// The bracket at the start of `text`, with all up to its partner, or to the end if it has none.
std::string_view bracketed(std::string_view text) {
    const char open = text[0];
    const char close = ")]}>"[std::string_view("([{<").find(open)];
    int depth = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        if (text[at] == open) ++depth;
        const bool is_arrow = at > 0 && text.substr(at - 1, 2) == "->";
        if (text[at] == close && !is_arrow && --depth == 0) return text.substr(0, at + 1);
    }
    return text;
}

std::string without_spaces(std::string_view text) {
    std::string result(text);
    std::erase(result, ' ');
    return result;
}

// What follows the word "operator" at the start of `text`, if that is an operator's name.
std::string_view operator_sign(std::string_view text) {
    if (text.starts_with("()")) return text.substr(0, 2);
    if (text.starts_with(' ')) return text.substr(0, text.find('('));
    for (const std::string_view sign : {"<=>", "<<=", "<<", "<=", "<"}) {
        if (text.starts_with(sign)) return sign;
    }
    return text.substr(0, text.find_first_not_of("+-*/%^&|~!=>,[]"));
}

}  // namespace

FunctionName::FunctionName(std::string_view text) : parts_(1) {
    constexpr std::string_view anonymous = "(anonymous namespace)::";
    while (!text.empty()) {
        Part& part = parts_.back();
        std::string_view taken = text.substr(0, 1);
        if (text.starts_with(anonymous)) {
            taken = anonymous;
        } else if (text.starts_with("::")) {
            taken = "::";
            if (!part.identifier.empty() && !text.starts_with("::<")) parts_.emplace_back();
        } else if (part.identifier == "operator" && !operator_sign(text).empty()) {
            taken = operator_sign(text);
            part.identifier += taken;
        } else if (text[0] == '<') {
            taken = bracketed(text);
            if (part.identifier.empty()) {
                add_rust_type(taken.substr(1, taken.size() - 2));
            } else {
                part.arguments = without_spaces(taken);
            }
        } else if (text[0] == '(') {
            taken = bracketed(text);
            if (part.identifier == "decltype") part = {};
            if (!part.identifier.empty()) part.parameters = without_spaces(taken);
        } else if (text[0] == '[') {
            taken = bracketed(text);  // An ABI tag.
        } else if (text[0] == '{') {
            taken = bracketed(text);
            part.identifier += taken;
        } else if (!part.parameters.empty()) {
            // Qualifiers, such as const.
        } else if (text[0] == ' ' && !part.identifier.starts_with("operator")) {
            parts_.assign(1, {});  // That was the return type.
        } else if (text[0] != ' ') {
            part.identifier += text[0];
        }
        text.remove_prefix(taken.size());
    }
}

// The T of `<T as Trait>`, `<impl Trait for T>` or `<impl T>`, without its own arguments.
void FunctionName::add_rust_type(std::string_view inside) {
    if (const size_t type = inside.find(" for "); type != npos) inside.remove_prefix(type + 5);
    if (inside.starts_with("impl ")) inside.remove_prefix(5);
    inside = inside.substr(0, std::min(inside.find(" as "), inside.find('<')));
    for (size_t end = 0; (end = inside.find("::")) != npos; inside.remove_prefix(end + 2)) {
        parts_.back().identifier = inside.substr(0, end);
        parts_.emplace_back();
    }
    parts_.back().identifier = inside;
}

bool FunctionName::means(const FunctionName& whole) const {
    const auto fits = [](const Part& typed, const Part& part) {
        return typed.identifier == part.identifier &&
               (typed.arguments.empty() || typed.arguments == part.arguments) &&
               (typed.parameters.empty() || typed.parameters == part.parameters);
    };
    return !plain().empty() && parts_.size() <= whole.parts_.size() &&
           std::equal(parts_.rbegin(), parts_.rend(), whole.parts_.rbegin(), fits);
}

std::string FunctionName::qualified() const {
    std::string text;
    for (const Part& part : parts_) text += (text.empty() ? "" : "::") + part.identifier;
    return text;
}

}  // namespace sonde::base
