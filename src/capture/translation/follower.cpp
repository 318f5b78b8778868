#include "capture/translation/follower.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "capture/agents/crash.h"
#include "capture/agents/pid_namespaces.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/translation/refusals.h"

namespace sonde::capture {
namespace {

using wire::AreaState;
using wire::MessageKind;

constexpr size_t longest_task_name = 15;

constexpr std::string_view table_of_areas = "the table of processes and threads";

// The kinds whose senders go on at once.
bool is_streamed(MessageKind kind) {
    return kind == MessageKind::block || kind == MessageKind::call || kind == MessageKind::stack ||
           kind == MessageKind::heap_event || kind == MessageKind::cut ||
           kind == MessageKind::exec_failed;
}

Module* find_file(ModuleCatalog& catalog, pid_t pid, const wire::CodeMessage& code,
                  const std::string& path) {
    if (code.inode == 0 && path != "[vdso]") return nullptr;
    Module& module = catalog.find({.pid = pid,
                                   .address = code.start,
                                   .path = std::string(without_deleted_mark(path)),
                                   .inode = path.empty() ? 0 : code.inode,
                                   .unix_time = read_clock(CLOCK_REALTIME),
                                   .is_live = true});
    // Compilers at run time map their code from these.
    const std::string& found = module.row.path;
    const bool is_memory = found.empty() || found.starts_with("/memfd:") ||
                           found.starts_with("/dev/") || found.starts_with("/SYSV");
    return module.file || !is_memory ? &module : nullptr;
}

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

void Follower::read_messages(Image& image) {
    // A thread has one message at a time to wait for, and those can take the recorder long.
    constexpr size_t most_unseen_threads = 64;
    if (damage().is_fatal() || !image.messages.fetch()) return;
    size_t awaited = 0;
    while (const std::optional<Message> message = image.messages.next()) {
        awaited += is_streamed(message->kind) ? 0 : 1;
        if (awaited > threads_.size() + spent_areas_.size() + most_unseen_threads) {
            damage().note_fatal("a ring of messages");
        } else if (!read(image, *message)) {
            damage().note("a ring of messages");
        }
        if (damage().is_fatal()) return;
    }
    image.messages.release();
}

bool Follower::read(Image& image, Message message) {
    if (message.kind == MessageKind::hello) return read_hello(image, message);
    if (message.kind == MessageKind::failure) {
        if (!failure_) failure_ = message.text();
        return true;
    }
    if (!image.process) return false;
    if (message.kind == MessageKind::block || message.kind == MessageKind::call ||
        message.kind == MessageKind::stack || message.kind == MessageKind::heap_event) {
        return tool_.read(image, message);
    }
    find_threads();
    switch (message.kind) {
        case MessageKind::forking:
            return read_forking(image, message);
        case MessageKind::code:
            return read_code(image, message);
        case MessageKind::crash:
            return read_crash(image, message);
        case MessageKind::asking:
            return read_asking(image, message);
        case MessageKind::exiting:
        case MessageKind::executing:
            return read_parting(image, message);
        case MessageKind::exec_failed:
            return read_failed_exec(image, message);
        default:
            return tool_.read(image, message);
    }
}

bool Follower::read_hello(Image& image, Message message) {
    const auto hello = message.take<wire::HelloMessage>();
    if (!hello || hello->pid <= 0 || image.process) return false;
    find_threads();
    const bool is_fork = hello->is_fork != 0;
    const std::optional<pid_t> found = outer_pid(hello->pid, is_fork);
    if (!found) return false;
    const pid_t pid = *found;
    const pid_t parent = pid == hello->pid ? hello->parent_pid
                                           : read_task_stat(pid, pid).value_or(TaskStat()).parent;
    const std::string program = partings_[pid].program;
    if (const ProcessPointer earlier = context_.processes.find(pid)) retire(earlier);
    partings_.erase(pid);

    image.inner_pid = hello->pid;
    image.anonymous = &context_.catalog.code_made_by(pid);
    image.process = context_.processes.on_hello(pid, parent, is_fork, context_.now(), false);
    if (!is_fork && !program.empty()) {
        image.process->row.name = base::file_name(program).substr(0, longest_task_name);
        context_.processes.update(*image.process);
    }
    tool_.greet(image, is_fork);
    return true;
}

bool Follower::read_forking(const Image& image, Message message) {
    const auto forking = message.take<wire::ForkingMessage>();
    if (!forking || forking->image_area >= wire::image_area_count ||
        images_.contains(forking->image_area)) {
        return false;
    }
    add_image(forking->image_area, &image);
    return true;
}

bool Follower::read_code(Image& image, Message message) {
    wire::ImageArea& area = context_.session.image(image.area);
    area.piece_count = 0;
    const auto code = message.take<wire::CodeMessage>();
    if (!code || code->start >= code->end || code->file_offset > INT64_MAX) return false;
    const ProcessPointer process = sender(image, code->pid);
    const pid_t pid = live_thread((process ? process : image.process)->pid());
    Module* module = find_file(context_.catalog, pid, *code, message.text());
    tool_.add_code(image, module, *code);
    if (module == nullptr) {
        image.code.unmap(code->start, code->end);
        return true;
    }
    if (tool_.names_all_code()) {
        context_.journal.expect_code(*module);
        context_.start_naming();
    }
    functions_.read(*module);
    functions_.answer(*module, *code, area);
    image.code.map(code->start, code->end, *module, code->file_offset);
    return true;
}

bool Follower::read_crash(const Image& image, Message message) {
    const auto crash = message.take<wire::CrashMessage>();
    if (!crash || crash->signal <= 0 || crash->signal >= NSIG) return false;
    const auto found = threads_.find(crash->thread_area);
    if (found == threads_.end() || &found->second.image != &image) return true;
    const Thread& thread = found->second;
    const profile::Time now = context_.now();
    note_end(*thread.process, now);
    partings_[thread.process->pid()] = {};
    tool_.note_crash(thread, *crash);
    // A process dies once, however many threads fault meanwhile.
    if (!is_fault(crash->signal) || !crashed_.insert(thread.process.get()).second) return true;
    profile::Error error = describe_crash(crash->signal, crash->code, crash->address, crash->sp);
    error.time = now;
    error.thread = context_.processes.thread_id(*thread.process, thread.tid);
    error.stack = tool_.stack_at(thread, crash->pc);
    context_.journal.batch().errors.push_back(std::move(error));
    return true;
}

bool Follower::read_asking(const Image& image, Message message) {
    const auto asking = message.take<wire::AskingMessage>();
    if (!asking) return false;
    const auto found = threads_.find(asking->thread_area);
    if (found == threads_.end() || &found->second.image != &image || !follows_exec_) return true;
    const auto take_word = [&] {
        std::string word = message.text();
        message.rest.remove_prefix(std::min(word.size() + 1, message.rest.size()));
        return word;
    };
    const std::string path = take_word();
    std::vector<std::string> arguments;
    while (!message.rest.empty()) arguments.push_back(take_word());
    context_.session.thread(asking->thread_area).answer[0] = follows_exec_(path, arguments) ? 0 : 1;
    return true;
}

bool Follower::read_parting(const Image& image, Message message) {
    Parting parting;
    pid_t inner_pid = 0;
    if (message.kind == MessageKind::exiting) {
        inner_pid = message.take<wire::TaskMessage>().value_or(wire::TaskMessage()).pid;
    } else if (const auto executing = message.take<wire::ExecutingMessage>()) {
        inner_pid = executing->pid;
        parting = {message.text(), std::min(executing->obstacle, wire::Obstacle::unknown)};
        if (parting.program.empty()) parting.program = "a program";
    }
    const ProcessPointer process = sender(image, inner_pid);
    if (!process) return inner_pid > 0;  // A child of vfork that got no area.
    note_end(*process, context_.now());
    if (message.kind == MessageKind::exiting) tool_.note_exit(image, *process);
    if (parting.obstacle != wire::Obstacle::none) {
        ++process->execs_begun;
        ++untranslated_[parting.obstacle][std::string(base::file_name(parting.program))];
    }
    partings_[process->pid()] = std::move(parting);
    return true;
}

bool Follower::read_failed_exec(const Image& image, Message message) {
    const auto task = message.take<wire::TaskMessage>();
    const ProcessPointer process = task ? sender(image, task->pid) : nullptr;
    if (!process) return task.has_value();
    note_end(*process, std::nullopt);
    const auto parting = partings_.extract(process->pid());
    if (parting && parting.mapped().obstacle != wire::Obstacle::none) {
        --process->execs_begun;
        --untranslated_[parting.mapped().obstacle]
                       [std::string(base::file_name(parting.mapped().program))];
    }
    return true;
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
