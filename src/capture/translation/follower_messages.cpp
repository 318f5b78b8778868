// What the follower does with each kind of message. Areas and their ends are in follower.cpp.
#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "capture/agents/crash.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/translation/follower.h"

namespace sonde::capture {
namespace {

using wire::MessageKind;

constexpr size_t longest_task_name = 15;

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

}  // namespace sonde::capture
