#include "capture/translation/translated_run.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "capture/agents/doorbell.h"
#include "capture/agents/pid_namespaces.h"
#include "capture/last_names.h"
#include "capture/output.h"
#include "capture/process/inheritance.h"
#include "capture/process/supervisor.h"
#include "capture/surroundings.h"
#include "capture/translation/follower.h"
#include "capture/translation/refusals.h"
#include "symbols/instructions.h"

namespace sonde::capture {
namespace {

// Each collection has a row for all that ran since the last, so fewer make a smaller file. This
// leaves time to write one within a second of what it counts.
constexpr profile::Time collection_interval = 750 * millisecond;
constexpr profile::Time longest_sleep = 20 * millisecond;

// Each collection needs about the memory that the one before has freed, and new pages are dear.
void keep_freed_memory() {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
}

void copy_path(const std::string& path, std::span<char> field) {
    std::error_code error;
    const std::string whole = std::filesystem::absolute(path, error);
    if (error || whole.size() >= field.size()) base::fail("cannot use the path \"{}\"", path);
    std::ranges::copy(whole, field.begin());
}

// Returns the translator's path.
std::string open_session(std::optional<TranslationSession>& session,
                         const Translation& translation) {
    std::string translator = find_own_file("sonde-translator");
    try {
        wire::TranslationControl& control = session.emplace().control();
        copy_path(translator, control.translator_path);
        copy_path(symbols::decoder_path(), control.decoder_path);
        control.code_cache_bytes = translation.code_cache_bytes;
    } catch (const base::Error& error) {
        throw base::Error(fmt::format("cannot start the translator: {}", error.what()),
                          base::status_recording_failed);
    }
    return translator;
}

// Moves what the follower and the tool report into the file.
class TranslationRecorder {
public:
    struct Target {
        TranslationSession& session;
        pid_t pid;
        const std::string& program;
    };

    TranslationRecorder(const Options& options, const Translation& translation, Target target,
                        const Clock& clock, profile::Run run, OutputFile& file, int wake_on)
        : options_(options),
          clock_(clock),
          run_(std::move(run)),
          journal_(run_.is_counted ? Journal::Heat::as_noted : Journal::Heat::from_stacks),
          processes_(journal_, [](const Process&) {}),
          context_{target.session,
                   journal_,
                   catalog_,
                   processes_,
                   [this] { return next_time(); },
                   [this] { start_naming(); }},
          tool_(translation.make_tool(context_)),
          follower_(context_, *tool_, translation.selected_names, target.pid, target.program,
                    options.follows_exec),
          namer_([&options](std::string_view line) { options.say(line, true); },
                 options.keeps_source),
          output_(file, {.is_counted = run_.is_counted}),
          doorbell_(&target.session.control().doorbell) {
        doorbell_.watch(wake_on);
        write_progress();
    }

    // Throws base::Error if the file cannot be written.
    void collect() {
        follower_.follow();
        start_naming();
        const profile::Time now = clock_.now();
        if (now < next_collection_) return;
        next_collection_ = now + collection_interval;
        follower_.poll();
        tool_->collect();
        write_progress();
    }

    // A young program's code is named as it comes, or a short run would wait for it at the end.
    void wait() {
        const profile::Time now = clock_.now();
        doorbell_.wait(std::min({next_collection_ - now, millisecond + now / 20, longest_sleep}));
    }

    bool is_any_translated() const { return follower_.is_any_translated(); }
    void interrupt() { tool_->interrupt(); }

    // Reads what is left, and lets any process that still runs go.
    void stop(const std::optional<profile::ExitStatus>& status) {
        run_.status = status;
        follower_.finish();
        context_.session.close();
        write_progress();
    }

    // Completes the file once all is named, and returns its path.
    std::string finish(const std::function<bool()>& is_hurried) {
        write_last_names(namer_, options_, is_hurried, [this] { write(); });
        output_.finish();
        return output_.last_path();
    }

    const std::vector<profile::Warning>& warnings() const { return warnings_; }

private:
    void start_naming() {
        NamingWork work = journal_.take_unnamed();
        if (options_.output != "/dev/null") namer_.submit(std::move(work));
    }

    profile::Time next_time() { return latest_ = std::max(clock_.now(), latest_ + 1); }

    void write_progress() {
        run_.duration = next_time();
        journal_.batch().run = run_;
        std::vector<profile::Warning> warnings = follower_.warnings();
        for (profile::Warning& warning : tool_->warnings()) warnings.push_back(std::move(warning));
        if (warnings != warnings_) journal_.batch().warnings = warnings_ = warnings;
        write();
    }

    void write() {
        // The names first, so that they refer to no frame beyond the batch.
        store::Names names = namer_.take_names();
        start_naming();
        output_.append(journal_.take_batch(), std::move(names));
    }

    const Options& options_;
    const Clock& clock_;
    profile::Run run_;
    ModuleCatalog catalog_;
    Journal journal_;
    ProcessTable processes_;
    ToolContext context_;
    std::unique_ptr<Tool> tool_;
    Follower follower_;
    Namer namer_;
    Output output_;
    Doorbell doorbell_;
    std::vector<profile::Warning> warnings_;  // As last written.
    profile::Time latest_ = 0;
    profile::Time next_collection_ = collection_interval;
};

}  // namespace

Outcome run_translated(const Options& options, const Translation& translation) {
    output_path(options.output, {}, 0, 0);  // Rejects a bad pattern before anything has started.
    check_proc();
    const Inheritance inheritance;
    const Program program = find_translatable(options.command);
    Signals signals;
    const Witness witness;
    std::optional<TranslationSession> session;
    const Launch::Host host{open_session(session, translation), session->variable(program.path)};
    const auto prepare_child = [&] { inheritance.hand_over(signals, options.output); };
    Launch launch(program.arguments, nullptr, prepare_child, &host);
    const std::string name(base::file_name(options.command[0]));
    const auto file = translation.needs_file
                          ? std::make_unique<OutputFile>(
                                output_path(options.output, name, launch.pid(), time(nullptr)))
                          : open_if_possible(options, name, launch.pid());
    const Clock clock;
    profile::Run run = describe_surroundings(options, clock);
    translation.prepare(session->control(), run);
    session->control().asks_before_exec = options.follows_exec != nullptr;
    session->fix_settings();
    if (options.on_launch) options.on_launch(launch.pid());
    launch.start();
    Inheritance::let_go();
    keep_freed_memory();

    std::string path;
    std::vector<profile::Warning> warnings;
    Supervisor supervisor(options, launch, signals, witness, clock);
    try {
        TranslationRecorder recorder(options, translation, {*session, launch.pid(), program.path},
                                     clock, std::move(run), *file, signals.descriptor());
        for (int requests = 0; supervisor.goes_on(); recorder.wait()) {
            if (std::exchange(requests, supervisor.stop_requests()) != supervisor.stop_requests()) {
                recorder.interrupt();
            }
            recorder.collect();
            if (options.waits_only_for_translated && launch.status() &&
                !recorder.is_any_translated()) {
                break;
            }
            if (!supervisor.take_orders().empty()) {
                options.say("only `sonde record` pauses, resumes and scans on a signal", true);
            }
        }
        recorder.stop(launch.status());
        supervisor.end_program_if_due();
        path = recorder.finish([&] { return supervisor.is_hurried(); });
        warnings = recorder.warnings();
    } catch (const std::exception& error) {
        session->close();
        supervisor.go_on_without_recording(error);
        return {base::status_recording_failed};
    }
    supervisor.await_ended_program();
    return {supervisor.exit_status(), supervisor.was_ended_from_terminal(),
            file->is_regular() ? path : "", launch.status(), std::move(warnings)};
}

}  // namespace sonde::capture
