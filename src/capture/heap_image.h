// One process image as its agent reports it: merges its threads' rings in order of stamps, and
// feeds the ledger. wire/events.h explains why that order is enough.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "capture/clock.h"
#include "capture/heap_ledger.h"
#include "capture/processes.h"
#include "capture/ring_reader.h"
#include "capture/thread_stack.h"

namespace sonde::capture {

// What all images share.
struct HeapContext {
    Journal& journal;
    ModuleCatalog& catalog;
    ProcessTable& processes;
    const Clock& clock;
    // Brings `processes` up to date with all that the kernel has reported.
    std::function<void()> catch_up;
    // Small programs get a step for every event, but a build of thousands of them does not.
    uint32_t exact_events_left = 20'000;
    uint64_t damaged_rings = 0;
};

class HeapImage {
public:
    HeapImage(HeapContext& context, std::atomic<uint64_t>& counter, pid_t pid);
    ~HeapImage();

    void add_ring(uint32_t index, wire::Slot& slot, std::span<const uint64_t> words);

    // A round is `set_horizon`, `add_ring` for every thread that has started by now, and `drain`.
    void set_horizon();
    // Returns the number of words read. `on_free` hears of the slots of the threads that are gone.
    uint64_t drain(const std::function<void(uint32_t)>& on_free);

    // Asks the kernel after the threads that it would not mark on their exit.
    void look_for_exits();
    void close_step();

    bool has_rings() const { return !threads_.empty(); }
    // Null until the image has said anything.
    const ProcessPointer& process() const { return process_; }
    // It defines malloc itself, and has made no call to another.
    bool hides_allocations() const { return has_own_malloc_ && ledger_->allocations() == 0; }

private:
    struct Thread;

    void read_run(Thread& thread);
    void read_allocation(Thread& thread, uint64_t first);
    bool read_frames(Thread& thread, size_t kept, size_t from, size_t count);
    void read_message(Thread& thread, uint64_t first);
    void read_module(wire::Kind kind, std::string_view bytes);
    uint32_t add_site(Thread& thread, uint8_t size_class);
    void open_ledger(ProcessPointer process);
    void push(const HeapEvent& event);
    void apply_pending();

    HeapContext& context_;
    std::atomic<uint64_t>& counter_;
    pid_t pid_;
    uint64_t horizon_ = 0;
    profile::Time now_ = 0;
    bool has_own_malloc_ = false;
    ProcessPointer process_;
    std::unique_ptr<HeapLedger> ledger_;
    AgentCode code_;
    std::vector<std::unique_ptr<Thread>> threads_;
    std::vector<Thread*> ready_;
    // Events wait here so that their blocks can be prefetched together.
    std::array<HeapEvent, 64> pending_;
    size_t pending_count_ = 0;
};

}  // namespace sonde::capture
