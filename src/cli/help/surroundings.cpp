#include "cli/help/surroundings.h"

#include <fmt/core.h>

#include <array>

namespace sonde::cli {
namespace {

struct Used {
    std::string_view commands;  // With spaces between them. `sonde-valgrind` is "valgrind".
    Explained what;
};

constexpr std::string_view namers = "record count check stacks report view export diff valgrind";
constexpr std::string_view readers = "report view export diff";

// clang-format off
constexpr auto used_variables = std::to_array<Used>({
    {"record count check stacks stat report export diff doctor help",
     {"NO_COLOR", "If it is not empty, there is no colour."}},
    {"report diff help",
     {"PAGER", "Shows text that is taller than the terminal. The default is `less`, and an empty "
               "value means none."}},
    {"report", {"TERM", "The type of the terminal. With `dumb` there is no colour and no pager."}},
    {"record count check stacks stat valgrind",
     {"PATH", "Where a command without a slash is sought."}},
    {"view",
     {"DISPLAY, WAYLAND_DISPLAY", "`sonde view` opens a browser only if one of them is set."}},
    {"record count check stacks report view export diff doctor valgrind",
     {"DEBUGINFOD_URLS", "The servers to ask for debug information that is not on this machine."}},
    {namers,
     {"DEBUGINFOD_CACHE_PATH", "Where those downloads are kept. The default is "
                               "`debuginfod_client` in XDG_CACHE_HOME or `~/.cache`."}},
    {readers,
     {"PERF_BUILDID_DIR", "Where perf keeps copies of binaries. The default is `~/.debug`."}},
    {"report view export diff valgrind",
     {"TMPDIR", "The folder for temporary files. The default is `/tmp`."}},
    {"record push",
     {"SONDE_PUSH_TOKEN", "The token for the Pyroscope server, unless --token-file is given."}},
    {"record push",
     {"https_proxy, http_proxy, no_proxy", "The proxy for pushing, and the hosts that need none."}},
    {"record push",
     {"CURL_CA_BUNDLE, SSL_CERT_FILE, SSL_CERT_DIR",
      "The certificate authorities to trust when pushing, unless --ca-file is given."}},
    {"record", {"XDG_STATE_HOME", "Takes the place of `~/.local/state` for the spool."}},
    {"valgrind", {"VALGRIND_OPTS", "Options of `sonde-valgrind`, with spaces between them."}},
    {"help",
     {"SOURCE_DATE_EPOCH", "The date of the pages that `sonde help --man-pages` writes, in "
                           "seconds since 1970."}},
});

constexpr auto used_files = std::to_array<Used>({
    {"record count check stacks",
     {"NAME.PID.sonde", "The recording, unless -o names another. It holds paths, command lines "
                        "and source code, so only its owner can read it."}},
    {"report view export",
     {"*.sonde", "The newest in the working directory is read, unless a file is named."}},
    {"record count check stacks stat report view export diff push doctor",
     {"FILE.toml", "Options, read only if --config names the file. The keys are the long "
                   "options' names. A table such as `[record]` is for that command, and the keys "
                   "above the tables are for every command that has them. What is typed wins."}},
    {"record",
     {"~/.local/state/sonde/spool", "Where profiles wait for the server of --push, unless --spool "
                                    "names another folder."}},
    {namers, {"/usr/lib/debug", "Separate debug information, found by build id or debug link."}},
    {"record count check view push doctor valgrind",
     {"../lib/sonde", "Beside the folder that holds `sonde`: the parts of Sonde that are loaded "
                      "when they are needed."}},
    {"valgrind",
     {"~/.valgrindrc, ./.valgrindrc", "Options of `sonde-valgrind`. A file is read only if it is "
                                      "yours and not writable by all."}},
    {"completion",
     {"../share/bash-completion, ../share/zsh, ../share/fish",
      "Beside the folder that holds `sonde`: the scripts for the shells."}},
    {"help", {"../share/man/man1", "Beside the folder that holds `sonde`: the man pages."}},
});
// clang-format on

std::vector<Explained> used_by(const Command& command, std::span<const Used> table) {
    const std::string name = fmt::format(" {} ", command.name.empty() ? "valgrind" : command.name);
    std::vector<Explained> items;
    for (const Used& used : table) {
        const bool is_named = fmt::format(" {} ", used.commands).find(name) != std::string::npos;
        if (is_named || command.title() == "sonde") items.push_back(used.what);
    }
    return items;
}

}  // namespace

std::vector<Explained> variables_of(const Command& command) {
    return used_by(command, used_variables);
}

std::vector<Explained> files_of(const Command& command) { return used_by(command, used_files); }

}  // namespace sonde::cli
