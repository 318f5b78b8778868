#include <CLI/CLI.hpp>

#include "cli/push.h"

namespace sonde::cli {
namespace {

void add_server_options(CLI::App& command, PushOptions& options) {
    command
        .add_option("--label", options.labels,
                    "Give the profiles this label, such as env=prod or service_name=api")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    command.add_option("--tenant", options.tenant, "The tenant, for the X-Scope-OrgID header")
        ->type_name("ID");
    command
        .add_option("--token-file", options.token_file,
                    "Read the token from this file (default: from SONDE_PUSH_TOKEN)")
        ->type_name("FILE");
    command
        .add_option("--auth-user", options.user,
                    "Use basic authentication, with the token as this user's password")
        ->type_name("NAME");
    command
        .add_option("--ca-file", options.ca_file,
                    "Trust only the certificate authorities in this file")
        ->type_name("FILE");
}

}  // namespace

void add_record_push_options(CLI::App& command, PushOptions& options) {
    const size_t others = command.get_options().size();
    CLI::Option* push =
        command
            .add_option("--push", options.url,
                        "Send each finished file's CPU and heap profiles to this Pyroscope server")
            ->type_name("URL");
    add_server_options(command, options);
    command
        .add_option("--spool", options.spool,
                    "Where profiles wait for the server (default: ~/.local/state/sonde/spool)")
        ->type_name("DIR");
    command
        .add_option("--spool-size", options.spool_size,
                    "Drop the oldest profiles beyond this size (default: 64MiB)")
        ->type_name("BYTES");
    command
        .add_option("--push-wait", options.wait,
                    "At the end, wait for the server for at most this long (default: 5s)")
        ->type_name("TIME");
    const std::vector<CLI::Option*> all = command.get_options();
    for (size_t i = others; i < all.size(); ++i) {
        all[i]->group("Pushing");
        if (all[i] != push) all[i]->needs(push);
    }
}

CLI::App* add_push(CLI::App& app, PushCommandOptions& options) {
    CLI::App* command = app.add_subcommand("push", "Send finished recordings to Pyroscope");
    command->add_option("files", options.files, "Recordings, or folders of them")
        ->type_name("FILE");
    command->add_option("--url,--push", options.push.url, "The Pyroscope server")->type_name("URL");
    add_server_options(*command, options.push);
    command
        ->add_option("--wait", options.push.wait,
                     "Try a busy or absent server again for this long (default: 30s)")
        ->type_name("TIME");
    command->add_flag("--now", options.now,
                      "Date the profiles now, for a server that refuses old ones");
    command->add_flag("-q,--quiet", options.quiet, "Print only warnings and errors");
    return command;
}

}  // namespace sonde::cli
