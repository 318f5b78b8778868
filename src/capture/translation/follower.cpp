#include "capture/translation/follower.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "capture/agents/pid_namespaces.h"
#include "capture/process/proc.h"
#include "capture/translation/refusals.h"

namespace sonde::capture {
namespace {

using wire::AreaState;

constexpr std::string_view table_of_areas = "the table of processes and threads";

}  // namespace

Follower::Follower(const ToolContext& context, Tool& tool, std::vector<std::string> selected_names,
                   pid_t command, const std::string& program,
                   decltype(Options::follows_exec) follows_exec)
    : context_(context),
      tool_(tool),
      command_(command),
      functions_(std::move(selected_names)),
      follows_exec_(std::move(follows_exec)) {
    partings_[command] = {program};
}

void Follower::follow() {
    if (!damage().is_fatal()) read_news();
    if (!context_.session.is_intact()) damage().note_fatal("Sonde's settings");
    give_up_if_damaged();
}

void Follower::give_up_if_damaged() {
    if (!damage().is_fatal()) return;
    if (!damage().has_given_up()) {
        damage().give_up(context_.now());
        end_all();
    }
    context_.session.close();  // Again and again, since that can be overwritten too.
}

void Follower::read_news() {
    find_images();
    for (auto& [area, image] : images_) read_messages(image);
    find_threads();
    tool_.keep_up();
    std::vector<uint32_t> ended;
    for (const auto& [area, thread] : threads_) {
        if (context_.session.control().threads[area] == AreaState::ended) ended.push_back(area);
    }
    for (const uint32_t area : ended) end_thread(area);
    std::vector<pid_t> exiting;
    for (const auto& [pid, parting] : partings_) {
        if (parting.program.empty()) exiting.push_back(pid);
    }
    for (const pid_t pid : exiting) end_if_gone(pid);
    end_unused_images();
}

void Follower::poll() {
    for (const ProcessPointer& process : context_.processes.running()) end_if_gone(process->pid());
    end_unused_images();
    for (const auto& [area, thread] : threads_) read_name(thread);
}

void Follower::finish() {
    is_finishing_ = true;
    follow();
    poll();
    end_all();
}

void Follower::end_all() {
    is_finishing_ = true;
    while (!threads_.empty()) end_thread(threads_.begin()->first);
    tool_.finish();
}

bool Follower::is_any_translated() const {
    if (damage().has_given_up()) return false;
    const auto is_in_use = [](const auto& entry) {
        const ProcessPointer& process = entry.second.process;
        return !process || (!process->has_ended() && process->execs_begun == 0);
    };
    const auto is_starting = [](const auto& entry) {
        return !entry.second.program.empty() && entry.second.obstacle == wire::Obstacle::none;
    };
    return std::ranges::any_of(images_, is_in_use) || std::ranges::any_of(partings_, is_starting);
}

TranslatedImage& Follower::add_image(uint32_t area, const Image* parent) {
    Image& image =
        images_
            .try_emplace(area, Image{.area = area,
                                     .messages = MessageReader(context_.session, area),
                                     .code = parent != nullptr ? parent->code : AddressSpace()})
            .first->second;
    tool_.begin(image, parent);
    return image;
}

// The image of a fork is claimed before its parent tells of it, and says hello only after that. So
// an image that has something to say and is not known yet is a new program's.
void Follower::find_images() {
    wire::TranslationControl& control = context_.session.control();
    const uint32_t used = control.images_used;
    if (used > wire::image_area_count || (!images_.empty() && images_.rbegin()->first >= used)) {
        return damage().note_fatal(table_of_areas);
    }
    for (uint32_t area = 0; area < used; ++area) {
        const AreaState state = control.images[area];
        if (state > AreaState::ended || (state == AreaState::free && images_.contains(area))) {
            return damage().note_fatal(table_of_areas);
        }
        if (state == AreaState::free || images_.contains(area)) continue;
        if (context_.session.image(area).written != 0) add_image(area, nullptr);
    }
}

void Follower::find_threads() {
    wire::TranslationControl& control = context_.session.control();
    const uint32_t used = control.threads_used;
    if (used > wire::thread_area_count || (!threads_.empty() && threads_.rbegin()->first >= used)) {
        damage().note_fatal(table_of_areas);
    }
    for (uint32_t area = 0; area < used && !damage().is_fatal(); ++area) {
        const AreaState state = control.threads[area];
        const bool is_started = state == AreaState::in_use || state == AreaState::ended;
        const bool is_known = threads_.contains(area);
        if (state > AreaState::ended || (is_known && !is_started)) {
            return damage().note_fatal(table_of_areas);
        }
        if (!is_started || is_known || spent_areas_.contains(area)) continue;
        const wire::ThreadIdentity identity = context_.session.thread(area).identity;
        if (identity.pid <= 0 || identity.tid <= 0) {
            if (state == AreaState::in_use) return damage().note_fatal(table_of_areas);
            // It was never started.
            if (!is_finishing_) context_.session.free_thread(area);
            continue;
        }
        const auto found = images_.find(identity.image_area);
        if (found == images_.end() || !found->second.process) continue;
        Image& image = found->second;
        ProcessPointer process = sender(image, identity.pid);
        if (!process) {
            const std::optional<pid_t> pid = outer_pid(identity.pid, true);
            if (!pid) return damage().note_fatal("the id of a process");
            if (const ProcessPointer earlier = context_.processes.find(*pid)) retire(earlier);
            context_.processes.on_fork(image.process->pid(), image.process->pid(), *pid, *pid,
                                       context_.now());
            process = context_.processes.find(*pid);
        }
        const pid_t tid = process->pid() == identity.pid
                              ? identity.tid
                              : find_thread(process->pid(), identity.tid);
        const Thread& thread =
            threads_.try_emplace(area, Thread{area, image, process, identity.pid, tid})
                .first->second;
        read_name(thread);
        tool_.begin(thread);
    }
}

// In a sandbox or a container, a process's id for itself is not Sonde's for it. Sonde is a
// subreaper, so a running process that is not below it is none of the command's, and gives nothing.
std::optional<pid_t> Follower::outer_pid(pid_t inner_pid, bool is_new) const {
    const auto fits = [&](pid_t pid) {
        const bool is_expected = is_new ? !context_.processes.find(pid) : partings_.contains(pid);
        return is_expected && read_inner_id(pid, pid) == inner_pid;
    };
    const bool is_ours = inner_pid == command_ || is_descendant(inner_pid, getpid());
    if (is_ours && fits(inner_pid)) return inner_pid;
    for (const pid_t pid : read_descendants(read_children(getpid()))) {
        if (fits(pid)) return pid;
    }
    return is_ours || !is_running(inner_pid) ? std::optional(inner_pid) : std::nullopt;
}

ProcessPointer Follower::sender(const Image& image, pid_t inner_pid) const {
    if (inner_pid == image.inner_pid) return image.process;
    for (const auto& [area, thread] : threads_) {
        if (&thread.image == &image && thread.inner_pid == inner_pid) return thread.process;
    }
    return nullptr;
}

void Follower::note_end(const Process& process, std::optional<profile::Time> time) {
    for (auto& [area, thread] : threads_) {
        if (thread.process.get() == &process) thread.end = time;
    }
}

void Follower::read_name(const Thread& thread) {
    const auto name = context_.session.thread(thread.area).identity.name;
    const std::string text(name.begin(), std::ranges::find(name, '\0'));
    if (!text.empty() && !thread.process->has_ended()) {
        context_.processes.on_rename(thread.process->pid(), thread.tid, text);
    }
}

void Follower::end_thread(uint32_t area) {
    // Its last counts can be of blocks that it has only just described.
    if (const auto found = threads_.find(area); found != threads_.end()) {
        Image& image = found->second.image;
        if (!image.messages.is_being_read()) read_messages(image);
    }
    auto node = threads_.extract(area);
    if (!node) return;
    Thread& thread = node.mapped();
    const bool has_ended = context_.session.control().threads[area] == AreaState::ended;
    if (has_ended) thread.end = 0;
    read_name(thread);
    tool_.end(thread);
    spent_areas_[area] = thread.image.area;
}

// The parent of a child of vfork still uses the child's area after the child has gone.
void Follower::free_spent_areas() {
    if (is_finishing_) return;
    for (auto next = spent_areas_.begin(); next != spent_areas_.end();) {
        const auto [area, image] = *next;
        const bool has_ended = context_.session.control().threads[area] == AreaState::ended;
        if (!has_ended && images_.contains(image)) {
            ++next;
            continue;
        }
        context_.session.free_thread(area);
        next = spent_areas_.erase(next);
    }
}

// Ends the threads of a process that has died, or has replaced its image.
void Follower::retire(const ProcessPointer& process) {
    std::vector<uint32_t> areas;
    for (auto& [area, thread] : threads_) {
        if (thread.process != process) continue;
        if (!thread.end) thread.end = 0;
        areas.push_back(area);
    }
    for (const uint32_t area : areas) end_thread(area);
    crashed_.erase(process.get());
}

void Follower::end_if_gone(pid_t pid) {
    if (is_running(pid)) return;
    find_threads();
    if (const ProcessPointer process = context_.processes.find(pid)) retire(process);
    context_.processes.end(pid, profile::Ending::exit, context_.now());
    partings_.erase(pid);
}

void Follower::end_unused_images() {
    wire::TranslationControl& control = context_.session.control();
    for (auto next = images_.begin(); next != images_.end();) {
        const Image& image = next->second;
        const auto uses_it = [&](const auto& entry) { return &entry.second.image == &image; };
        const bool has_ended = image.process ? image.process->has_ended()
                                             : control.images[image.area] == AreaState::ended;
        if (!has_ended || std::ranges::any_of(threads_, uses_it)) {
            ++next;
            continue;
        }
        if (is_finishing_) return;
        tool_.end(image);
        context_.session.free_image(image.area);
        next = images_.erase(next);
    }
    free_spent_areas();
}

std::vector<profile::Warning> Follower::warnings() const {
    std::vector<profile::Warning> warnings;
    if (failure_) {
        const std::string_view line = std::string_view(*failure_).substr(0, failure_->find('\n'));
        warnings.push_back({"translator-failed",
                            fmt::format("a fault in Sonde ended a process early: {}", line),
                            "The program is not at fault. `sonde record` does not translate it."});
    }
    for (const auto& [obstacle, runs] : untranslated_) {
        if (obstacle == wire::Obstacle::declined) continue;
        if (auto warning = warn_of_untranslated(obstacle, runs)) warnings.push_back(*warning);
    }
    if (const auto warning = damage().warning("events")) {
        warnings.push_back(*warning);
    } else if (const uint32_t lost = context_.session.control().threads_without_area; lost != 0) {
        warnings.push_back(
            {"lost-events",
             fmt::format("{} threads are not in this recording: Sonde follows {} at once.", lost,
                         wire::thread_area_count)});
    }
    for (const std::string& name :
         is_finishing_ ? functions_.missing_names() : std::vector<std::string>()) {
        warnings.push_back(
            {"only-not-found",
             fmt::format("--only {}: neither the program nor its libraries have such a function.",
                         name),
             "Check the name. An inlined function cannot be selected: name its caller."});
    }
    return warnings;
}

}  // namespace sonde::capture
