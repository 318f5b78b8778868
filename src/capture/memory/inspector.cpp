#include "capture/memory/inspector.h"

#include <algorithm>
#include <cerrno>
#include <thread>

#include "base/error.h"
#include "capture/memory/leak_scan.h"
#include "capture/usage.h"

namespace sonde::capture {
namespace {

constexpr uint64_t least_rise = 256 << 10;
constexpr profile::Time longest_between_splits = 10 * second;
// The process cannot change its mappings while the kernel walks them.
constexpr int rest_per_split = 30;

bool has_risen(uint64_t value, uint64_t highest) {
    return value > highest + std::max(highest / 50, least_rise);
}

ThreadState state_of(const AgentImage::Request& request) {
    const auto& registers = request.contents.registers;
    return {.tid = request.tid,
            .lowest_live = registers[unwind::sp_register],
            .thread_pointer = request.contents.thread_pointer,
            .words = {registers.begin(), registers.end()}};
}

// Leaves out, and counts, the blocks that are in fact free.
BlockIndex index_blocks(const HeapLedger& ledger, const FreeChunks& free_chunks,
                        uint64_t& unseen_frees) {
    return BlockIndex([&](const BlockIndex::Visit& visit) {
        std::array<Block, 128> batch;
        size_t count = 0;
        unseen_frees = 0;
        ledger.for_each_block([&](const Block& block) {
            if (free_chunks.surely_holds(block.address)) return void(++unseen_frees);
            batch[count++] = block;
            if (count == batch.size()) visit(std::span(batch).first(std::exchange(count, 0)));
        });
        visit(std::span(batch).first(count));
    });
}

// Memory that cannot be read looks like zeros, and everything in it would seem lost.
void check_access(const ThreadState& thread) {
    if (read_value<char>(thread.tid, thread.lowest_live)) return;
    if (errno == ESRCH) base::fail("it was killed during the scan");
    if (errno != EFAULT) throw base::Error(explain_refusal(thread.tid).cause);
}

}  // namespace

void MemoryInspector::watch(AgentImage& image) {
    if (image.ledger() == nullptr || image.process()->has_ended()) return;
    AgentImage::Watch& watch = image.watch();
    const profile::Usage& usage = image.process()->usage.latest;
    const profile::Time now = context_.clock.now();
    const bool is_wanted =
        has_risen(image.ledger()->steps().live(), watch.highest_live) ||
        has_risen(usage.resident_anonymous + usage.resident_files, watch.highest_resident) ||
        now - watch.last_split > longest_between_splits;
    if (!is_wanted || now < watch.next_allowed ||
        now - image.process()->row.start < 5 * millisecond)
        return;
    RemoteMemory memory(live_thread(image.process()->pid()));
    const int64_t start = read_clock(CLOCK_THREAD_CPUTIME_ID);
    split(image, memory);
    // The first also opens every module.
    const int64_t cost = watch.next_allowed != 0 ? read_clock(CLOCK_THREAD_CPUTIME_ID) - start : 0;
    watch.next_allowed = now + std::max(rest_per_split * cost, 2 * millisecond);
}

Survey MemoryInspector::split(AgentImage& image, RemoteMemory& memory) {
    Process& process = *image.process();
    const profile::Time now = context_.clock.now();
    const std::vector<Block> blocks = image.ledger()->some_blocks();
    Survey survey = survey_memory(memory, context_.catalog, blocks, image.uses_glibc());
    context_.has_second_libc |= survey.has_second_libc();
    profile::MemorySplit split = split_memory(memory, survey, blocks);
    split.time = now;
    split.process = context_.processes.id_of(process);
    split.requested = image.ledger()->steps().live();
    poll_usage(context_.journal, context_.processes, process, now);
    // After exec, the maps are another image's.
    const bool is_ours = std::ranges::any_of(survey.areas, is_session_mapping);
    context_.catch_up();
    if (is_ours && !process.has_ended()) context_.journal.batch().memory_splits.push_back(split);

    AgentImage::Watch& watch = image.watch();
    watch.highest_live = std::max(watch.highest_live, split.requested);
    watch.highest_resident =
        std::max(watch.highest_resident,
                 process.usage.latest.resident_anonymous + process.usage.latest.resident_files);
    watch.last_split = now;
    return survey;
}

void MemoryInspector::inspect(AgentImage& image, profile::LeakScan::Cause cause,
                              const std::optional<AgentImage::Request>& request) {
    Process& process = *image.process();
    image.reconcile_pages();
    if (context_.settings.sample_bytes != 0) {
        RemoteMemory memory(request ? request->tid : live_thread(process.pid()));
        split(image, memory);
        return;
    }
    std::string failure = "its threads would not keep still";
    const pid_t spared = request ? request->tid : 0;
    const auto attempt_scan = [&] {
        const HeldThreads held(process.pid(), spared);
        std::vector<ThreadState> threads = held.states();
        if (request) threads.insert(threads.begin(), state_of(*request));
        read_rings_();
        if (threads.empty() || process.has_ended()) base::fail("it ended before the scan");
        // The block's contents may then be in neither its old place nor a known new one.
        if (image.ledger()->is_within_realloc()) return holds_reallocs_.store(true);
        if (scan(image, cause, threads, held)) failure.clear();
    };
    try {
        const profile::Time start = context_.clock.now();
        for (int attempt = 0;
             !failure.empty() && (attempt < 3 || context_.clock.now() - start < 2 * second);
             ++attempt) {
            if (attempt != 0)
                std::this_thread::sleep_for(
                    std::chrono::microseconds(std::min(attempt * 200, 5000)));
            read_threads(process.pid()) == std::vector{spared} ? attempt_scan()
                                                               : as_tracer(attempt_scan);
        }
    } catch (const base::Error& error) {
        failure = error.what();
    } catch (const std::bad_alloc&) {
        failure = "Sonde had too little memory for the scan";
    }
    holds_reallocs_.store(false);
    if (std::exchange(process.row.why_not_scanned, failure) != failure)
        context_.processes.update(process);
}

bool MemoryInspector::scan(AgentImage& image, profile::LeakScan::Cause cause,
                           const std::vector<ThreadState>& threads, const HeldThreads& held) {
    image.close_step();
    profile::LeakScan scan{.time = context_.clock.now(), .cause = cause};
    check_access(threads.front());
    // Through a thread that is known to be there: the main one may have exited.
    RemoteMemory memory(threads.front().tid, context_.catch_up);
    const Survey survey = split(image, memory);
    if (survey.areas.empty()) throw base::Error(explain_refusal(memory.pid()).cause);

    const StepWriter& steps = image.ledger()->steps();
    FreeChunks free_chunks;
    if (image.has_older_blocks() || survey.may_call_sbrk()) free_chunks = {memory, survey};
    const bool is_heap_a_root = image.has_older_blocks() || free_chunks.has_foreign_parts();
    if (!is_heap_a_root) free_chunks = {};
    uint64_t unseen_frees = 0;
    const BlockIndex blocks = index_blocks(*image.ledger(), free_chunks, unseen_frees);
    context_.has_unseen_frees |= unseen_frees != 0;
    const PointerGraph graph(blocks, memory, survey);
    Roots roots(memory, survey, blocks, threads, is_heap_a_root, roots_, &free_chunks);
    std::vector<profile::LeakRow> rows = classify_blocks(blocks, graph, roots, steps.site_count());
    check_access(threads.front());

    if (!held.are_still()) return false;

    store::Batch& batch = context_.journal.batch();
    for (profile::LeakRow& row : rows) {
        row.site = steps.id_of(base::index(row.site));
        if (row.holder) row.holder = steps.id_of(base::index(*row.holder));
        batch.leak_rows.push_back(row);
    }
    scan.process = context_.processes.id_of(*image.process());
    scan.row_count = rows.size();
    scan.duration = context_.clock.now() - scan.time;
    batch.leak_scans.push_back(scan);
    return true;
}

}  // namespace sonde::capture
