#include "capture/agents/agent_collector.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "base/text.h"
#include "capture/usage.h"

namespace sonde::capture {

AgentCollector::AgentCollector(Session& session, AgentContext context, UnseenHeaps& unseen)
    : session_(session), context_(std::move(context)), unseen_(unseen) {
    context_.may_have_agent = [this](pid_t pid) { return may_have_agent(pid); };
}

uint64_t AgentCollector::drain() {
    const uint64_t words = read_rings();
    check_control();
    serve_requests();
    retire_images();
    give_up_if_damaged();
    return words;
}

// After an attach Sonde is no subreaper, so a child can leave the tree.
bool AgentCollector::may_have_agent(pid_t pid) const {
    return pid != getpid() && (pid == context_.command || is_descendant(pid, context_.root) ||
                               session_.is_mapped_by(pid));
}

void AgentCollector::check_control() {
    const wire::Control& control = session_.control();
    if (!session_.is_intact() || byte_of(control.is_paused) != (is_paused_ ? 1 : 0) ||
        byte_of(control.holds_reallocs) != 0) {
        context_.damage.note_fatal("Sonde's settings");
    }
}

void AgentCollector::give_up_if_damaged() {
    if (!context_.damage.is_fatal()) return;
    session_.close();  // Again and again, since that can be overwritten too.
    if (context_.damage.has_given_up()) return;
    context_.damage.give_up(context_.clock.now());
    for (const auto& [number, image] : std::exchange(images_, {})) {
        image->close_step();
        if (!image->process() || !context_.settings.tracks_heap) continue;
        image->process()->row.why_not_scanned = "Sonde's own memory in it was overwritten";
        context_.processes.update(*image->process());
    }
}

void AgentCollector::serve_requests() {
    if (context_.damage.is_fatal()) return;
    for (const auto& [number, image] : images_) {
        // A scan reads the rings, and so can bring more. Those wait for the next round.
        for (size_t left = image->ring_count(); left != 0; --left) {
            const auto request = image->next_request();
            if (!request) break;
            serve(*image, *request);
            image->finish_request(request->tid);
        }
        if (context_.settings.tracks_heap) inspector_.watch(*image);
    }
}

void AgentCollector::serve(AgentImage& image, const AgentImage::Request& request) {
    using Cause = profile::LeakScan::Cause;
    using Kind = wire::Request::Kind;
    const Kind kind = request.contents.kind;
    if (kind == Kind::pause || kind == Kind::resume)
        return context_.set_paused(kind == Kind::pause);
    if (!has_thread(image.process()->pid(), request.tid)) return;
    poll_usage(context_.journal, context_.processes, *image.process(), context_.clock.now(),
               Totals::now);
    if ((kind == Kind::exit || kind == Kind::scan) && context_.settings.tracks_heap) {
        inspector_.inspect(image, kind == Kind::exit ? Cause::exit : Cause::request, request);
    }
}

void AgentCollector::set_paused(bool is_paused) {
    session_.control().is_paused = is_paused_ = is_paused;
    context_.was_paused |= is_paused;
}

void AgentCollector::inspect_all(profile::LeakScan::Cause cause) {
    if (!context_.settings.tracks_heap) return;
    for (const auto& [number, image] : images_) {
        const ProcessPointer& process = image->process();
        if (process && !process->has_ended() && is_running(process->pid()))
            inspector_.inspect(*image, cause);
    }
}

uint64_t AgentCollector::read_rings() {
    if (context_.damage.is_fatal()) return 0;
    adopt_rings();
    for (const auto& [number, image] : images_) image->set_horizon();
    // A thread that has just started may have published what the others' events depend on.
    adopt_rings();
    const std::function<void(uint32_t)> free_slot = [&](uint32_t index) {
        is_adopted_[index] = false;
        wire::Slot& slot = session_.control().slots[index];
        slot.presence = {};
        slot.state.store(wire::SlotState::free);
    };
    uint64_t words = 0;
    for (const auto& [number, image] : images_) words += image->drain(free_slot);
    return words;
}

void AgentCollector::adopt_rings() {
    wire::Control& control = session_.control();
    const uint32_t claims = control.claims.load();
    if (std::exchange(claims_seen_, claims) == claims) return;
    const uint32_t used = std::min(control.slots_used.load(), wire::slot_count);
    for (uint32_t index = 0; index < used; ++index) {
        wire::Slot& slot = control.slots[index];
        if (is_adopted_[index] || slot.state.load() != wire::SlotState::active) continue;
        const uint32_t number = slot.image;
        const auto pid = static_cast<pid_t>(slot.pid);
        if (number == 0 || number > control.images || pid <= 0 || slot.tid == 0) {
            return context_.damage.note_fatal("the table of threads");
        }
        is_adopted_[index] = true;
        std::unique_ptr<AgentImage>& image = images_[number];
        if (!image)
            image = std::make_unique<AgentImage>(context_, control.stamp_of(number), pid, number);
        image->add_ring(index, slot, session_.ring(index));
    }
}

void AgentCollector::retire_images() {
    std::erase_if(images_, [&](const auto& entry) {
        AgentImage& image = *entry.second;
        if (image.ring_count() != 0 || (image.process() && !image.process()->has_ended()))
            return false;
        image.close_step();
        if (image.hides_allocations()) {
            unseen_.add(wire::Obstacle::own_allocator, 0, image.process()->row.name);
        }
        return true;
    });
}

void AgentCollector::read_notices() {
    wire::Control& control = session_.control();
    const uint32_t sent = control.notices_sent.load();
    if (std::exchange(notices_seen_, sent) == sent || context_.damage.is_fatal()) return;
    for (wire::Notice& notice : control.notices) {
        const wire::SlotState state = notice.state;
        if (state < wire::SlotState::active) continue;
        const auto pid = static_cast<pid_t>(notice.pid);
        const wire::Notice::Kind kind = notice.kind;
        const wire::Obstacle obstacle = notice.obstacle;
        const auto letters = notice.name;
        notice.state.store(wire::SlotState::free);
        if (state != wire::SlotState::active || kind > wire::Notice::Kind::exec_failed ||
            obstacle > wire::Obstacle::unknown || letters.back() != '\0') {
            context_.damage.note("the list of programs");
            continue;
        }
        const int change = kind == wire::Notice::Kind::exec_failed ? -1 : 1;
        unseen_.add(obstacle, pid, letters.data(), change);
        const ProcessPointer process = context_.processes.find(pid);
        if (process && process->has_said_hello && kind != wire::Notice::Kind::running) {
            process->execs_begun += change;
        }
    }
}

void AgentCollector::note_ending(const profile::ExitStatus& status) {
    if (status.signal == SIGABRT && context_.handled_abort) {
        context_.journal.batch().errors.push_back(*context_.handled_abort);
    }
}

void AgentCollector::flush() {
    for (const auto& [number, image] : images_) {
        image->reconcile_pages();
        image->close_step();
        image->look_for_exits();
    }
    if (!context_.damage.is_fatal()) slot_watch_.look(session_.control(), context_.damage);
    give_up_if_damaged();
}

std::vector<profile::Warning> AgentCollector::warnings() const {
    UnseenHeaps unseen = unseen_;
    for (const auto& [number, image] : images_) {
        if (image->hides_allocations()) {
            unseen.add(wire::Obstacle::own_allocator, 0, image->process()->row.name);
        }
    }
    std::vector<profile::Warning> warnings;
    if (context_.settings.tracks_heap) warnings = unseen.warnings();
    if (context_.settings.uses_timers) {
        if (const std::string names = unseen.names(); !names.empty()) {
            warnings.push_back({"cpu-not-sampled",
                                fmt::format("the CPU time of {} is not in this recording: timers "
                                            "need Sonde's library, which it could not load.",
                                            names),
                                "Allow perf events: `sonde doctor` says how."});
        }
    }
    if (context_.settings.tracks_heap && context_.was_paused) {
        warnings.push_back(
            {"paused",
             "blocks that were allocated during --delay or a pause are not in the heap's figures.",
             ""});
    }
    add_losses(warnings);
    return warnings;
}

void AgentCollector::add_losses(std::vector<profile::Warning>& warnings) const {
    const std::string_view lost = context_.settings.tracks_heap   ? "allocations, frees and marks"
                                  : context_.settings.uses_timers ? "samples and marks"
                                                                  : "marks and crashes";
    // It can account for any of the others.
    if (const auto warning = context_.damage.warning(lost)) return warnings.push_back(*warning);
    if (context_.has_unseen_frees) {
        warnings.push_back(
            {"lost-events",
             "some frees went unseen, so the peak, the unfreed bytes and the leaks are too high.",
             context_.is_attached ? "The program calls free through a pointer that it stored "
                                    "before the attach: start it under Sonde."
                                  : "The program frees through a function that Sonde does not "
                                    "know, such as __libc_free."});
    }
    if (context_.has_second_libc) {
        warnings.push_back({"heap-not-visible",
                            "the heap of libraries that have a C library of their own, as after "
                            "dlmopen, is not in this recording.",
                            "Load them with dlopen to record it."});
    }
    if (context_.has_lost_pages) {
        warnings.push_back(
            {"lost-events",
             "calls that map memory could not be seen, because glibc's code may not be changed.",
             "A security module forbids it: record where it does not apply."});
    }
    const auto add = [&](uint64_t count, std::string_view text, std::string remedy) {
        if (count == 0) return;
        const std::string number = base::format_count(static_cast<int64_t>(count));
        warnings.push_back(
            {"lost-events", fmt::format(fmt::runtime(text), number), std::move(remedy)});
    };
    const wire::Control& control = session_.control();
    add(control.events_without_ring.load(),
        "heap events were lost ({}), from threads for which Sonde had no room.",
        fmt::format("Keep under {} allocating threads at once, and lift any limit on address "
                    "space (ulimit -v).",
                    wire::slot_count));
    add(control.threads_without_timer.load(),
        "some threads ({}) had no CPU timer, so their time is missing.",
        "Raise the limit on pending signals (ulimit -i).");
    add(control.events_interrupted.load(),
        "heap events were lost (up to {}), because the program jumped out of the allocator.",
        "Look for a signal handler that calls longjmp.");
}

}  // namespace sonde::capture
