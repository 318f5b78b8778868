#include "cli/valgrind/invocation.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/spelling.h"
#include "cli/check/choosing.h"

namespace sonde::cli {
namespace {

struct GivenOption {
    std::string word;
    std::string source;  // Empty for the command line.
};

void add_options_in(const std::string& text, const std::string& source,
                    std::vector<GivenOption>& options) {
    std::istringstream words(text);
    for (std::string word; words >> word;) {
        if (word.starts_with('#')) {
            std::getline(words, word);
        } else {
            options.push_back({word, source});
        }
    }
}

// An option can name a file to overwrite, so a file that a stranger could have written is not read.
void add_options_of_file(const std::string& path, std::vector<GivenOption>& options,
                         std::vector<std::string>& warnings) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return;
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & S_IWOTH) != 0) {
        warnings.push_back(path +
                           " was not read: it must be a regular file of yours that is not "
                           "writable by all.");
        return;
    }
    const auto text = base::read_file(path);
    if (!text) base::fail("cannot read {}: {}", path, base::describe_errno(errno));
    add_options_in(*text, path, options);
}

std::vector<GivenOption> standing_options(std::vector<std::string>& warnings) {
    std::vector<GivenOption> options;
    const char* home = std::getenv("HOME");
    if (home) add_options_of_file(std::string(home) + "/.valgrindrc", options, warnings);
    if (const char* text = std::getenv("VALGRIND_OPTS")) {
        add_options_in(text, "VALGRIND_OPTS", options);
    }
    std::error_code error;
    if (!home || !std::filesystem::equivalent(home, ".", error)) {
        add_options_of_file("./.valgrindrc", options, warnings);
    }
    return options;
}

Tool chosen_tool(const std::vector<GivenOption>& options) {
    constexpr std::string_view key = "--tool=";
    std::string_view name = "memcheck";
    for (const GivenOption& option : options) {
        if (option.word.starts_with(key)) name = std::string_view(option.word).substr(key.size());
    }
    const auto* const found = std::ranges::find(tool_names, name);
    if (found != tool_names.end()) return static_cast<Tool>(found - tool_names.begin());
    const bool is_valgrinds = name == "helgrind" || name == "drd" || name == "dhat";
    base::fail("there is no tool '{}'.{}\nThere are: {}.", name,
               is_valgrinds ? " Only Valgrind has it." : base::suggest(name, tool_names),
               fmt::join(tool_names, ", "));
}

// Returns what it adds to the verbosity.
int take_word(Invocation& invocation, std::string word) {
    // As in --memcheck:leak-check=full, which other tools pass over.
    if (const size_t colon = word.find(':'); word.starts_with("--") && colon < word.find('=')) {
        if (word.substr(2, colon - 2) != name_of(invocation.choices.tool)) return 0;
        word.erase(2, colon - 1);
    }
    if (word == "-q" || word == "--quiet") return -1;
    if (word == "-v" || word == "--verbose") return 1;
    if (word == "-s") word = "--show-error-list=yes";
    const size_t equals = word.find('=');
    if (word == "-h" || word == "--help" || word == "--help-debug") {
        invocation.wants_help = true;
    } else if (word == "--version") {
        invocation.wants_version = true;
    } else if (!word.starts_with("--") || equals == word.npos) {
        fail_unknown_option(invocation.choices.tool, word,
                            {"tool", "help", "version", "quiet", "verbose"});
    } else if (!word.starts_with("--tool=") && !word.starts_with("--command-line-only=")) {
        apply_option(invocation.choices, {word.substr(2, equals - 2), word.substr(equals + 1)});
    }
    return 0;
}

}  // namespace

Invocation read_invocation(const std::vector<std::string>& words) {
    Invocation invocation{.own_words = {words.empty() ? "sonde-valgrind" : words.front()}};
    const auto first = words.begin() + (words.empty() ? 0 : 1);
    const auto last = std::find_if(first, words.end(), [](const std::string& word) {
        return !word.starts_with('-') || word == "--";
    });
    invocation.command.assign(last != words.end() && *last == "--" ? last + 1 : last, words.end());

    std::vector<std::string> warnings;
    std::vector<GivenOption> options;
    if (std::find(first, last, "--command-line-only=yes") == last) {
        options = standing_options(warnings);
    }
    for (auto word = first; word != last; ++word) options.push_back({*word});

    Choices& choices = invocation.choices =
        default_choices(Dialect::valgrind, chosen_tool(options));
    choices.unhonoured = std::move(warnings);
    int verbosity = 0;
    for (const auto& [word, source] : options) {
        invocation.own_words.push_back(word);
        try {
            verbosity += take_word(invocation, word);
        } catch (const base::Error& error) {
            if (source.empty()) throw;
            base::fail("{}\nThat option comes from {}.", error.what(), source);
        }
    }
    choices.text.is_quiet = verbosity < 0;
    choices.text.lists_errors |= verbosity > 0;
    if (invocation.wants_help || invocation.wants_version) return invocation;
    settle(choices, Dialect::valgrind);
    if (invocation.command.empty()) base::fail("no program specified");
    return invocation;
}

}  // namespace sonde::cli
