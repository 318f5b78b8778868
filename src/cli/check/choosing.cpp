#include "cli/check/choosing.h"

#include <algorithm>

#include "base/error.h"
#include "base/spelling.h"
#include "version.h"

namespace sonde::cli {
namespace {

// Valgrind's core takes these with every tool, though only Memcheck reports errors.
constexpr auto error_options = std::to_array<std::string_view>(
    {"error-exitcode", "exit-on-first-error", "error-limit", "error-markers", "suppressions",
     "gen-suppressions", "show-error-list", "num-callers", "fullpath-after", "track-fds", "xml",
     "xml-file", "xml-fd", "xml-socket", "xml-user-comment"});

template <class Option>
const Option* find_option(std::span<const Option> table, std::string_view name, Tools wanted) {
    const auto found = std::ranges::find_if(table, [&](const Option& option) {
        return option.name == name && (option.tools & wanted) != 0;
    });
    return found == table.end() ? nullptr : &*found;
}

// Callgrind has --separate-callers3=FUNCTION and --separate-recs3=FUNCTION.
std::string_view without_level(std::string_view name) {
    return name.starts_with("separate-") ? name.substr(0, name.find_first_of("0123456789")) : name;
}

void note_unhonoured(Choices& choices, const OptionValue& option, std::string_view reason) {
    choices.unhonoured.push_back(
        fmt::format("--{}={} has no effect: {}.", option.name, option.text, reason));
}

void apply_lacking(Choices& choices, const LackingOption& lacking, const OptionValue& option) {
    const std::string satisfied = fmt::format("|{}|", lacking.satisfied);
    if (lacking.satisfied == "*") return;
    if (!option.text.empty() && satisfied.find('|' + option.text + '|') != satisfied.npos) return;
    if (lacking.reason.empty()) option.fail(lacking.satisfied);
    note_unhonoured(choices, option, lacking.reason);
}

void settle_xml(Choices& choices, Dialect dialect) {
    if (choices.has_xml == true && !choices.xml) {
        base::fail("--xml=yes needs one of --xml-file, --xml-fd and --xml-socket");
    }
    if (choices.xml && !choices.has_xml.value_or(dialect == Dialect::sonde)) {
        choices.unhonoured.push_back(choices.xml->option + " has no effect without --xml=yes.");
        choices.xml.reset();
    }
}

// Pages are recorded without the translator.
void settle_pages(Choices& choices) {
    const auto note = [&](const OptionValue& option) {
        note_unhonoured(choices, option, "it cannot be had with --pages-as-heap=yes");
    };
    if (!choices.checking.demangles) note({"demangle", "no"});
    if (!choices.checking.shows_inlined) note({"read-inline-info", "no"});
    if (choices.checking.shows_below_main) note({"show-below-main", "yes"});
    if (choices.massif.clock != MassifChoices::Clock::instructions) return;
    choices.massif.clock = MassifChoices::Clock::milliseconds;
    note_unhonoured(choices, {"time-unit", "i"}, "with --pages-as-heap=yes, time is in ms or B");
}

}  // namespace

Choices default_choices(Dialect dialect, Tool tool) {
    Choices choices{.tool = tool};
    choices.text.version = SONDE_VERSION;
    capture::Checking& checking = choices.checking;
    checking.settings.mode = wire::CheckMode::definedness;
    if (dialect == Dialect::sonde) {
        choices.children.follows_exec = true;
        choices.error_status = 1;
        return choices;
    }
    checking.settings.stack_depth = 12;
    checking.settings.reports_inherited_blocks = true;
    checking.merges_within_libraries = false;
    checking.leak_search = capture::Checking::LeakSearch::summary;
    checking.error_leaks |= capture::bit_of(profile::LeakKind::possible);
    return choices;
}

void apply_option(Choices& choices, const OptionValue& option) {
    const Tools tool = tool_bit(choices.tool);
    if (const auto* honoured = find_option(honoured_options(), option.name, tool)) {
        honoured->apply(choices, option);
        if ((honoured->tools & ~(tool | tools::memcheck)) == 0) {
            choices.tool_options.push_back("--" + option.name + '=' + option.text);
        }
    } else if (const auto* lacking =
                   find_option(lacking_options(), without_level(option.name), tool)) {
        apply_lacking(choices, *lacking, option);
    } else if (std::ranges::count(error_options, option.name) != 0) {
        if (option.text != "no") note_unhonoured(choices, option, "it is for --tool=memcheck");
    } else {
        fail_unknown_option(choices.tool, "--" + option.name + '=' + option.text, {"tool"});
    }
}

void fail_unknown_option(Tool tool, const std::string& word, std::vector<std::string_view> others) {
    std::string_view name = std::string_view(word).substr(0, word.find('='));
    name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
    const auto has_it = [&](Tool owner) {
        return find_option(honoured_options(), name, tool_bit(owner)) ||
               find_option(lacking_options(), name, tool_bit(owner));
    };
    if (has_it(tool) || name == "tool") {
        base::fail("Unknown option: {}\nIt has the form --{}=VALUE.", word, name);
    }
    for (const Tool other : {Tool::memcheck, Tool::massif, Tool::callgrind, Tool::cachegrind}) {
        if (!has_it(other)) continue;
        base::fail("Unknown option: {}\nIt is for --tool={}, and the tool is {}.", word,
                   name_of(other), name_of(tool));
    }
    for (const HeadedOption& known : options_of(tool_bit(tool)))
        others.push_back(known.option->name);
    const std::string suggestion = base::suggest(name, others, "--");
    base::fail("Unknown option: {}{}", word, suggestion.empty() ? "" : '\n' + suggestion.substr(1));
}

void settle(Choices& choices, Dialect dialect) {
    capture::Checking& checking = choices.checking;
    choices.text.checks_definedness = checking.settings.mode == wire::CheckMode::definedness;
    // An error that was merged into another would get no suppression.
    if (choices.text.generates_suppressions) checking.merges_within_libraries = false;
    checking.lists_imprecise_rules = choices.text.lists_errors;
    choices.text.tracks_origins = checking.settings.tracks_origins;
    if (choices.text.tracks_origins && !choices.text.checks_definedness) {
        base::fail("--track-origins=yes needs --undef-value-errors=yes");
    }
    if (checking.exits_on_first_error && choices.error_status == 0) {
        base::fail("--exit-on-first-error=yes needs an --error-exitcode other than 0");
    }
    if (checking.exits_on_first_error && checking.stop_from_error != 0) {
        base::fail("an error can end the program or stop it for a debugger, but not both");
    }
    settle_xml(choices, dialect);
    if (choices.massif.counts_pages) settle_pages(choices);
    // Neither has a way to give only a summary.
    if (choices.has_leak_tree || (choices.xml && dialect == Dialect::valgrind &&
                                  checking.leak_search != capture::Checking::LeakSearch::no)) {
        checking.leak_search = capture::Checking::LeakSearch::full;
    }
}

std::string_view name_of(Tool tool) { return tool_names.at(static_cast<size_t>(tool)); }

std::vector<HeadedOption> options_of(Tools wanted) {
    std::vector<HeadedOption> options;
    std::string_view heading;
    for (const ValgrindOption& option : honoured_options()) {
        if (option.tools == 0) heading = option.help;
        if ((option.tools & wanted) != 0) options.push_back({heading, &option});
    }
    return options;
}

std::string help_of(const ValgrindOption& option, Dialect dialect) {
    const size_t brace = option.help.rfind(" {");
    if (brace == option.help.npos) return std::string(option.help);
    std::string_view usual = option.help.substr(brace + 2, option.help.size() - brace - 3);
    if (const size_t bar = usual.find('|'); bar != usual.npos) {
        usual = dialect == Dialect::sonde ? usual.substr(0, bar) : usual.substr(bar + 1);
    }
    return fmt::format("{} (default: {})", option.help.substr(0, brace), usual);
}

}  // namespace sonde::cli
