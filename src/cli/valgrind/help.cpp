#include "cli/valgrind/help.h"

#include <fmt/core.h>

#include <cctype>

#include "cli/check/choosing.h"
#include "render/text.h"
#include "version.h"

namespace sonde::cli {
namespace {

constexpr std::string_view help_start = R"(usage: sonde-valgrind [options] prog-and-args

  Sonde with Valgrind's command line. Defaults are in [ ].

  tool-selection option:
    --tool=<name>                   memcheck, massif, callgrind, cachegrind or none [memcheck]

  basic user options for all tools:
    -h --help                       Show this, with the options of the chosen tool
    --version                       Show the version
    -q --quiet                      Print only errors and warnings
    -v --verbose                    Undo -q, or else do as -s
)";

constexpr std::string_view help_end = R"(
  Extra options read from ~/.valgrindrc, $VALGRIND_OPTS, ./.valgrindrc
  Valgrind's other options are accepted, and a warning names each one that has no effect.

  Examples:
    sonde-valgrind --leak-check=full --error-exitcode=1 ./app
    sonde-valgrind --tool=massif ./app
    sonde-valgrind --tool=callgrind --toggle-collect=parse ./app
)";

std::string help_lines(const ValgrindOption& option) {
    constexpr size_t column = 36;
    constexpr size_t width = 100;
    std::string start = fmt::format("    --{}={} ", option.name, option.values);
    std::string text;
    if (start.size() > column) {
        start.back() = '\n';
        text = std::exchange(start, "");
    }
    for (const std::string& line :
         render::wrap(help_of(option, Dialect::valgrind), width - column)) {
        text += fmt::format("{:{}}{}\n", std::exchange(start, ""), column, line);
    }
    return text;
}

}  // namespace

// The last version that writes protocol 4 of the XML.
std::string valgrind_version() { return "valgrind-3.22.0-sonde-" SONDE_VERSION "\n"; }

std::string valgrind_help(Tool tool) {
    std::string common;
    std::string own;
    for (const ValgrindOption& option : honoured_options()) {
        if (option.help.empty() || (option.tools & tool_bit(tool)) == 0) continue;
        (option.tools == tools::all ? common : own) += help_lines(option);
    }
    std::string name(name_of(tool));
    name[0] = static_cast<char>(std::toupper(name[0]));
    return fmt::format("{}{}{}{}", help_start, common,
                       own.empty() ? "" : fmt::format("\n  user options for {}:\n{}", name, own),
                       help_end);
}

}  // namespace sonde::cli
