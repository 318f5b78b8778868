// The flags that send profiles to a server.
#include "cli/flags/commands.h"

namespace sonde::cli {
namespace {

void add_server_options(const Flags& add, PushOptions& options) {
    add.repeatable("--label", "KEY=VALUE", options.labels,
                   "Give the profiles this label, such as env=prod or service_name=api");
    add.text("--tenant", "ID", options.tenant, "The tenant, for the X-Scope-OrgID header");
    add.text("--token-file", "FILE", options.token_file,
             "Read the token from this file (default: from SONDE_PUSH_TOKEN)");
    add.text("--auth-user", "NAME", options.user,
             "Use basic authentication, with the token as this user's password");
    add.text("--ca-file", "FILE", options.ca_file,
             "Trust only the certificate authorities in this file");
}

}  // namespace

void add_record_push_options(CLI::App& command, PushOptions& options) {
    const Flags add{command, "Pushing"};
    CLI::Option* push =
        add.text("--push", "URL", options.url,
                 "Send each finished file's CPU and heap profiles to this Pyroscope server");
    add_server_options(add, options);
    add.text("--spool", "DIR", options.spool,
             "Where profiles wait for the server (default: ~/.local/state/sonde/spool)");
    add.text("--spool-size", "BYTES", options.spool_size,
             "Drop the oldest profiles beyond this size (default: 64MiB)");
    add.text("--push-wait", "TIME", options.wait,
             "At the end, wait for the server for at most this long (default: 5s)");
    for (CLI::Option* option : command.get_options()) {
        if (option != push && option->get_group() == add.heading) option->needs(push);
    }
}

CLI::App* add_push(CLI::App& app, PushCommandOptions& options) {
    CLI::App& command = *app.add_subcommand("push", "Send finished recordings to Pyroscope");
    command.add_option("files", options.files, "Recordings, or folders of them")
        ->type_name("FILE...");
    const Flags add{command};
    add.text("--url,--push", "URL", options.push.url, "The Pyroscope server");
    add_server_options(add, options.push);
    add.text("--wait", "TIME", options.push.wait,
             "Try a busy or absent server again for this long (default: 30s)");
    add.flag("--now", options.now, "Date the profiles now, for a server that refuses old ones");
    add.flag("-q,--quiet", options.quiet, "Print only warnings and errors");
    return &command;
}

}  // namespace sonde::cli
