#include "cli/stacks_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "analysis/own_code.h"
#include "base/text.h"

namespace sonde::cli {
namespace {

using capture::stacks::Call;
using capture::stacks::Fault;
using capture::stacks::ProcessDump;
using capture::stacks::ThreadDump;
using capture::stacks::Wait;

bool is_own(const Call& call) {
    return call.module.starts_with('/') && analysis::is_own_module({.path = call.module}) &&
           !analysis::is_library_source(call.file) && call.function != "_start" &&
           !call.function.starts_with("std::") && !call.function.starts_with("__");
}

std::string place_of(const Call& call) {
    if (!call.file.empty() && call.line != 0) {
        return fmt::format("{}:{}", base::file_name(call.file), call.line);
    }
    const std::string_view module = base::file_name(call.module);
    return std::string(call.function.starts_with(module) ? "" : module);
}

std::vector<render::CallText> in_words(std::span<const Call> calls) {
    std::vector<render::CallText> texts;
    for (const Call& call : calls) {
        texts.push_back({call.function, place_of(call), is_own(call), call.is_inlined});
        for (const auto& [name, value] : call.arguments) {
            texts.back().arguments.emplace_back(name, value);
        }
    }
    return texts;
}

std::string describe_state(char state) {
    switch (state) {
        case 'R':
            return "running";
        case 'S':
            return "sleeping";
        case 'D':
            return "sleeping uninterruptibly";
        case 'T':
            return "stopped";
        case 't':
            return "stopped by a debugger";
        default:
            return {};
    }
}

std::string describe_wait(const Wait& wait, const ProcessDump& process) {
    const char* limit = wait.has_timeout ? " (with a timeout)" : "";
    if (wait.kind == Wait::Kind::join) return fmt::format("thread {} to end{}", wait.owner, limit);
    const std::string lock =
        fmt::format("the {} {}", wait.kind == Wait::Kind::mutex ? "mutex" : "read-write lock",
                    wait.variable.empty() ? fmt::format("at {:#x}", wait.address) : wait.variable);
    if (wait.owner == 0) return lock + limit;
    const bool is_here = std::ranges::count(process.threads, wait.owner, &ThreadDump::tid) != 0;
    const char* whereabouts = wait.is_shared ? ", which has ended or is in another process"
                                             : ", which has ended or was left behind by a fork";
    return fmt::format("{}, held by thread {}{}{}", lock, wait.owner, is_here ? "" : whereabouts,
                       limit);
}

std::string describe_fault(const Fault& fault, pid_t pid) {
    const char* name = sigabbrev_np(fault.signal);
    std::string text = name != nullptr ? fmt::format("SIG{} ({})", name, sigdescr_np(fault.signal))
                                       : fmt::format("signal {}", fault.signal);
    if (fault.address) text += fmt::format(" at address {:#x}", *fault.address);
    if (fault.sender != 0 && fault.sender != pid) text += fmt::format(" from pid {}", fault.sender);
    return text;
}

}  // namespace

render::ProcessText in_words(const ProcessDump& process) {
    render::ProcessText text{
        .id = process.pid, .name = process.name, .deadlocks = process.deadlocks};
    if (process.fault) {
        text.fault = describe_fault(*process.fault, process.pid);
        text.faulting_thread = process.fault->tid;
    }
    for (const ThreadDump& thread : process.threads) {
        text.threads.push_back({thread.tid, thread.name, describe_state(thread.state),
                                thread.wait ? describe_wait(*thread.wait, process) : "",
                                in_words(thread.calls)});
    }
    return text;
}

render::TallyText in_words(const capture::stacks::Tally& tally) {
    return {static_cast<int64_t>(tally.hits), in_words(tally.calls)};
}

}  // namespace sonde::cli
