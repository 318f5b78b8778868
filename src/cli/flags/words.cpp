#include "cli/flags/words.h"

namespace sonde::cli {
namespace {

bool takes_value(const CLI::Option& option) { return option.get_items_expected_min() > 0; }

// Adds the options of one word, and returns whether the last still wants its value: "-o" and "-qo"
// do, but not "-oFILE".
bool read_option_word(const CLI::App& command, const std::string& word,
                      std::vector<TypedOption>& options) {
    if (word.starts_with("--")) {
        const size_t equals = word.find('=');
        const CLI::Option* option = command.get_option_no_throw(word.substr(0, equals));
        if (!option) return false;
        options.push_back({option});
        if (equals != std::string::npos) options.back().value = word.substr(equals + 1);
        return takes_value(*option) && equals == std::string::npos;
    }
    for (size_t i = 1; i < word.size(); ++i) {
        const CLI::Option* option = command.get_option_no_throw({'-', word[i]});
        if (!option) continue;
        options.push_back({option});
        if (!takes_value(*option)) continue;
        if (i + 1 == word.size()) return true;
        options.back().value = word.substr(i + 1);
        break;
    }
    return false;
}

// The words that CLI11 needs for one that it would misread: a switch without its "yes", or an empty
// value, for which it would take the next word.
std::vector<std::string> spell_out(const CLI::App& command, const std::string& word,
                                   std::string_view next) {
    if (!word.starts_with("--")) return {word};
    const size_t equals = word.find('=');
    const CLI::Option* option = command.get_option_no_throw(word.substr(0, equals));
    if (!option || !takes_value(*option)) return {word};
    if (equals == word.size() - 1) return {word.substr(0, equals), ""};
    const bool has_value = equals != word.npos || next == "yes" || next == "no" || next == "all";
    return {is_switch(*option) && !has_value ? word + "=yes" : word};
}

}  // namespace

bool is_switch(const CLI::Option& option) { return option.get_type_name().starts_with("yes|no"); }

bool runs_program(const CLI::App& command) {
    return command.get_option_no_throw("command") != nullptr;
}

TypedWords sort_words(const CLI::App& command, std::vector<std::string> words) {
    TypedWords typed;
    auto word = words.begin();
    const CLI::Option* list = nullptr;  // An option that takes all the words up to the next.
    for (; word != words.end() && *word != "--"; ++word) {
        if (!word->starts_with('-')) {
            if (runs_program(command)) break;
            if (list) typed.options.push_back({list, *word});
            continue;
        }
        list = nullptr;
        const auto spelled = spell_out(command, *word, word + 1 == words.end() ? "" : word[1]);
        word = words.insert(words.erase(word), spelled.begin(), spelled.end());
        if (!read_option_word(command, *word, typed.options) || word + 1 == words.end()) continue;
        typed.options.back().value = *++word;
        if (typed.options.back().option->get_allow_extra_args()) list = typed.options.back().option;
    }
    if (!runs_program(command)) word = words.end();
    typed.words.assign(words.begin(), word);
    typed.program.assign(word != words.end() && *word == "--" ? word + 1 : word, words.end());
    return typed;
}

}  // namespace sonde::cli
