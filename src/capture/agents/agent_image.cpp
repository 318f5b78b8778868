#include "capture/agents/agent_image.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/text.h"
#include "capture/agents/crash.h"
#include "capture/agents/pid_namespaces.h"
#include "unwind/cursor.h"

namespace sonde::capture {
namespace {

using wire::Kind;

constexpr uint32_t exact_events_per_image = 1000;
constexpr uint32_t exact_page_changes = 100;
constexpr uint8_t pages_class = 0;  // In place of a size class, none of which is 0.

template <class Struct>
Struct read_struct(std::string_view bytes) {
    Struct value{};
    std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
    return value;
}

struct AlreadyHashed {
    size_t operator()(uint64_t hash) const { return hash; }
};

}  // namespace

struct AgentImage::Thread {
    RingReader ring;
    uint16_t index;
    pid_t inner_tid;
    pid_t tid = 0;  // Found on demand.
    bool is_gone = false;
    std::optional<wire::Request> request;
    ThreadStack stack;
    profile::StackId last_sample{};
    uint32_t generation = 0;  // Of `site_by_hash`.
    absl::flat_hash_map<uint64_t, uint32_t, AlreadyHashed> site_by_hash;
    absl::flat_hash_map<std::pair<profile::StackId, uint8_t>, uint32_t> site_by_stack;
};

AgentImage::AgentImage(AgentContext& context, std::atomic<uint64_t>& counter, pid_t pid,
                       uint32_t number)
    : context_(context),
      counter_(counter),
      pid_(pid),
      inner_pid_(pid),
      number_(number),
      unexplained_pages_(context.journal, context.catalog, context.processes),
      code_(context.journal, context.catalog) {}

AgentImage::~AgentImage() {
    if (!ledger_) return;
    context_.exact_events_left += ledger_->exact_events_left();
    ledger_->steps().abandon_sites();
    if (pages_) pages_->steps().abandon_sites();
}

void AgentImage::add_ring(uint32_t index, wire::Slot& slot, std::span<const uint64_t> words) {
    threads_.push_back(std::make_unique<Thread>(Thread{
        RingReader(slot, words), static_cast<uint16_t>(index), static_cast<pid_t>(slot.tid)}));
}

void AgentImage::set_horizon() {
    // First, so that all which such a thread ever wrote is within the horizon.
    for (const auto& thread : threads_) {
        thread->is_gone |= (wire::presence_word(thread->ring.slot()) & FUTEX_OWNER_DIED) != 0;
    }
    horizon_ = (counter_.fetch_add(1) + 1) & wire::value_mask;
}

void AgentImage::look_for_exits() {
    for (const auto& thread : threads_) {
        if (thread->ring.slot().has_presence != 0) continue;
        thread->is_gone |= tgkill(pid_, outer_tid(*thread), 0) != 0 && errno == ESRCH;
    }
}

uint64_t AgentImage::drain(const std::function<void(uint32_t)>& on_free) {
    now_ = std::max(now_, context_.clock.now());
    costly_messages_ = 0;
    uint64_t words = 0;
    for (const auto& thread : threads_) {
        thread->ring.refresh(counter_);
        words += thread->ring.words_left();
        if (thread->ring.has_record_before(horizon_)) ready_.push_back(thread.get());
    }
    const auto stamp_of = [](const Thread* thread) { return thread->ring.stamp(); };
    std::ranges::make_heap(ready_, std::greater(), stamp_of);
    while (!ready_.empty()) {
        std::ranges::pop_heap(ready_, std::greater(), stamp_of);
        read_run(*ready_.back());
        if (ready_.back()->ring.has_record_before(horizon_)) {
            std::ranges::push_heap(ready_, std::greater(), stamp_of);
        } else {
            ready_.pop_back();
        }
    }
    apply_pending();
    if (ledger_) ledger_->close_step_if_due(now_);
    if (pages_ && pages_->steps().is_step_due(now_)) pages_->steps().close_step();

    std::erase_if(threads_, [&](const auto& thread) {
        if (!thread->request || thread->is_gone) thread->ring.release();
        if (const uint64_t places = thread->ring.take_damage_count()) {
            context_.damage.note("a ring of events", places);
        }
        if (!thread->is_gone) return false;
        retire_sites(*thread);
        on_free(thread->index);
        return true;
    });
    return words;
}

void AgentImage::close_step() {
    if (!ledger_) return;
    ledger_->close_step();
    context_.has_unseen_frees |= ledger_->has_unseen_frees();
    if (pages_) pages_->steps().close_step();
    if (std::exchange(process_->row.unknown_frees, ledger_->unknown_frees()) !=
        ledger_->unknown_frees()) {
        context_.processes.update(*process_);
    }
}

void AgentImage::reconcile_pages() {
    if (pages_ && !process_->has_ended()) unexplained_pages_.reconcile(*process_, *pages_, now_);
}

std::optional<AgentImage::Request> AgentImage::next_request() const {
    for (const auto& thread : threads_) {
        if (thread->request) return Request{outer_tid(*thread), *thread->request};
    }
    return std::nullopt;
}

void AgentImage::finish_request(pid_t tid) {
    for (const auto& thread : threads_) {
        if (thread->tid != tid) continue;
        thread->request.reset();
        thread->ring.release();
    }
}

pid_t AgentImage::outer_tid(Thread& thread) const {
    if (thread.tid == 0)
        thread.tid = pid_ == inner_pid_ ? thread.inner_tid : find_thread(pid_, thread.inner_tid);
    return thread.tid;
}

[[gnu::always_inline]] inline void AgentImage::push(const HeapEvent& event) {
    pending_[pending_count_++] = event;
    if (pending_count_ == pending_.size()) apply_pending();
}

void AgentImage::apply_pending() {
    const size_t count = std::exchange(pending_count_, 0);
    if (count != 0 && find_process()) ledger_->apply(std::span(pending_).first(count), now_);
}

// Reads up to the next stamp.
void AgentImage::read_run(Thread& thread) {
    RingReader& ring = thread.ring;
    const auto push_word = [&](HeapEvent::Kind kind, uint64_t address) {
        push({.address = address, .thread = thread.index, .kind = kind});
        ring.skip(1);
    };
    while (ring.words_left() != 0) {
        ring.prefetch();
        const uint64_t first = ring.word(0);
        const Kind kind = wire::kind_of(first);
        const uint64_t value = wire::value_of(first);
        if (kind == Kind::free && value != 0) {
            push_word(HeapEvent::Kind::free, value);
        } else if (kind == Kind::allocate || kind == Kind::reallocate || kind == Kind::map) {
            read_allocation(thread, first);
            ring.release_if_worthwhile();
        } else if (kind == Kind::stamp) {
            return;
        } else if (kind == Kind::hold && value != 0) {
            push_word(HeapEvent::Kind::hold, value);
        } else if (kind == Kind::free_held) {
            push_word(HeapEvent::Kind::free_held, 0);
        } else if (kind == Kind::keep_held) {
            push_word(HeapEvent::Kind::keep_held, 0);
        } else if (kind == Kind::frames) {
            read_frames(thread, value, 1, wire::count_of(first));
        } else if (kind == Kind::sample) {
            read_sample(thread, first);
        } else if (kind == Kind::unmap) {
            read_unmap(thread, value);
        } else {
            read_message(thread, first);
        }
    }
}

// Reads the rest of a record whose return addresses start at word `from`.
[[gnu::always_inline]] inline bool AgentImage::read_frames(Thread& thread, size_t kept, size_t from,
                                                           size_t count) {
    RingReader& ring = thread.ring;
    if (from + count > ring.words_left() || kept > thread.stack.depth() ||
        kept + count > wire::most_frames + 1) [[unlikely]] {
        ring.discard();
        return false;
    }
    thread.stack.edit(kept, count, [&](size_t i) { return ring.word(from + i); });
    ring.skip(from + count);
    return true;
}

// Reads the rest of a record that is laid out as an `allocate`.
[[gnu::always_inline]] inline bool AgentImage::read_stack(Thread& thread, uint64_t first,
                                                          uint64_t size_word) {
    const uint64_t kept = wire::kept_of(size_word);
    return read_frames(thread, kept == wire::keep_all ? thread.stack.depth() : kept, 2,
                       wire::count_of(first));
}

[[gnu::always_inline]] inline void AgentImage::read_allocation(Thread& thread, uint64_t first) {
    const uint64_t size_word = thread.ring.word(1);
    if (!read_stack(thread, first, size_word)) return;
    if (thread.generation != code_.generation()) [[unlikely]] {
        thread.generation = code_.generation();
        thread.site_by_hash.clear();
    }
    const uint64_t size = wire::value_of(size_word);
    const bool is_map = wire::kind_of(first) == Kind::map;
    if (is_map && !pages_) return;
    const uint8_t size_class = is_map ? pages_class : profile::size_class(size);
    // The target can make hashes collide, and one ledger's index must never reach the other.
    const uint64_t hash =
        (thread.stack.hash() + size_class * 0x9e3779b97f4a7c15) << 1 >> 1 | uint64_t{is_map} << 63;
    auto site = thread.site_by_hash.find(hash);
    if (site == thread.site_by_hash.end()) [[unlikely]] {
        if (!find_process()) return;
        site = thread.site_by_hash.emplace(hash, add_site(thread, size_class)).first;
    }
    if (is_map) [[unlikely]] {
        return pages_->map(wire::value_of(first), wire::value_of(first) + size, site->second, now_);
    }
    if (wire::value_of(first) == 0) return thread.ring.discard();
    push({wire::value_of(first), size, site->second, thread.index,
          wire::kind_of(first) == Kind::allocate ? HeapEvent::Kind::allocate
                                                 : HeapEvent::Kind::reallocate});
}

uint32_t AgentImage::add_site(Thread& thread, uint8_t size_class) {
    const profile::StackId stack = thread.stack.intern(code_);
    const auto [entry, is_new] = thread.site_by_stack.try_emplace({stack, size_class});
    if (is_new) {
        const profile::ThreadId id = context_.processes.thread_id(*process_, outer_tid(thread));
        Journal& journal = context_.journal;
        entry->second = size_class == pages_class
                            ? pages_->add_site(journal.add_site(
                                  {id, stack, profile::size_class(0), profile::Pool::pages}))
                            : ledger_->add_site(journal.add_site({id, stack, size_class}));
    }
    return entry->second;
}

void AgentImage::retire_sites(const Thread& thread) {
    for (const auto& [key, site] : thread.site_by_stack) {
        (key.second == pages_class ? pages_->steps() : ledger_->steps()).retire_site(site);
    }
}

void AgentImage::read_unmap(Thread& thread, uint64_t start) {
    if (thread.ring.words_left() < 2) return thread.ring.discard();
    if (pages_)
        pages_->unmap(start, start + wire::value_of(thread.ring.word(1)), thread.index, now_);
    thread.ring.skip(2);
}

void AgentImage::read_sample(Thread& thread, uint64_t first) {
    const uint64_t size_word = thread.ring.word(1);
    if (!read_stack(thread, first, size_word) || !ledger_) return;
    AgentContext::Sample sample{*process_, outer_tid(thread),
                                static_cast<int64_t>(wire::value_of(size_word))};
    const uint64_t pc = wire::value_of(first);
    if (pc == 0 && sample.value != 0) {
        sample.stack = profile::StackId::empty;
        return context_.on_sample(sample);
    }
    const profile::StackId callers = thread.stack.intern(code_);
    thread.last_sample = unwind::is_code_address(pc) ? code_.push(callers, pc + 1) : callers;
    // One frame of the agent's is a wrapper that is running the real function.
    if (thread.last_sample != callers && thread.stack.agent_frames() < 2)
        sample.stack = thread.last_sample;
    if (sample.value != 0) context_.on_sample(sample);
}

void AgentImage::read_message(Thread& thread, uint64_t first) {
    const Kind kind = wire::kind_of(first);
    const size_t count = wire::count_of(first);
    if (kind < Kind::hello || kind > Kind::request || 1 + count > thread.ring.words_left()) {
        return thread.ring.discard();
    }
    const std::string bytes = thread.ring.bytes(1, count);
    thread.ring.skip(1 + count);
    if (kind == Kind::hello) return read_hello(bytes);
    const bool makes_sense =
        kind == Kind::request ? read_request(thread, bytes) : read_module(kind, bytes);
    if (!makes_sense) thread.ring.discard();
}

// A module costs the recorder far more than it costs the sender, which is why the agent waits for
// nearly each one. Rings that are full of them would make a round last for minutes.
bool AgentImage::is_flooded() {
    constexpr uint32_t usual_most = 256;
    constexpr int64_t longest_flood = 2 * second;
    if (++costly_messages_ < usual_most) return false;
    const int64_t time = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (costly_messages_ == usual_most) flood_start_ = time;
    if (time - flood_start_ < longest_flood) return false;
    context_.damage.note_fatal("a ring of events");
    return true;
}

// For an image whose hello was lost. False if it is a stranger.
bool AgentImage::find_process() {
    if (!ledger_ && is_admitted()) open_ledger(context_.processes.find_or_add(pid_, now_));
    return ledger_ != nullptr;
}

// A process that has gone cannot be told from one that never was, and neither can come to harm.
bool AgentImage::is_admitted() {
    if (is_stranger_) return false;
    is_stranger_ = !context_.may_have_agent(pid_) && is_running(pid_);
    if (is_stranger_) context_.damage.note("the id of a process");
    return !is_stranger_;
}

void AgentImage::read_hello(std::string_view bytes) {
    if (ledger_ || is_stranger_) return;
    hello_ = read_struct<wire::Hello>(bytes);
    context_.catch_up();
    pid_ = find_sender(context_.root, inner_pid_, number_, hello_);
    if (!is_admitted()) return;
    const pid_t parent = pid_ == inner_pid_
                             ? static_cast<pid_t>(hello_.parent_pid)
                             : read_task_stat(pid_, pid_).value_or(TaskStat()).parent;
    open_ledger(context_.processes.on_hello(pid_, parent, hello_.is_fork != 0, now_,
                                            context_.settings.tracks_heap));
    if (!context_.settings.tracks_pages) return;
    context_.has_lost_pages |= hello_.tracks_pages == 0;
    pages_ =
        std::make_unique<PageLedger>(context_.journal, context_.processes.id_of(*process_), now_,
                                     context_.exact_events_left != 0 ? exact_page_changes : 0);
    reconcile_pages();
}

bool AgentImage::read_request(Thread& thread, std::string_view bytes) {
    const auto request = read_struct<wire::Request>(bytes);
    if (bytes.size() < sizeof request || request.kind > wire::Request::Kind::handled_abort) {
        return false;
    }
    if (!ledger_) return true;
    const auto crash = [&] {
        profile::Error error = describe_crash(request);
        error.time = now_;
        error.thread = context_.processes.thread_id(*process_, outer_tid(thread));
        error.stack = thread.last_sample;
        return error;
    };
    const bool is_command = process_ && process_->pid() == context_.command;
    if (request.kind == wire::Request::Kind::handled_abort && is_command && !has_crashed_) {
        context_.handled_abort = crash();
    }
    // A process dies once, however many threads fault meanwhile.
    if (request.kind == wire::Request::Kind::crash && !std::exchange(has_crashed_, true)) {
        context_.journal.batch().errors.push_back(crash());
        if (is_command) context_.handled_abort.reset();
    }
    if (request.kind != wire::Request::Kind::mark) {
        thread.request = request;
        return true;
    }
    if (context_.exact_marks_left != 0) {
        --context_.exact_marks_left;
        apply_pending();
        close_step();
    }
    const std::string_view name = bytes.substr(sizeof request, wire::longest_mark);
    // What follows the mark is dated after it, also within this round.
    context_.journal.batch().marks.push_back(
        {now_++, context_.processes.thread_id(*process_, outer_tid(thread)),
         std::string(name.substr(0, name.find('\0')))});
    return true;
}

bool AgentImage::read_module(Kind kind, std::string_view bytes) {
    const auto record = read_struct<wire::ModuleRecord>(bytes);
    if (bytes.size() < sizeof record || record.start > record.end || is_flooded()) return false;
    if (!find_process()) return true;
    if (kind == Kind::unload) {
        code_.unload(record.start, record.end);
        return true;
    }
    if (record.path_size > std::min(wire::longest_path, bytes.size() - sizeof record)) return false;
    const std::string_view build_id(record.build_id.data(), record.build_id.size());
    const ModuleSighting sighting{
        .pid = live_thread(pid_),
        .address = record.start,
        .path = std::string(bytes.substr(sizeof record, record.path_size)),
        .build_id = base::to_hex(build_id.substr(0, record.build_id_size)),
        .unix_time = context_.clock.to_unix(now_),
        .is_live = true};
    code_.load(record.start, record.end, context_.catalog.find(sighting), record.bias);
    return true;
}

void AgentImage::open_ledger(ProcessPointer process) {
    process_ = std::move(process);
    code_.set_pid(pid_);
    const uint32_t exact_events = std::min(context_.exact_events_left, exact_events_per_image);
    context_.exact_events_left -= exact_events;
    ledger_ = std::make_unique<HeapLedger>(
        context_.journal, context_.processes.id_of(*process_), now_, exact_events,
        HeapSampling{context_.settings.sample_bytes, context_.sample_filter});
    // No news of its end would come.
    if (!is_running(pid_)) context_.processes.end(pid_, profile::Ending::exit, now_);
}

}  // namespace sonde::capture
