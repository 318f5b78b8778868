#include "capture/stacks/hit_counter.h"

#include <fmt/core.h>

#include <algorithm>

#include "capture/process/tracing.h"
#include "capture/stacks/paged_memory.h"

namespace sonde::capture::stacks {
namespace {

constexpr size_t most_problems = 5;

}  // namespace

bool HitCounter::on_hit(pid_t pid, pid_t tid, const user_regs_struct& registers, const Code& code) {
    PagedMemory memory(tid);
    const std::vector<Frame> frames =
        walk_frames(unwind_registers(registers), memory, code, catalog_);
    Process& process = *log().processes().find_or_add(pid, clock_.now());
    Seen& seen = stacks_[log().add(process, tid, frames)];
    if (seen.hits++ == 0) {
        std::ranges::transform(frames, std::back_inserter(seen.places), &Frame::place);
    }
    if (hits_++ == 0) {
        const ThreadDump thread{
            .tid = tid, .name = read_task_name(tid), .calls = describer_.describe(frames, &memory)};
        request_.show_first_hit({.pid = pid, .name = process.row.name, .threads = {thread}});
    }
    return hits_ < request_.hits;
}

void HitCounter::on_fork(pid_t parent, pid_t pid) {
    log().processes().find_or_add(parent, clock_.now());
    log().processes().on_fork(parent, parent, pid, pid, clock_.now());
}

void HitCounter::on_exec(pid_t pid) {
    log().processes().on_exec(pid, read_task_name(pid), clock_.now());
}

void HitCounter::on_exit(pid_t pid) {
    if (has_begun()) log().processes().end(pid, profile::Ending::exit, clock_.now());
}

void HitCounter::on_problem(pid_t pid, const std::string& problem) {
    const std::string text =
        fmt::format("hits in {} are missed: {}.", read_task_name(pid), problem);
    if (problems_.size() < most_problems && problems_.insert(text).second) {
        log().warn({"missed-hits", text});
    }
}

void HitCounter::show_tallies() {
    std::vector<Tally> tallies;
    for (const auto& [stack, seen] : stacks_) {
        std::vector<Frame> frames;
        frames.reserve(seen.places.size());
        for (const Place place : seen.places) frames.push_back({place});
        tallies.push_back({seen.hits, describer_.describe(frames, nullptr)});
    }
    std::ranges::stable_sort(tallies, std::greater(), &Tally::hits);
    request_.show_tallies(tallies);
}

}  // namespace sonde::capture::stacks
