#include "cli/help/manual.h"

#include <algorithm>
#include <array>

namespace sonde::cli {
namespace {

struct NamedKind {
    std::string_view name;
    Argument::Kind kind;
};

constexpr auto named_kinds = std::to_array<NamedKind>({
    {"", Argument::nothing},
    {"FILE", Argument::file},
    {"FILE...", Argument::file},
    {"OLD NEW", Argument::file},
    {"OUT", Argument::file},
    {"DIR", Argument::folder},
    {"PID", Argument::process},
    {"COMMAND...", Argument::program},
    {"COMMAND...|CORE", Argument::program_or_file},
    {"EVENTS", Argument::word_list},
    {"KINDS", Argument::word_list},
    {"LIST", Argument::word_list},
});

std::vector<std::string> between_bars(std::string_view text) {
    std::vector<std::string> words;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find('|', start), text.size());
        words.emplace_back(text.substr(start, end - start));
        start = end + 1;
    }
    return words;
}

}  // namespace

Argument argument_named(std::string_view name, std::string_view words) {
    const auto* const named = std::ranges::find(named_kinds, name, &NamedKind::name);
    if (named != named_kinds.end()) return {std::string(name), named->kind, between_bars(words)};
    if (words.empty() && name.find('|') != name.npos) words = name;
    return {std::string(name), words.empty() ? Argument::text : Argument::word,
            between_bars(words)};
}

void add_under_heading(std::vector<Flag>& flags, Flag flag) {
    const auto last = std::ranges::find(flags.rbegin(), flags.rend(), flag.heading, &Flag::heading);
    const auto place = last == flags.rend() ? flags.end() : last.base();
    flags.insert(place, std::move(flag));
}

std::string Command::title(char separator) const {
    return name.empty() ? program : program + separator + name;
}

std::vector<const Command*> Manual::all() const {
    std::vector<const Command*> pages = {&sonde};
    for (const Command& command : commands) pages.push_back(&command);
    pages.push_back(&valgrind);
    return pages;
}

std::span<const Command> Manual::after(const Command& command) const {
    return &command == &sonde ? std::span(commands) : std::span<const Command>();
}

std::string_view before_value(const Flag& flag) {
    if (flag.value.kind == Argument::nothing) return "";
    return flag.form == Flag::optional ? "[=" : flag.form == Flag::joined ? "=" : " ";
}

std::string_view after_value(const Flag& flag) { return flag.form == Flag::optional ? "]" : ""; }

}  // namespace sonde::cli
