#include "cli/help.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "base/error.h"
#include "base/spelling.h"
#include "cli/console.h"
#include "cli/help/completions.h"
#include "cli/help/help_text.h"
#include "cli/help/man_page.h"
#include "cli/output_file.h"

namespace sonde::cli {
namespace {

// Piped, the help is as narrow as any terminal.
render::Terminal terminal_for_help(int descriptor) {
    return isatty(descriptor) ? terminal_of(descriptor) : render::Terminal{.width = 80};
}

// Packagers set SOURCE_DATE_EPOCH, so that a build can be repeated byte for byte.
std::string date_of_pages() {
    const char* const fixed = std::getenv("SOURCE_DATE_EPOCH");
    const time_t now = fixed ? std::strtoll(fixed, nullptr, 10) : std::time(nullptr);
    tm parts{};
    gmtime_r(&now, &parts);
    std::array<char, 32> date{};
    return {date.data(), std::strftime(date.data(), date.size(), "%Y-%m-%d", &parts)};
}

void write_man_pages(const Manual& manual, const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) base::fail("cannot make the folder {}: {}", folder.string(), error.message());
    for (const Command* command : manual.all()) {
        OutputFile file(folder / (command->title('-') + ".1"));
        file.write(man_page(*command, manual.after(*command), date_of_pages()));
        file.commit();
    }
}

const Command& find_topic(const Manual& manual, const std::string& topic) {
    if (topic.empty()) return manual.sonde;
    for (const Command* command : manual.all()) {
        const std::string page = command->title('-');
        if (page == topic || page == "sonde-" + topic) return *command;
    }
    Words topics = names_in(manual.commands);
    topics.emplace_back("valgrind");
    base::fail("there is no command '{}'.{}\nSee `sonde --help`.", topic,
               base::suggest(topic, topics));
}

}  // namespace

int help(const HelpOptions& options, const Manual& manual) {
    if (options.man_folder.empty()) {
        const Command& command = find_topic(manual, options.topic);
        print_help(command, manual.after(command));
    } else {
        write_man_pages(manual, options.man_folder);
    }
    return 0;
}

int completion(const CompletionOptions& options, const Manual& manual) {
    if (options.shell.empty()) base::fail("name the shell: {}", either_of(shell_names()));
    print(completion_script(options.shell, manual));
    return 0;
}

void print_help(const Command& command, std::span<const Command> commands) {
    print_paged(help_text(command, commands, terminal_for_help(STDOUT_FILENO)));
}

void print_usage(const Manual& manual) {
    print_note(help_text(manual.sonde, manual.commands, terminal_for_help(STDERR_FILENO)));
}

}  // namespace sonde::cli
