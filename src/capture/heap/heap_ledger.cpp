#include "capture/heap/heap_ledger.h"

#include <algorithm>
#include <cmath>

#include "capture/clock.h"
#include "wire/events.h"
#include "wire/exponential.h"

namespace sonde::capture {

using Kind = HeapEvent::Kind;

// A sampled block keeps random bits above its site, by which its count is rounded.
constexpr unsigned site_bits = 24;

HeapLedger::HeapLedger(Journal& journal, profile::ProcessId process, profile::Time start,
                       uint32_t exact_events, HeapSampling sampling)
    : steps_(journal, process, profile::Pool::heap, start),
      sampling_(sampling),
      exact_events_(exact_events) {}

// Other processes go on using the filter.
HeapLedger::~HeapLedger() {
    if (sampling_.filter == nullptr) return;
    for_each_block(
        [&](const Block& block) { sampling_.filter->count_at(block.address).fetch_sub(1); });
}

// The same at the allocation and at the free. The count is rounded at random, so as to be unbiased.
StepWriter::Amount HeapLedger::estimate(const Block& block) const {
    const auto size = static_cast<double>(block.size);
    const double weight =
        -1 / std::expm1(-std::max(size, 1.0) / static_cast<double>(sampling_.mean_bytes));
    const double jitter = ((block.site >> site_bits) + 0.5) / (1 << (32 - site_bits));
    const auto blocks = static_cast<uint32_t>(weight + jitter);
    return {static_cast<uint64_t>(std::llround(size * weight)), blocks,
            blocks * profile::extra_bytes(block.size)};
}

[[gnu::always_inline]] inline void HeapLedger::count_free(const Block& block, bool is_temporary) {
    uint32_t site = block.site;
    StepWriter::Amount amount{block.size, 1, profile::extra_bytes(block.size)};
    if (sampling_.mean_bytes != 0) [[unlikely]] {
        amount = estimate(Block(block));
        site &= (1 << site_bits) - 1;
        is_temporary = false;
        if (sampling_.filter != nullptr) sampling_.filter->count_at(block.address).fetch_sub(1);
    }
    steps_.shrink(site, amount, is_temporary, milliseconds_ - block.birth);
}

[[gnu::always_inline]] inline void HeapLedger::shelve_newest() {
    if (newest_.address == 0) return;
    // An address can only be handed out again if its free went unseen.
    if (const auto replaced = blocks_.insert(newest_)) [[unlikely]] {
        has_unseen_frees_ |= (replaced->address & wire::custom_block) == 0;  // A pool may be reset.
        count_free(*replaced, false);
    }
    newest_.address = 0;
}

[[gnu::always_inline]] inline void HeapLedger::allocate(const HeapEvent& event) {
    shelve_newest();
    newest_ = {event.address, event.size, event.site, milliseconds_};
    StepWriter::Amount amount{event.size, 1, profile::extra_bytes(event.size)};
    if (sampling_.mean_bytes != 0) [[unlikely]] {
        if (event.site >> site_bits != 0) throw std::bad_alloc();
        newest_.site |= static_cast<uint32_t>(wire::next_random(random_)) << site_bits;
        amount = estimate(newest_);
    }
    steps_.grow(event.site, amount);
    ++allocations_;
}

[[gnu::always_inline]] inline void HeapLedger::free(uint64_t address) {
    if (address == newest_.address) {
        count_free(newest_, true);
        newest_.address = 0;
        return;
    }
    shelve_newest();
    if (const auto block = blocks_.remove(address)) return count_free(*block, false);
    ++unknown_frees_;
}

void HeapLedger::hold(const HeapEvent& event) {
    HeldBlock& held = held_[event.thread];
    if (event.address == newest_.address) {
        held = {newest_, true};
        newest_.address = 0;
        return;
    }
    shelve_newest();
    held = {blocks_.remove(event.address).value_or(Block())};
    unknown_frees_ += held.block.address == 0 ? 1 : 0;
}

void HeapLedger::settle_held(const HeapEvent& event) {
    const auto found = held_.find(event.thread);
    if (found == held_.end() || found->second.block.address == 0) return;
    HeldBlock& held = found->second;
    shelve_newest();
    if (event.kind != Kind::keep_held) {
        count_free(held.block, held.was_newest);
    } else if (const auto replaced = blocks_.insert(held.block)) {
        count_free(*replaced, false);
    }
    held.block.address = 0;
}

[[gnu::always_inline]] inline void HeapLedger::apply(const HeapEvent& event) {
    if (event.kind == Kind::free) return free(event.address);
    if (event.kind == Kind::hold) return hold(event);
    if (event.kind != Kind::allocate) {
        settle_held(event);
        if (event.kind != Kind::reallocate) return;
    }
    allocate(event);
}

void HeapLedger::apply(std::span<const HeapEvent> events, profile::Time now) {
    steps_.advance(now, events.size());
    milliseconds_ = static_cast<uint32_t>(steps_.time() / millisecond);
    for (const HeapEvent& event : events) blocks_.prefetch(event.address);
    for (const HeapEvent& event : events) {
        apply(event);
        if (exact_events_ != 0) [[unlikely]] {
            --exact_events_;
            close_step();
        }
    }
    close_step_if_due(now);
}

void HeapLedger::close_step() {
    steps_.close_step();
    blocks_.shrink();
}

std::vector<Block> HeapLedger::some_blocks() const {
    std::vector<Block> blocks = blocks_.some(1024);
    if (newest_.address != 0) blocks.push_back(newest_);
    return blocks;
}

bool HeapLedger::is_within_realloc() const {
    return std::ranges::any_of(held_,
                               [](const auto& entry) { return entry.second.block.address != 0; });
}

}  // namespace sonde::capture
