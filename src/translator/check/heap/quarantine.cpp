#include "translator/check/heap/quarantine.h"

#include "translator/check/heap/large_runs.h"
#include "translator/check/heap/small_spans.h"
#include "translator/check/shadow/bulk_bytes.h"

namespace sonde::translator {
namespace {

constexpr uint64_t smallest_big_batch = 1'000'000;

struct BatchQueue {
    FreedBatch* first;
    FreedBatch* last;
};

// The big ones leave first, so that one of them does not push out thousands of small blocks.
BatchQueue big_batches;
BatchQueue small_batches;
uint64_t volume;
Pool batches;

void release_oldest(BatchQueue& queue) {
    FreedBatch* batch = queue.first;
    queue.first = batch->next;
    if (queue.first != nullptr) __builtin_prefetch(queue.first);
    volume -= batch->bytes;
    for (const ChunkNumber chunk : std::span(batch->chunks.data(), batch->count))
        give_back_chunk(chunk);
    if (batch->run != nullptr) give_back_run(*batch->run);
    batches.free(batch, sizeof *batch);
}

}  // namespace

void quarantine(FreedBatch& batch) {
    const Locked locked(heap_lock);
    auto* kept = static_cast<FreedBatch*>(batches.allocate(sizeof batch));
    copy_bytes(kept, &batch, offsetof(FreedBatch, chunks) + batch.count * sizeof(ChunkNumber));
    kept->next = nullptr;
    const bool is_big = batch.run != nullptr && batch.run->size >= smallest_big_batch;
    BatchQueue& queue = is_big ? big_batches : small_batches;
    (queue.first != nullptr ? queue.last->next : queue.first) = kept;
    queue.last = kept;
    volume += batch.bytes;
    batch.run = nullptr;
    batch.bytes = batch.count = 0;
    while (volume > checking.quarantine_bytes) {
        // The newest stays if it can, or a full quarantine would never hold a big block.
        const bool takes_big =
            big_batches.first != nullptr &&
            (big_batches.first != kept || kept->bytes > checking.quarantine_bytes);
        release_oldest(takes_big ? big_batches : small_batches);
    }
}

}  // namespace sonde::translator
