#include "cli/flags/words.h"

namespace sonde::cli {
namespace {

const CLI::Option* long_option_in(const CLI::App& command, const std::string& word) {
    return word.starts_with("--") ? command.get_option_no_throw(word.substr(0, word.find('=')))
                                  : nullptr;
}

// The options of one word, or none if the command lacks any of them. After "-o" and "-qo" the last
// still wants its value, but not after "-oFILE".
std::vector<TypedOption> options_in(const CLI::App& command, const std::string& word) {
    if (word.starts_with("--")) {
        const CLI::Option* option = long_option_in(command, word);
        if (!option) return {};
        const size_t equals = word.find('=');
        if (equals == std::string::npos) return {{option}};
        return {{option, word.substr(equals + 1)}};
    }
    // "-heap" lacks a dash, and is not "-h -e ap".
    if (word.size() > 2 && long_option_in(command, '-' + word)) return {};
    std::vector<TypedOption> options;
    for (size_t i = 1; i < word.size(); ++i) {
        const CLI::Option* option = command.get_option_no_throw({'-', word[i]});
        if (!option) return {};
        options.push_back({option});
        if (!takes_value(*option)) continue;
        if (i + 1 < word.size()) options.back().value = word.substr(i + 1);
        break;
    }
    return options;
}

// The words that CLI11 needs for one that it would misread: a switch without its "yes", or an empty
// value, for which it would take the next word.
std::vector<std::string> spell_out(const CLI::App& command, const std::string& word,
                                   std::string_view next) {
    const CLI::Option* option = long_option_in(command, word);
    if (!option || !takes_value(*option)) return {word};
    const size_t equals = word.find('=');
    if (equals == word.size() - 1) return {word.substr(0, equals), ""};
    const bool has_value = equals != word.npos || next == "yes" || next == "no" || next == "all";
    return {is_switch(*option) && !has_value ? word + "=yes" : word};
}

}  // namespace

bool takes_value(const CLI::Option& option) { return option.get_items_expected_min() > 0; }

bool is_switch(const CLI::Option& option) { return option.get_type_name().starts_with("yes|no"); }

bool is_repeatable(const CLI::Option& option) {
    return option.get_trigger_on_parse() || option.get_items_expected_max() > 1 ||
           option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
}

bool runs_program(const CLI::App& command) {
    return command.get_option_no_throw("command") != nullptr;
}

TypedWords sort_words(const CLI::App& command, std::vector<std::string> words) {
    TypedWords typed;
    auto word = words.begin();
    const CLI::Option* list = nullptr;  // An option that takes all the words up to the next.
    for (; word != words.end() && *word != "--"; ++word) {
        if (!word->starts_with('-') || *word == "-") {
            if (runs_program(command)) break;
            if (list) typed.options.push_back({list, *word});
            continue;
        }
        list = nullptr;
        const auto spelled = spell_out(command, *word, word + 1 == words.end() ? "" : word[1]);
        word = words.insert(words.erase(word), spelled.begin(), spelled.end());
        const std::vector<TypedOption> options = options_in(command, *word);
        if (options.empty()) {
            if (!typed.unknown) typed.unknown = *word;
            continue;
        }
        typed.options.insert(typed.options.end(), options.begin(), options.end());
        TypedOption& last = typed.options.back();
        if (!takes_value(*last.option) || last.value || word + 1 == words.end()) continue;
        // In "-o -- ./app" and "-o --cpu", the value was forgotten.
        if (word[1] == "--" || long_option_in(command, word[1])) continue;
        last.value = *++word;
        if (last.option->get_allow_extra_args()) list = last.option;
    }
    if (!runs_program(command)) word = words.end();
    typed.words.assign(words.begin(), word);
    typed.program.assign(word != words.end() && *word == "--" ? word + 1 : word, words.end());
    return typed;
}

}  // namespace sonde::cli
