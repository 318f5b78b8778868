#include "translator/count/timing.h"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "translator/count/contexts.h"
#include "translator/count/entrances.h"

namespace sonde::translator {
namespace {

using enum Reg;
using wire::Counted;

constexpr int64_t untimed = INT64_MIN;
// A thread that was off the CPU is away for at least this long.
constexpr int64_t shortest_block_picoseconds = 10'000'000;
constexpr int32_t calls_per_trial = 64;
constexpr size_t trial_count = 63;

// Stretches of up to this many instructions show what a probe costs at the moment.
constexpr uint64_t nearly_empty = 8;
constexpr int64_t drift_picoseconds = 16;
// A probe that takes this much longer than usual was interrupted.
constexpr int64_t shortest_interrupt_picoseconds = 500'000;

void (*make_empty_calls)();
int64_t first_probe_cost = -1;

uint64_t read_ticks() {
    uint32_t low = 0;
    uint32_t high = 0;
    asm volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
    return uint64_t{high} << 32 | low;
}

int64_t picoseconds_of(uint64_t ticks) {
    // A thread that changes CPUs can see the counter a little behind.
    const int64_t forward = std::max<int64_t>(static_cast<int64_t>(ticks), 0);
    const auto rate = static_cast<int64_t>(settings.picoseconds_per_kilotick);
    return forward / 1000 * rate + forward % 1000 * rate / 1000;
}

// Since the last check. Short intervals are not checked, so a block is in the last long one.
int64_t take_blocked_time(Counting& state, uint64_t now) {
    timespec time{};
    wire::system_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
    const int64_t cpu_time = time.tv_sec * 1'000'000'000 + time.tv_nsec;
    const int64_t blocked =
        picoseconds_of(now - state.checked_tick) - (cpu_time - state.checked_cpu_time) * 1000;
    state.checked_tick = now;
    state.checked_cpu_time = cpu_time;
    return std::max<int64_t>(blocked, 0);
}

uint64_t running_instructions(Thread& thread) {
    const wire::ThreadCounts& counts = thread.area().counts;
    return node_word(thread, counts.running_offset, Counted::instructions) +
           counts.pending_count(0);
}

// At two instructions a tick, with two for the call or return. It is raised by a quarter, as
// counting slows the stretches that are measured by about that much.
int64_t estimate(uint64_t instructions) { return picoseconds_of(instructions + 2) * 5 / 8; }

// Probes make a thread run longer, and so get preempted for longer. That part is not the program's.
int64_t part_due_to_probes(Counting& state, int64_t blocked, uint64_t instructions) {
    if (blocked < shortest_block_picoseconds) return 0;
    rusage usage{};
    wire::system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    if (std::exchange(state.voluntary_switches, usage.ru_nvcsw) != usage.ru_nvcsw) return 0;
    return blocked / (state.probe_cost + estimate(instructions)) * state.probe_cost;
}

// A probe costs some fifty times a tiny function, and varies by more than that function takes. So
// a stretch that hardly shows above it is estimated.
int64_t correct(Counting& state, int64_t interval, uint64_t instructions) {
    const int64_t measured = interval - state.probe_cost;
    if (instructions <= nearly_empty) {
        // This settles where a third of them are shorter.
        state.probe_cost =
            std::clamp(state.probe_cost + (measured < 0 ? -2 : 1) * drift_picoseconds,
                       first_probe_cost / 2, first_probe_cost * 2);
    }
    const int64_t resolution = state.probe_cost / 2;
    return measured > resolution ? measured : std::min(estimate(instructions), resolution);
}

void charge(Thread& thread, int64_t elapsed) {
    counting_of(thread).clock += elapsed;
    node_word(thread, running_context(thread), Counted::elapsed) += elapsed;
}

void record_call(Thread& thread, uint32_t context, int64_t started) {
    if (started == untimed) return;
    const auto word = [&](Counted event) -> int64_t& {
        return reinterpret_cast<int64_t&>(node_word(thread, context, event));
    };
    const int64_t duration = counting_of(thread).clock - started;
    const bool is_first = word(Counted::returns) == 0;
    if (is_first || duration < word(Counted::shortest_call))
        word(Counted::shortest_call) = duration;
    if (is_first || duration > word(Counted::longest_call)) word(Counted::longest_call) = duration;
    word(Counted::call_time) += duration;
    ++word(Counted::returns);
}

}  // namespace

// The same instructions as a translated loop that calls an empty function.
void write_calibration(Assembler& code) {
    constexpr int32_t return_address = 1;
    const Code callee = code.here();
    code.mov(rsp, slot::of(rsp));
    code.mov(slot::of(rcx), rcx);
    code.pop(rcx);
    code.mov(slot::return_tag, no_counter, Width::half);
    code.jmp(return_routine_for(true));

    make_empty_calls = reinterpret_cast<void (*)()>(code.here());
    code.mov(rdi, calls_per_trial);
    const Code turn = code.here();
    code.push(return_address);
    code.inc(counter_slot(no_counter));
    code.mov(slot::of(rsp), rsp);
    code.mov(rsp, slot::top);
    code.push(0);
    code.call(entrance_routine(true, false, Arrival::call));
    code.call(callee);
    code.jmp();
    code.mov(rsp, slot::of(rsp));
    code.sub(rdi, 1);
    code.jump_if(Condition::not_equal, turn);
    code.ret();
}

void calibrate(Thread& thread) {
    Counting& state = counting_of(thread);
    take_blocked_time(state, read_ticks());
    state.probe_cost = first_probe_cost;
    if (first_probe_cost >= 0) return;
    const auto registers = thread.registers;
    const uint64_t pc = thread.pc;
    std::array<int64_t, trial_count> trials{};
    for (int64_t& trial : trials) {
        state.calibration = &trial;
        make_empty_calls();
        thread.area().counts.last_tick = 0;
    }
    state.calibration = nullptr;
    std::ranges::nth_element(trials, trials.begin() + trial_count / 2);
    state.probe_cost = first_probe_cost = trials[trial_count / 2] / (2 * calls_per_trial - 1);
    thread.registers = registers;
    thread.pc = pc;
}

bool stop_clock(Thread& thread, bool is_probe) {
    const uint64_t now = read_ticks();
    Counting& state = counting_of(thread);
    wire::ThreadCounts& counts = thread.area().counts;
    if (counts.last_tick == 0) return state.calibration == nullptr;
    const int64_t interval = picoseconds_of(now - counts.last_tick);
    counts.last_tick = 0;
    if (state.calibration != nullptr) {
        *state.calibration += interval;
        return false;
    }
    const uint64_t instructions = running_instructions(thread) - state.instructions_at_start;
    int64_t elapsed = correct(state, interval, instructions);
    state.last_stop = now;
    state.nodes_at_stop = is_probe ? state.node_count : 0;
    if (interval >= shortest_block_picoseconds) {
        const int64_t blocked = std::min(take_blocked_time(state, now), elapsed);
        const int64_t excess = part_due_to_probes(state, blocked, instructions);
        elapsed -= excess;
        node_word(thread, counts.running_offset, Counted::blocked) += blocked - excess;
        state.nodes_at_stop = 0;
    }
    charge(thread, elapsed);
    return true;
}

void start_clock(Thread& thread, bool is_counted) {
    Counting& state = counting_of(thread);
    const bool was_routine = std::exchange(state.nodes_at_stop, 0) == state.node_count;
    if (!is_counted) return;
    state.instructions_at_start = running_instructions(thread);
    uint64_t now = read_ticks();
    if (int64_t stood = picoseconds_of(now - state.last_stop);
        stood >= shortest_interrupt_picoseconds) {
        // What the thread waited for while its clock stood is not the program's.
        if (stood >= shortest_block_picoseconds)
            stood -= std::min(take_blocked_time(state, now), stood);
        // Interrupts hit the timed half of a probe as often as this half, and were charged there.
        if (was_routine && state.calibration == nullptr) charge(thread, -stood);
        now = read_ticks();
    }
    thread.area().counts.last_tick = now;
}

int64_t shift_start(int64_t started, int64_t picoseconds) {
    return started == untimed ? untimed : started + picoseconds;
}

void time_arrival(Thread& thread, uint32_t caller, Frame* frame, bool is_timed) {
    const int64_t now = is_timed ? counting_of(thread).clock : untimed;
    if (frame != nullptr) frame->started = now;
    Context& callee = context_at(thread, running_context(thread));
    // A long chain of tail calls has left this one out.
    if (const Context& from = context_at(thread, caller);
        frame == nullptr && from.tail_calls != 0 && from.parent == callee.parent) {
        record_call(thread, caller, from.started);
    }
    if (is_timed || frame != nullptr || callee.tail_calls > context_at(thread, caller).tail_calls) {
        callee.started = now;
    }
}

void time_return(Thread& thread, const Frame& frame) {
    uint32_t context = running_context(thread);
    for (const Context* node = &context_at(thread, context); node->tail_calls != 0;
         node = &context_at(thread, context)) {
        record_call(thread, context, node->started);
        context = offset_of_context(thread, node->parent);
    }
    record_call(thread, context, frame.started);
}

}  // namespace sonde::translator
