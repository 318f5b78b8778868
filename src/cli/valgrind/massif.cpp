// Massif: the translator counts instructions and reports each change of the heap.
#include <absl/container/flat_hash_set.h>

#include <chrono>

#include "base/error.h"
#include "capture/checking/checked_run.h"
#include "cli/valgrind/massif_sites.h"
#include "cli/valgrind/massif_text.h"
#include "cli/valgrind/profile_files.h"
#include "cli/valgrind/tools.h"

namespace sonde::cli {
namespace {

// Beyond --depth, for the allocator and its wrappers.
constexpr uint32_t spare_frames = 8;

struct MassifRun {
    const Choices& choices;
    Voice& voice;
    ProfileFiles files;
    MassifSites sites;
    bool has_escaped = false;
};

class MassifWatcher final : public capture::HeapWatcher {
public:
    explicit MassifWatcher(MassifRun& run) : run_(run), history_(run.choices.massif) {}

    std::unique_ptr<HeapWatcher> fork() const override {
        return std::make_unique<MassifWatcher>(*this);
    }

    void start(const profile::CheckStart& start, NameStack name_stack) override {
        process_ = start;
        name_stack_ = std::move(name_stack);
        const bool is_first = start.pid == run_.voice.first_pid();
        if (is_first ? std::exchange(run_.has_escaped, false) : !start.is_fork) {
            run_.voice.greet(start.pid, start.command);
        }
    }

    // A block stays ignored, or counted, when it is reallocated.
    void add(const wire::HeapEventMessage& event) override {
        if (run_.sites.ignores_some()) {
            if (event.freed != 0 ? ignored_blocks_.erase(event.freed) != 0
                                 : is_ignored(event.stack)) {
                if (event.allocated != 0) ignored_blocks_.insert(event.allocated);
                return;
            }
        }
        history_.change(time_of(event), block(event.freed, event.freed_stack, event.freed_size),
                        block(event.allocated, event.stack, event.size));
    }

    // The file of an image that is replaced is the next image's to write.
    void end(uint64_t /*instructions*/, bool is_exec) override {
        const bool is_first = process_.pid == run_.voice.first_pid();
        if (is_first) run_.has_escaped = is_exec;
        if ((is_exec && !is_first) || !run_.files.has_file_for(process_.pid)) return;
        run_.files.write(process_.pid, "", [&](const render::Sink& sink) {
            write_snapshots(
                run_.choices, process_.command, history_.finish(),
                [&](uint32_t site) { return run_.sites.trim(callers_of(site)); }, sink);
        });
    }

private:
    MassifSites::Frames callers_of(wire::StackNumber stack) const {
        const MassifSites::Frames frames = name_stack_(stack);
        return frames.subspan(frames.size() > 1 ? 1 : 0);
    }

    bool is_ignored(wire::StackNumber stack) {
        const auto [known, is_new] = ignored_stacks_.try_emplace(stack);
        if (is_new) known->second = run_.sites.is_ignored(callers_of(stack));
        return known->second;
    }

    std::optional<HeapHistory::Block> block(uint64_t address, wire::StackNumber stack,
                                            uint64_t size) const {
        // No block is larger than the address space, whatever the target says.
        if (address == 0 || size >> 47 != 0) return std::nullopt;
        const uint64_t padding = -size % run_.choices.checking.settings.alignment;
        return {{stack, static_cast<int64_t>(size),
                 static_cast<int64_t>(padding + run_.choices.massif.admin_bytes)}};
    }

    int64_t time_of(const wire::HeapEventMessage& event) const {
        if (run_.choices.massif.clock != MassifChoices::Clock::milliseconds) {
            return static_cast<int64_t>(event.instructions);
        }
        const auto elapsed = std::chrono::steady_clock::now() - start_;
        return std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
    }

    MassifRun& run_;
    HeapHistory history_;
    profile::CheckStart process_;
    NameStack name_stack_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    absl::flat_hash_map<wire::StackNumber, bool> ignored_stacks_;
    absl::flat_hash_set<uint64_t> ignored_blocks_;
};

// Nothing is checked, but a program can still print and crash.
class MassifNews final : public profile::FindingSink {
public:
    explicit MassifNews(Voice& voice) : voice_(voice) {}

    void start(const profile::CheckStart& /*start*/) override {}
    void error(const profile::Finding& /*finding*/) override {}
    void leak_check(const profile::Speaker& /*speaker*/,
                    const profile::LeakCheck& /*check*/) override {}
    void message(const profile::Speaker& speaker, const std::string& text,
                 const profile::NamedStack& /*stack*/) override {
        voice_.insist(speaker.pid, text.ends_with('\n') ? text.substr(0, text.size() - 1) : text);
    }
    void note(uint32_t pid, const std::string& text) override { voice_.insist(pid, text); }
    void end(const profile::CheckEnd& end) override {
        if (end.signal) voice_.mention_signal(end.pid, end.signal->signal);
    }

private:
    Voice& voice_;
};

}  // namespace

capture::Outcome run_massif(const Choices& choices, Voice& voice) {
    MassifRun run{choices, voice, ProfileFiles(choices, voice), MassifSites(choices.massif)};
    capture::Options options = voice.run_options();
    run.files.test_at_launch(options);

    capture::Checking checking = choices.checking;
    checking.settings.mode = wire::CheckMode::heap_profile;
    checking.settings.stack_depth =
        std::min<size_t>(choices.massif.depth + choices.massif.allocators.size() + spare_frames,
                         wire::most_stack_depth);
    checking.settings.redzone_bytes = 0;
    checking.settings.quarantine_bytes = 0;
    checking.leak_search = capture::Checking::LeakSearch::no;
    checking.make_heap_watcher = [&] { return std::make_unique<MassifWatcher>(run); };

    MassifNews news(voice);
    const capture::CheckOutcome result = capture::run_checked(options, checking, news);
    voice.warn(result.tally.warnings);
    if (run.has_escaped) voice.mention_escape();
    voice.say(voice.first_pid(), "");
    return run.files.has_failed() ? capture::Outcome{base::status_recording_failed}
                                  : result.outcome;
}

}  // namespace sonde::cli
