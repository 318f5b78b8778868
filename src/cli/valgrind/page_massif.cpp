// Massif's --pages-as-heap: a run of `sonde record --pages`, replayed into snapshots.
#include <algorithm>
#include <map>

#include "analysis/stack_lines.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/check/children.h"
#include "cli/input.h"
#include "cli/valgrind/massif_sites.h"
#include "cli/valgrind/massif_text.h"
#include "cli/valgrind/profile_files.h"
#include "cli/valgrind/scratch_recording.h"
#include "cli/valgrind/tools.h"

namespace sonde::cli {
namespace {

using profile::ProcessId;
using profile::Profile;

// A recording has offsets in files, which stand for addresses here.
profile::NamedStack named_stack(const Profile& profile, profile::StackId stack) {
    profile::NamedStack frames;
    analysis::StackLines lines(profile, stack);
    if (lines.is_done()) return frames;
    do {
        const profile::Frame& frame = profile.frames[profile.stacks[lines.stack()].frame];
        const profile::Module& module = profile.modules[frame.module];
        frames.push_back({.address = frame.offset,
                          .object = module.kind == profile::ModuleKind::file ? module.path : "",
                          .function = lines.function().name,
                          .symbol = lines.function().symbol,
                          .file = std::string(base::file_name(profile.files[lines.line().file])),
                          .line = lines.line().line,
                          .is_inlined = lines.remaining() != 0});
    } while (lines.step_within_program());
    return frames;
}

class PageReplay {
public:
    PageReplay(const Profile& profile, const Choices& choices)
        : profile_(profile), choices_(choices), sites_(choices.massif) {
        std::span<const profile::HeapRow> rest = profile.heap_rows;
        for (const profile::HeapStep& step : profile.heap_steps) {
            if (step.pool == profile::Pool::pages) replay(step, rest.first(step.row_count));
            rest = rest.subspan(step.row_count);
        }
    }

    void write(ProcessId process, const render::Sink& sink) {
        write_snapshots(
            choices_, profile_.processes[process].command, history_of(process).finish(),
            [&](uint32_t stack) { return sites_.trim(frames_of(profile::StackId{stack})); }, sink);
    }

private:
    // The order within a step is not known. With what shrinks first, it makes no peak of its own.
    void replay(const profile::HeapStep& step, std::span<const profile::HeapRow> rows) {
        const int64_t now = (step.time - profile_.processes[step.process].start) / 1'000'000;
        HeapHistory& history = history_of(step.process);
        for (const bool grows : {false, true}) {
            for (const profile::HeapRow& row : rows) {
                const auto growth = static_cast<int64_t>(row.allocated - row.freed);
                const profile::StackId stack = profile_.heap_sites[row.site].stack;
                if (growth == 0 || (growth > 0) != grows) continue;
                if (sites_.ignores_some() && sites_.is_ignored(frames_of(stack))) continue;
                const HeapHistory::Block pages{base::index(stack), std::abs(growth)};
                grows ? history.change(now, {}, pages) : history.change(now, pages, {});
            }
        }
    }

    HeapHistory& history_of(ProcessId process) {
        return histories_.try_emplace(process, choices_.massif).first->second;
    }

    const profile::NamedStack& frames_of(profile::StackId stack) {
        const auto [known, is_new] = stacks_.try_emplace(stack);
        if (is_new) known->second = named_stack(profile_, stack);
        return known->second;
    }

    const Profile& profile_;
    const Choices& choices_;
    MassifSites sites_;
    std::map<ProcessId, HeapHistory> histories_;
    std::map<profile::StackId, profile::NamedStack> stacks_;
};

// By pid, the last image that Valgrind would have followed. `record` follows them all.
std::map<uint32_t, ProcessId> followed_images(const Profile& profile,
                                              const ChildChoices& children) {
    base::Table<ProcessId, bool> is_kept(profile.processes.size());
    std::map<uint32_t, ProcessId> images;
    for (const ProcessId id : profile.processes.ids()) {
        const profile::Process& image = profile.processes[id];
        const bool is_exec =
            image.parent && (profile.processes[*image.parent].pid == image.pid ||
                             profile.processes[*image.parent].command != image.command);
        const std::string& path = image.command.empty() ? image.name : image.command.front();
        is_kept[id] = !image.parent || (is_kept[*image.parent] &&
                                        (!is_exec || is_followed(children, path, image.command)));
        if (is_kept[id]) images[image.pid] = id;
    }
    return images;
}

void write_page_files(const Profile& profile, const Choices& choices, ProfileFiles& files,
                      Voice& voice) {
    PageReplay replay(profile, choices);
    for (const auto& entry : followed_images(profile, choices.children)) {
        const uint32_t pid = entry.first;
        if (profile.processes[entry.second].ending == profile::Ending::exec) {
            if (pid != voice.first_pid()) continue;
            voice.mention_escape();
        }
        if (!files.has_file_for(pid)) continue;
        files.write(pid, "", [&](const render::Sink& sink) { replay.write(entry.second, sink); });
    }
}

}  // namespace

capture::Outcome run_page_massif(const Choices& choices, Voice& voice) {
    ProfileFiles files(choices, voice);
    const ScratchRecording recording;
    capture::Options options = voice.run_options();
    options.output = recording.path();
    options.cpu = false;
    options.pages = true;
    files.test_at_launch(options);
    capture::Outcome outcome = capture::record(options);
    if (outcome.path.empty()) return outcome;
    try {
        const Input input = read_input({outcome.path}, {}, Names::demangled);
        voice.warn(input.profile.warnings);
        write_page_files(input.profile, choices, files, voice);
    } catch (const base::Error& error) {
        throw base::Error(error.what(), base::status_recording_failed);
    }
    voice.say(voice.first_pid(), "");
    return files.has_failed() ? capture::Outcome{base::status_recording_failed} : outcome;
}

}  // namespace sonde::cli
