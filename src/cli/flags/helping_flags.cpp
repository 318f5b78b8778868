// The flags of the commands that tell of Sonde and of the machine.
#include "cli/flags/commands.h"
#include "cli/help/completions.h"

namespace sonde::cli {

CLI::App* add_doctor(CLI::App& app, DoctorOptions& options) {
    CLI::App& command =
        *app.add_subcommand("doctor", "Say what this machine allows, and how to lift each limit");
    Flags{command, "Output"}.flag("--json", options.json, "Print one JSON object");
    return &command;
}

CLI::App* add_completion(CLI::App& app, CompletionOptions& options) {
    CLI::App& command =
        *app.add_subcommand("completion", "Print the script that completes Sonde in a shell");
    offer(Flags{command}.text("shell", "SHELL", options.shell, either_of(shell_names())),
          shell_names());
    return &command;
}

CLI::App* add_help(CLI::App& app, HelpOptions& options) {
    CLI::App& command = *app.add_subcommand("help", "Show a command's options and examples");
    Words topics;
    for (const CLI::App* each : app.get_subcommands({})) topics.emplace_back(each->get_name());
    topics.emplace_back("valgrind");
    const Flags add{command};
    CLI::Option* topic = offer(
        add.text("topic", "COMMAND", options.topic, "A command, or valgrind for sonde-valgrind"),
        topics);
    add.text("--man-pages", "DIR", options.man_folder, "Write all the man pages into this folder")
        ->excludes(topic);
    return &command;
}

}  // namespace sonde::cli
