// One process image as its agent reports it: merges its threads' rings in order of stamps, and
// feeds the ledger. wire/events.h explains why that order is enough.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "capture/agents/ring_reader.h"
#include "capture/agents/thread_stack.h"
#include "capture/clock.h"
#include "capture/heap/heap_ledger.h"
#include "capture/memory/unexplained_pages.h"
#include "capture/processes.h"
#include "capture/shared_damage.h"

namespace sonde::capture {

// What all images share.
struct AgentContext {
    Journal& journal;
    ModuleCatalog& catalog;
    ProcessTable& processes;
    const Clock& clock;
    // Brings `processes` up to date with all that the kernel has reported.
    std::function<void()> catch_up;
    // Hears of the agent's CPU samples. Sonde's own time has no stack, and time that no
    // sample covered has the empty one.
    struct Sample {
        Process& process;
        pid_t tid;
        int64_t value;
        std::optional<profile::StackId> stack;
    };
    std::function<void(const Sample&)> on_sample = [](const Sample&) {};
    std::function<void(bool)> set_paused = [](bool) {};
    // A slot can name any process, and Sonde must neither stop nor read one that is not its own.
    std::function<bool(pid_t)> may_have_agent = [](pid_t) { return true; };
    wire::Settings settings{.tracks_heap = true};
    wire::SampleFilter* sample_filter = nullptr;
    pid_t root = 0;  // Every image descends from it, or is it.
    pid_t command = 0;
    bool is_attached = false;
    bool was_paused = false;
    // The latest SIGABRT that the command handled. It is the crash, if the command dies of one.
    std::optional<profile::Error> handled_abort;
    // Small programs get a step for every event, but a build of thousands of them does not.
    uint32_t exact_events_left = 20'000;
    uint32_t exact_marks_left = 10'000;  // A mark ends a step.
    SharedDamage damage;
    bool has_lost_pages = false;
    bool has_unseen_frees = false;
    bool has_second_libc = false;
};

class AgentImage {
public:
    // A thread that waits for its process to be looked at.
    struct Request {
        pid_t tid = 0;
        wire::Request contents{};
    };

    // For the inspector's own use.
    struct Watch {
        uint64_t highest_live = 0;
        uint64_t highest_resident = 0;
        profile::Time last_split = 0;
        profile::Time next_allowed = 0;
    };

    AgentImage(AgentContext& context, std::atomic<uint64_t>& counter, pid_t pid,
               uint32_t number = 0);
    ~AgentImage();

    void add_ring(uint32_t index, wire::Slot& slot, std::span<const uint64_t> words);

    // A round is `set_horizon`, `add_ring` for every thread that has started by now, and `drain`.
    void set_horizon();
    // Returns the number of words read. `on_free` hears of the slots of the threads that are gone.
    uint64_t drain(const std::function<void(uint32_t)>& on_free);

    // Asks the kernel after the threads that it would not mark on their exit.
    void look_for_exits();
    void close_step();

    // Makes the mapped pages agree with the kernel's list.
    void reconcile_pages();

    std::optional<Request> next_request() const;
    void finish_request(pid_t tid);

    // Null until the image has said anything.
    const HeapLedger* ledger() const { return ledger_.get(); }
    bool uses_glibc() const { return hello_.has_other_allocator == 0; }
    bool has_older_blocks() const {
        return hello_.is_fork != 0 || context_.is_attached || context_.was_paused;
    }
    Watch& watch() { return watch_; }

    size_t ring_count() const { return threads_.size(); }
    // Null until the image has said anything.
    const ProcessPointer& process() const { return process_; }
    // It defines malloc itself, and has made no call to another.
    bool hides_allocations() const {
        return hello_.has_own_malloc != 0 && hello_.is_fork == 0 && ledger_ &&
               ledger_->allocations() == 0;
    }

private:
    struct Thread;

    void read_run(Thread& thread);
    void read_allocation(Thread& thread, uint64_t first);
    bool read_frames(Thread& thread, size_t kept, size_t from, size_t count);
    bool read_stack(Thread& thread, uint64_t first, uint64_t size_word);
    void read_message(Thread& thread, uint64_t first);
    void read_unmap(Thread& thread, uint64_t start);
    void read_sample(Thread& thread, uint64_t first);
    void read_hello(std::string_view bytes);
    bool read_request(Thread& thread, std::string_view bytes);
    pid_t outer_tid(Thread& thread) const;
    bool read_module(wire::Kind kind, std::string_view bytes);
    bool is_flooded();
    bool find_process();
    bool is_admitted();
    uint32_t add_site(Thread& thread, uint8_t size_class);
    void retire_sites(const Thread& thread);
    void open_ledger(ProcessPointer process);
    void push(const HeapEvent& event);
    void apply_pending();

    AgentContext& context_;
    std::atomic<uint64_t>& counter_;
    pid_t pid_;
    pid_t inner_pid_;  // As the process sees it.
    uint32_t number_;
    uint64_t horizon_ = 0;
    profile::Time now_ = 0;
    wire::Hello hello_{};
    bool has_crashed_ = false;
    bool is_stranger_ = false;      // It names a process that has no agent. Its events are dropped.
    uint32_t costly_messages_ = 0;  // In this round.
    int64_t flood_start_ = 0;       // In the recorder's CPU time.
    Watch watch_;
    ProcessPointer process_;
    std::unique_ptr<HeapLedger> ledger_;
    std::unique_ptr<PageLedger> pages_;
    UnexplainedPages unexplained_pages_;
    AgentCode code_;
    std::vector<std::unique_ptr<Thread>> threads_;
    std::vector<Thread*> ready_;
    // Events wait here so that their blocks can be prefetched together.
    std::array<HeapEvent, 64> pending_;
    size_t pending_count_ = 0;
};

}  // namespace sonde::capture
