#include "cli/stacks.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "base/quantity.h"
#include "capture/clock.h"
#include "capture/output_file.h"
#include "capture/process/launch.h"
#include "capture/stacks/core_file.h"
#include "capture/stacks/request.h"
#include "cli/console.h"
#include "cli/stacks_text.h"
#include "cli/summary.h"
#include "render/text.h"

namespace sonde::cli {
namespace {

using capture::stacks::ProcessDump;
using capture::stacks::Request;

// Where the stacks go. It has a descriptor of its own, since standard output is left to a command.
class Screen {
public:
    explicit Screen(int stream)
        : terminal_(terminal_of(stream)), file_(fcntl(stream, F_DUPFD_CLOEXEC, 3)) {}

    const render::Terminal& terminal() const { return terminal_; }

    void show(std::string_view text) const {
        if (base::write_all(file_.get(), text)) return;
        throw base::Error("cannot write to standard output: " + base::describe_errno(errno),
                          base::status_recording_failed);
    }

private:
    render::Terminal terminal_;
    base::Descriptor file_;
};

std::optional<profile::Time> parse_time(std::string_view option, const std::string& text) {
    if (text.empty()) return std::nullopt;
    return base::parse_duration(option, text);
}

[[noreturn]] void explain_lone_word(const std::string& word) {
    if (access(capture::find_program(word).c_str(), X_OK) == 0) {
        base::fail(
            "{} is not a core file. To run it, say when to print its stacks: --after 30s, "
            "--interval 1s, or --at FUNCTION.",
            word);
    }
    if (!base::open_for_reading(word)) {
        const bool is_number = word.find_first_not_of("0123456789") == std::string::npos;
        base::fail("cannot read {}: {}{}", word, base::describe_errno(errno),
                   is_number ? ". For a process, use -p " + word : "");
    }
    base::fail("{} is not a core file. One that is compressed must be unpacked first.", word);
}

Request read_request(const StacksOptions& options) {
    if (options.run.command.empty() == (options.run.pid == 0)) {
        base::fail(
            "give one of -p PID, a core file, or a command (sonde stacks --after 30s -- ./app)");
    }
    Request request{.target = how_to_run(options.run),
                    .after = parse_time("--after", options.after),
                    .interval = parse_time("--interval", options.interval),
                    .count = static_cast<uint64_t>(options.count),
                    .at = options.at,
                    .hits = static_cast<uint64_t>(options.hits),
                    .sysroot = options.sysroot};
    if (request.interval == 0) base::fail("--interval {}: expected more than 0", options.interval);
    if (request.count != 0 && !request.interval) request.interval = capture::second;
    const bool has_moment = request.after || request.interval || !request.at.empty();
    if (request.target.duration && !has_moment) base::fail("--duration needs --at or --interval");
    // Rejects a bad pattern before anything starts.
    capture::output_path(options.run.output, {}, 0, 0);
    if (options.run.pid == 0 && capture::stacks::is_core_file(options.run.command[0])) {
        if (has_moment) {
            base::fail("{} is a core file: --at, --after and --interval need a running program",
                       options.run.command[0]);
        }
        request.core = options.run.command[0];
        request.files.assign(options.run.command.begin() + 1, options.run.command.end());
    } else if (options.run.pid == 0 && !has_moment) {
        if (options.run.command.size() == 2 &&
            capture::stacks::is_core_file(options.run.command[1])) {
            request.core = options.run.command[1];  // In gdb's order.
            request.files = {options.run.command[0]};
        } else {
            explain_lone_word(options.run.command[0]);
        }
    }
    for (const std::string& file : request.files) {
        if (!base::open_for_reading(file)) {
            base::fail("cannot read {}: {}", file, base::describe_errno(errno));
        }
    }
    return request;
}

void show_on(const Screen& screen, Request& request) {
    request.show = [&screen](std::span<const ProcessDump> dumps,
                             std::optional<profile::Time> when) {
        std::vector<render::ProcessText> texts;
        for (const ProcessDump& dump : dumps) texts.push_back(in_words(dump));
        const std::string title = when ? "after " + render::format_time(*when) : "";
        screen.show(render::stacks_view(texts, title, screen.terminal()));
    };
    request.show_first_hit = [&screen, at = request.at](const ProcessDump& dump) {
        screen.show(render::first_hit_view(at, in_words(dump), screen.terminal()));
    };
    request.show_tallies = [&screen, at = request.at](auto tallies) {
        std::vector<render::TallyText> texts;
        for (const auto& tally : tallies) texts.push_back(in_words(tally));
        screen.show(render::tallies_view(at, texts, screen.terminal()));
        const size_t number = at.find_last_not_of("0123456789");
        if (texts.empty() && number != at.npos && at[number] == ':') {
            print_error(
                "in optimised code, a line's lowest address can be on a path that is never taken. "
                "Try --at with its function.");
        }
    };
}

}  // namespace

int stacks(const StacksOptions& options) {
    Request request = read_request(options);
    const Screen screen(options.run.output == "-" ? STDERR_FILENO : STDOUT_FILENO);
    show_on(screen, request);
    bool has_stacks = !request.at.empty();
    request.show = [&, show = request.show](auto dumps, auto when) {
        has_stacks = true;
        show(dumps, when);
    };
    const capture::Outcome outcome = !request.core.empty() ? look_at_core(request)
                                     : !request.at.empty() ? watch(request)
                                                           : look(request);
    if (!outcome.path.empty()) {
        print_after_recording(outcome.path, /*quiet=*/true);
        const std::string command =
            render::format_command({"sonde", "export", outcome.path, "-o", "flame.svg"});
        if (has_stacks)
            request.target.say(fmt::format("for a flame graph of these stacks: {}", command),
                               false);
    }
    if (outcome.should_die_of_sigint) raise(SIGINT);
    return outcome.status;
}

}  // namespace sonde::cli
