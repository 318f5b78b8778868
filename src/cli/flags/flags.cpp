#include "cli/flags/flags.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/sampling/event_names.h"

namespace sonde::cli {

CLI::Option* Flags::flag(const char* name, bool& value, const std::string& help) const {
    return command.add_flag(name, value, help)->group(heading);
}

CLI::Option* Flags::text(const char* name, const std::string& type, std::string& value,
                         const std::string& help) const {
    return command.add_option(name, value, help)->type_name(type)->group(heading);
}

CLI::Option* Flags::choice(const char* name, const Words& words, std::string& value,
                           const std::string& help) const {
    return text(name, fmt::to_string(fmt::join(words, "|")), value, help)
        ->each([name, words](const std::string& typed) { choose(name, typed, words); });
}

CLI::Option* Flags::repeatable(const char* name, const char* type, std::vector<std::string>& values,
                               const std::string& help) const {
    return command
        .add_option_function<std::string>(
            name, [&values](const std::string& value) { values.push_back(value); }, help)
        ->trigger_on_parse()
        ->type_name(type)
        ->group(heading);
}

CLI::Option* Flags::limit(CLI::Option* option, int most) {
    return option->each([option, most](const std::string& typed) {
        if (CLI::Range(1, most)(typed).empty()) return;
        base::fail("{} takes a number from 1 {}, not '{}'", option->get_name(),
                   most == INT_MAX ? "up" : "to " + base::format_count(most), typed);
    });
}

// Only CLI11's own help, which is not used, would read this text.
CLI::Option* offer(CLI::Option* option, const Words& words) {
    return option->option_text(fmt::to_string(fmt::join(words, "|")));
}

CLI::Option* offer_events(CLI::Option* option) {
    const std::vector<std::string> names = capture::event_names();
    return offer(option, Words(names.begin(), names.end()));
}

void add_program(CLI::App& command) {
    command
        .add_option("command",
                    "The program and its arguments. Sonde's options end where it starts, or at --")
        ->type_name("COMMAND...");
}

void add_endings(const Flags& add, RunOptions& options) {
    add.text("--duration", "TIME", options.duration,
             "Stop after this long, such as 500ms, 10s or 2m. A command is then sent SIGTERM");
    add.flag("--keep-running", options.keep_running, "Send no SIGTERM after --duration");
    add.flag("--no-wait", options.no_wait,
             "Stop when the command ends, even if its children go on");
}

void add_recording_name(const Flags& add, RunOptions& options) {
    add.text("-o,--output", "FILE", options.output,
             "The recording to write, with %p for the process id, %n for the name and %t for the "
             "time (default: %n.%p.sonde)");
}

void add_no_source(const Flags& add, RunOptions& options) {
    add.flag("--no-source", options.no_source, "Keep no source code in the recording");
}

void add_code_cache(const Flags& add, std::string& size) {
    add.text("--code-cache", "BYTES", size,
             "The memory for translated code. It is emptied whenever it is full");
}

}  // namespace sonde::cli
