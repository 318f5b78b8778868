#include "translator/check/scan.h"

#include "translator/check/heap/heap.h"
#include "translator/check/heap/heap_events.h"
#include "translator/check/requests/custom_blocks.h"
#include "translator/check/shadow/reservations.h"
#include "translator/check/system_calls/descriptors.h"
#include "translator/core/cache.h"
#include "translator/core/session.h"
#include "translator/x86/decoder.h"
#include "translator/x86/vector_registers.h"

extern "C" const char __ehdr_start[];
extern const char end_of_translator[] asm("_end");

namespace sonde::translator {
namespace {

using enum Reg;
using Cause = wire::ScanMessage::Cause;

constexpr size_t most_descriptors = 1 << 20;

wire::HeapTotals totals_of_ended_threads;

// Its memory lasts as long as it does.
template <class T>
class List : public Table<T> {
public:
    explicit List(size_t capacity) : bytes_(sizeof(T) * (capacity + 1)) {
        this->reserve_items(capacity + 1);
    }
    List(const List&) = delete;
    List& operator=(const List&) = delete;
    ~List() { release(this->begin(), bytes_); }

    wire::RemoteArray remote() const { return {address_of(this->begin()), this->size()}; }

private:
    size_t bytes_;
};

void add_totals(wire::HeapTotals& sum, const wire::HeapTotals& part) {
    sum.allocations += part.allocations;
    sum.frees += part.frees;
    sum.allocated_bytes += part.allocated_bytes;
}

wire::StoppedThread describe(Thread& thread, bool is_running, Cause cause) {
    const ThreadChecking& state = checking_of(thread);
    wire::StoppedThread stopped{state.tid, thread.area_index, thread[rsp] - red_zone_bytes,
                                is_running ? read_fs_base() : state.thread_pointer};
    if (is_running && cause == Cause::exit && state.stack_at_exit != 0) {
        stopped.live_stack = state.stack_at_exit;
        for (const Reg reg : {rbx, rbp, r12, r13, r14, r15}) {
            stopped.registers[number_of(reg)] = state.registers_at_exit[number_of(reg)];
        }
        return stopped;
    }
    std::ranges::copy(thread.registers, stopped.registers.begin());
    // A request's own arguments show whether its function keeps anything in the red zone.
    if (is_running && cause == Cause::request && thread[rax] >= thread[rsp])
        stopped.live_stack = thread[rsp];
    for (size_t number = 0; is_running && cause == Cause::signal && number < 16; ++number) {
        std::memcpy(&stopped.registers[16 + 2 * number], read_vector(number).data(), 16);
    }
    return stopped;
}

void send_scan(Thread& running, wire::ScanMessage message) {
    size_t thread_count = 0;
    for (const Thread* thread = first_thread(); thread != nullptr; thread = thread->next)
        ++thread_count;
    List<wire::StoppedThread> threads(thread_count);
    message.totals = totals_of_ended_threads;
    for (Thread* thread = first_thread(); thread != nullptr; thread = thread->next) {
        add_totals(message.totals, checking_of(*thread).totals);
        add_up_instructions(*thread);
        if (checking_of(*thread).tid != 0)
            threads.add(describe(*thread, thread == &running, message.cause));
    }
    const bool lists_blocks = !profiles_heap();
    List<wire::LiveBlock> blocks(lists_blocks ? count_live_blocks() + count_custom_blocks() : 0);
    if (lists_blocks) {
        list_live_blocks(blocks);
        list_custom_blocks(blocks);
    }
    List<wire::OpenDescriptor> descriptors(most_descriptors);
    list_descriptors(descriptors);
    const std::array<wire::AddressRange, 5> own = {{
        {hints_start, hints_start + shadow_bytes},
        {heap_start, heap_start + heap_bytes},
        {suggested_addresses()[0], suggested_addresses()[1]},
        {address_of(cache_memory().data()),
         address_of(cache_memory().data()) + cache_memory().size()},
        {address_of(__ehdr_start), round_up(address_of(end_of_translator), page_bytes)},
    }};
    message.thread_area = running.area_index;
    message.blocks = blocks.remote();
    message.threads = threads.remote();
    message.descriptors = descriptors.remote();
    message.not_roots = {address_of(own.data()), own.size()};
    send(wire::MessageKind::scan, {bytes_of(message)});
}

}  // namespace

void scan_for_leaks(Thread& thread, wire::ScanMessage message) {
    thread.area().answer = {};
    if (!is_recorded() || thread.is_freed_by_parent) return;
    translator_lock.acquire();
    if (!thread.is_alone()) empty_cache_of_threads();
    {
        const Locked blocks_locked(custom_blocks_lock);
        const Locked descriptors_locked(descriptors_lock);
        send_scan(thread, message);
    }
    // Otherwise the process ends, and the other threads must not run after its summary.
    if (message.cause == Cause::request) translator_lock.release();
}

void keep_totals_of(Thread& thread) {
    add_totals(totals_of_ended_threads, checking_of(thread).totals);
    add_up_instructions(thread);
}

void forget_totals(Thread& thread) { checking_of(thread).totals = totals_of_ended_threads = {}; }

}  // namespace sonde::translator
