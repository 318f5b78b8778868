#include "capture/counting/counting_tool.h"

#include <fmt/core.h>
#include <x86intrin.h>

namespace sonde::capture {

using wire::MessageKind;

CountingTool::CountingTool(const ToolContext& context, const wire::CountSettings& settings,
                           uint32_t most_contexts)
    : context_(context),
      metrics_(context.journal, settings),
      contexts_(context.journal, context.catalog, most_contexts),
      blocks_(context.journal, metrics_),
      common_{context.session, contexts_, metrics_} {}

void CountingTool::begin(const TranslatedImage& image, const TranslatedImage* parent) {
    images_[image.area] = parent != nullptr ? images_.at(parent->area) : Image();
}

void CountingTool::end(const TranslatedImage& image) { images_.erase(image.area); }

void CountingTool::begin(const TranslatedThread& thread) {
    const Image& image = images_.at(thread.image.area);
    NodeHarvest::Calls calls{image.calls, [&thread] { return thread.image.messages.has_unread(); }};
    threads_.try_emplace(
        thread.area, Thread{thread, NodeHarvest(common_, thread.area, std::move(calls)),
                            CounterHarvest(context_.session, thread.area, blocks_, image.blocks)});
}

void CountingTool::end(const TranslatedThread& thread) {
    collect(threads_.at(thread.area), context_.now());
    blocks_.note_hottest();
    threads_.erase(thread.area);
}

bool CountingTool::read(const TranslatedImage& image, Message message) {
    switch (message.kind) {
        case MessageKind::block:
            return read_block(image, message);
        case MessageKind::call:
            return read_call(image, message);
        case MessageKind::cut:
            return read_cut(image, message);
        case MessageKind::request:
            return read_request(image, message);
        case MessageKind::flush:
            flush(image);
            return true;
        default:
            return false;
    }
}

bool CountingTool::read_block(const TranslatedImage& image, Message message) {
    ImageBlocks& known = images_.at(image.area).blocks;
    const auto block = message.take<wire::BlockMessage>();
    if (!block || block->first_counter != known.counter_count() || block->counter_count == 0 ||
        block->first_counter + block->counter_count > wire::most_counters) {
        return false;
    }
    known.ends.push_back(block->first_counter + block->counter_count);
    known.blocks.push_back(blocks_.add(image.place_of(block->address), *block, message.rest));
    return known.blocks.back().has_value();
}

bool CountingTool::read_call(const TranslatedImage& image, Message message) {
    std::vector<CallId>& calls = images_.at(image.area).calls;
    const auto call = message.take<wire::CallMessage>();
    if (!call || calls.size() >= wire::most_calls) return false;
    const auto site = call->site != 0 ? std::optional(image.place_of(call->site)) : std::nullopt;
    calls.push_back(contexts_.add_call(site, image.place_of(call->callee)));
    return true;
}

// Null for a thread that has no area.
CountingTool::Thread* CountingTool::find_thread(const TranslatedImage& image, uint32_t area) {
    const auto found = threads_.find(area);
    return found != threads_.end() && &found->second.task.image == &image ? &found->second
                                                                          : nullptr;
}

bool CountingTool::read_cut(const TranslatedImage& image, Message message) {
    const auto cut = message.take<wire::CutMessage>();
    Thread* thread = cut ? find_thread(image, cut->thread_area) : nullptr;
    return cut && (thread == nullptr || thread->counters.add_cut(*cut));
}

bool CountingTool::read_request(const TranslatedImage& image, Message message) {
    using Kind = wire::RequestMessage::Kind;
    const auto request = message.take<wire::RequestMessage>();
    if (!request || request->kind > Kind::zero) return false;
    const Thread* sender = find_thread(image, request->thread_area);
    if (sender == nullptr) return true;
    Process& process = *sender->task.process;
    const profile::Time now = context_.now();
    for (auto& [area, thread] : threads_) {
        if (thread.task.process.get() == &process) collect(thread, now);
    }
    blocks_.note_hottest();
    const profile::ProcessId id = context_.processes.id_of(process);
    store::Batch& batch = context_.journal.batch();
    if (request->kind == Kind::zero) {
        const auto dump = last_dumps_.find(id);
        batch.zeroings.push_back({id, dump != last_dumps_.end() ? dump->second + 1 : 0, now});
        return true;
    }
    std::string name = message.text();
    if (request->kind == Kind::dump) {
        last_dumps_[id] = now;
        ++dump_count_;
        if (name.empty()) name = fmt::format("dump-{}", dump_count_);
    }
    batch.marks.push_back(
        {now, context_.processes.thread_id(process, sender->task.tid), std::move(name)});
    return true;
}

void CountingTool::flush(const TranslatedImage& image) {
    const profile::Time now = context_.now();
    for (auto& [area, thread] : threads_) {
        const TranslatedThread& task = thread.task;
        if (&task.image != &image) continue;
        thread.counters.write(context_.journal, now, [&] {
            return context_.processes.thread_id(*task.process, task.tid);
        });
        thread.counters.clear();
    }
    blocks_.note_hottest();
    images_.at(image.area).blocks = {};
}

void CountingTool::keep_up() {
    for (auto& [area, thread] : threads_) thread.nodes.read_full_buffers();
}

void CountingTool::collect() {
    const profile::Time now = context_.now();
    for (auto& [area, thread] : threads_) collect(thread, now);
    blocks_.note_hottest();
}

// A function that waits, or loops without a call, may not be charged for a long time.
NodeHarvest::Uncharged CountingTool::uncharged_time(const TranslatedThread& task) const {
    constexpr double longest = 1e18;
    const wire::ThreadCounts& counts = context_.session.thread(task.area).counts;
    const uint64_t last_tick = load_shared(counts.last_tick);
    if (!metrics_.settings().measures_time || last_tick == 0) return {};
    const double since_end = task.end ? static_cast<double>(context_.now() - *task.end) : 0;
    const auto ticks = static_cast<double>(static_cast<int64_t>(__rdtsc() - last_tick));
    const auto rate = static_cast<double>(metrics_.settings().picoseconds_per_kilotick);
    const auto elapsed =
        static_cast<int64_t>(std::clamp(ticks * rate / 1000 - 1000 * since_end, 0.0, longest));
    return {elapsed, load_shared(counts.is_in_system_call) != 0 ? elapsed : 0};
}

void CountingTool::collect(Thread& thread, profile::Time time) {
    const TranslatedThread& task = thread.task;
    const auto id = [&] { return context_.processes.thread_id(*task.process, task.tid); };
    thread.counters.write(context_.journal, time, id);
    thread.nodes.read_all([&] { return uncharged_time(task); });
    thread.nodes.write(context_.journal.batch(), time, id);
    has_folded_recursion_ |=
        load_shared(context_.session.thread(task.area).counts.has_folded_recursion) != 0;
}

profile::StackId CountingTool::stack_at(const TranslatedThread& thread, uint64_t address) {
    NodeHarvest& nodes = threads_.at(thread.area).nodes;
    nodes.read_all([] { return NodeHarvest::Uncharged(); });
    return contexts_.stack_at(nodes.running_path(), thread.image.place_of(address));
}

std::vector<profile::Warning> CountingTool::warnings() const {
    std::vector<profile::Warning> warnings;
    if (has_folded_recursion_) {
        warnings.push_back({"folded-recursion",
                            "a thread had so many calling contexts that some recursive calls are "
                            "counted at a shallower depth. Each function's figures are exact."});
    }
    return warnings;
}

}  // namespace sonde::capture
