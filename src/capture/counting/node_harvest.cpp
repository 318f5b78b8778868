#include "capture/counting/node_harvest.h"

#include <algorithm>

namespace sonde::capture {
namespace {

using wire::Counted;

constexpr int64_t picoseconds_per_nanosecond = 1000;

}  // namespace

NodeHarvest::NodeHarvest(Common& common, uint32_t thread_area, Calls calls)
    : common_(common),
      area_(thread_area),
      shared_(common.session.thread(thread_area).counts),
      calls_(std::move(calls)),
      width_(common.metrics.column_count()),
      first_time_(common.metrics.column_of(Counted::elapsed)),
      node_bytes_(common.metrics.settings().node_bytes()),
      samples_(width_),
      arcs_(2 * width_) {}

const std::byte* NodeHarvest::bytes_of(uint32_t node) const {
    const size_t index = size_t{generation_ % 2} * wire::nodes_per_buffer + node;
    return shared_.nodes.data() + index * node_bytes_;
}

const int64_t* NodeHarvest::columns_of(uint32_t node) const {
    return reinterpret_cast<const int64_t*>(bytes_of(node) + offsetof(wire::ContextNode, calls));
}

// Once, since every later reading would find it again.
void NodeHarvest::note_damage() {
    if (!std::exchange(is_damaged_, true)) common_.session.damage().note("the counts");
}

// Counts only rise. A lower one was read while the thread moved cost from one place to another, or
// is a time that has had more taken off for the probes than they cost.
inline int64_t NodeHarvest::take_rise(int64_t& seen, int64_t value) {
    if (value <= seen) return 0;
    const int64_t rise = value - std::exchange(seen, value);
    if (static_cast<uint64_t>(rise) < impossible_rise) return rise;
    note_damage();
    return 0;
}

// In the buffer that is being read. It is out of range if the thread is in the other.
uint32_t NodeHarvest::running_node() const {
    return load_shared(shared_.running_offset) / node_bytes_ -
           generation_ % 2 * wire::nodes_per_buffer;
}

void NodeHarvest::read_full_buffers() {
    // The thread can be two ahead, if it waits there.
    const uint32_t generation = shared_.generation;
    if (generation - generation_ > 2 || shared_.generations_read != generation_) {
        return common_.session.damage().note_fatal("the position in a thread's counts");
    }
    while (generation != generation_ && read_buffer(nullptr)) {
        nodes_.clear();
        seen_.clear();
        returns_seen_.clear();
        marked_count_ = 0;
        shared_.node_counts[generation_ % 2] = 0;
        publish(shared_.generations_read, ++generation_);
    }
}

void NodeHarvest::read_all(const std::function<Uncharged()>& uncharged) {
    read_full_buffers();
    read_buffer(&uncharged);
}

// False if some nodes have to wait for their calls.
bool NodeHarvest::read_buffer(const std::function<Uncharged()>* uncharged) {
    const bool is_whole = add_nodes(shared_.node_counts[generation_ % 2]);
    if (nodes_.size() <= 1) return is_whole;
    read_changes();
    if (uncharged != nullptr) read_running_node(*uncharged);
    if (common_.metrics.settings().measures_time) read_returns();
    keep_contexts();
    sum_changes();
    return is_whole;
}

bool NodeHarvest::add_nodes(uint32_t count) {
    if (nodes_.empty()) nodes_.push_back({.context = ContextId::root});
    const auto first = static_cast<uint32_t>(nodes_.size());
    if (count <= first) return true;
    if (count > wire::nodes_per_buffer ||
        !common_.session.is_thread_written(area_, {bytes_of(first), bytes_of(count - 1)})) {
        note_damage();
        return true;
    }
    for (uint32_t index = first; index < count; ++index) {
        const auto& node = *reinterpret_cast<const wire::ContextNode*>(bytes_of(index));
        const uint32_t parent = load_shared(node.parent);
        const uint32_t call = load_shared(node.call);
        if (call >= calls_.known.size() && calls_.may_grow()) return false;
        if (call >= calls_.known.size() || parent >= index) {
            note_damage();
            break;
        }
        nodes_.push_back({parent, calls_.known[call]});
    }
    return true;
}

void NodeHarvest::read_changes() {
    seen_.resize(nodes_.size() * width_);
    common_.changes.resize(seen_.size());
    std::fill_n(common_.changes.begin(), width_, 0);
    for (uint32_t node = 1; node < nodes_.size(); ++node) {
        const int64_t* columns = columns_of(node);
        for (size_t column = 0, at = node * width_; column < width_; ++column, ++at) {
            int64_t value = load_shared(columns[column]);
            if (column >= first_time_) value /= picoseconds_per_nanosecond;
            common_.changes[at] = take_rise(seen_[at], value);
        }
    }
}

// What is pending is that node's only if the thread neither calls nor returns while it is read.
void NodeHarvest::read_running_node(const std::function<Uncharged()>& uncharged) {
    const CountMetrics& metrics = common_.metrics;
    const uint32_t node = running_node();
    if (node == 0 || node >= nodes_.size()) return;
    const auto read_columns = [&] {
        std::array<int64_t, 1 + wire::counted_event_count> values{};
        for (size_t i = 0; i < width_; ++i) values[i] = load_shared(columns_of(node)[i]);
        return values;
    };
    const auto before = read_columns();
    auto values = before;
    const auto add = [&](Counted event, int64_t more) {
        if (!metrics.settings().has(event)) return;
        int64_t& value = values[metrics.column_of(event)];
        value = wrapping_sum(value, more);
    };
    for (uint8_t event = 0; event < wire::static_event_count; ++event) {
        add(Counted{event}, std::max<int64_t>(shared_.pending_count(event), 0));
    }
    const Uncharged time = uncharged();
    add(Counted::elapsed, time.elapsed);
    add(Counted::blocked, time.blocked);
    if (running_node() != node || read_columns() != before) return;
    for (size_t column = 0, at = node * width_; column < width_; ++column, ++at) {
        if (column >= first_time_) values[column] /= picoseconds_per_nanosecond;
        common_.changes[at] += take_rise(seen_[at], values[column]);
    }
}

void NodeHarvest::read_returns() {
    returns_seen_.resize(nodes_.size());
    for (uint32_t node = 1; node < nodes_.size(); ++node) {
        const int64_t* words = columns_of(node) + width_;
        Returns& seen = returns_seen_[node];
        const Returns now{load_shared(words[0]), load_shared(words[1])};
        if (now.count <= 0 || (now.count == seen.count && now.time == seen.time)) continue;
        const int64_t shortest = load_shared(words[2]);
        const int64_t longest = load_shared(words[3]);
        const profile::FrameId callee = common_.contexts.call(nodes_[node].call).callee;
        profile::CallTimes& row = call_times_
                                      .try_emplace(callee, profile::CallTimes{.callee = callee,
                                                                              .shortest = shortest,
                                                                              .longest = longest})
                                      .first->second;
        row.returns = wrapping_sum(row.returns, now.count - seen.count);
        row.sum = wrapping_sum(row.sum, wrapping_difference(now.time, seen.time));
        row.shortest = std::min(row.shortest, shortest);
        row.longest = std::max(row.longest, longest);
        seen = now;
    }
}

// A nanosecond weighs as an instruction, so that a context that only waits is heavy too.
int64_t NodeHarvest::weight_of(const int64_t* columns) const {
    constexpr int64_t heaviest = INT64_MAX / wire::nodes_per_buffer / 4;
    const int64_t time = first_time_ < width_ ? columns[first_time_] : 0;
    return std::min(columns[0], heaviest) + std::min(columns[1], heaviest) +
           std::min(time, heaviest);
}

void NodeHarvest::keep_contexts() {
    Contexts& contexts = common_.contexts;
    std::vector<int64_t>& weights = common_.weights;
    weights.assign(nodes_.size(), 0);
    int64_t change = 0;
    for (size_t index = nodes_.size(); --index != 0;) {
        change += weight_of(&common_.changes[index * width_]);
        weights[index] += weight_of(&seen_[index * width_]);
        weights[nodes_[index].parent] += weights[index];
    }
    contexts.add_weight(change);

    std::vector<uint32_t> wanted;
    std::vector<int64_t> wanted_weights;
    const int64_t least = contexts.least_weight();
    for (uint32_t index = 1; index < nodes_.size(); ++index) {
        Node& node = nodes_[index];
        if (node.context != ContextId::none || weights[index] == 0) continue;
        const ContextId parent = nodes_[node.parent].context;
        if (parent != ContextId::none && !std::exchange(node.was_sought, true)) {
            node.context = contexts.find(parent, node.call);
        }
        if (node.context != ContextId::none || weights[index] < least) continue;
        wanted.push_back(index);
        wanted_weights.push_back(weights[index]);
    }
    // A parent weighs at least as much as its child, and comes first: so it is chosen if that is.
    Contexts::Choice choice = contexts.choose(wanted_weights);
    for (const uint32_t index : wanted) {
        if (weights[index] < choice.weight) continue;
        if (weights[index] == choice.weight && choice.ties == 0) continue;
        if (weights[index] == choice.weight) --choice.ties;
        Node& node = nodes_[index];
        node.context = contexts.keep(nodes_[node.parent].context, node.call);
    }
}

// In the order of a walk from the root, a node's callees take the places straight after its own. So
// a function is on the stack until the end of its outermost node's places.
void NodeHarvest::mark_outermost() {
    if (std::exchange(marked_count_, nodes_.size()) == nodes_.size()) return;
    const Contexts& contexts = common_.contexts;
    std::vector<uint32_t> sizes(nodes_.size(), 1);
    for (size_t index = nodes_.size(); --index != 0;) sizes[nodes_[index].parent] += sizes[index];
    std::vector<uint32_t> next_place(nodes_.size(), 1);
    std::vector<uint32_t> walk(nodes_.size());
    for (uint32_t index = 1; index < nodes_.size(); ++index) {
        uint32_t& place = next_place[nodes_[index].parent];
        walk[place] = index;
        next_place[index] = place + 1;
        place += sizes[index];
    }
    std::vector<uint32_t> on_stack_until(contexts.routine_count());
    for (uint32_t place = 1; place < walk.size(); ++place) {
        const auto enter = [&](RoutineId routine) {
            uint32_t& until = on_stack_until[base::index(routine)];
            if (place < until) return false;
            until = place + sizes[walk[place]];
            return true;
        };
        Node& node = nodes_[walk[place]];
        const Call& call = contexts.call(node.call);
        node.site_is_outermost = call.site_routine != RoutineId::none && enter(call.site_routine);
        node.is_outermost = enter(call.routine);
    }
}

void NodeHarvest::sum_changes() {
    Contexts& contexts = common_.contexts;
    const auto changes_of = [&](size_t index) {
        return std::span(&common_.changes[index * width_], width_);
    };
    bool has_leftovers = false;
    for (size_t index = 1; index < nodes_.size(); ++index) {
        const Node& node = nodes_[index];
        if (is_zero(changes_of(index))) continue;
        const bool is_kept = node.context != ContextId::none;
        has_leftovers |= !is_kept;
        add_to(
            is_kept ? samples_.sums_of(contexts.stack_of(node.context)) : arcs_.sums_of(node.call),
            changes_of(index));
    }
    if (!has_leftovers) return;
    mark_outermost();
    for (size_t index = nodes_.size(); --index != 0;) {
        const Node& node = nodes_[index];
        const std::span<const int64_t> total = changes_of(index);
        if (node.context != ContextId::none || is_zero(total)) continue;
        if (node.is_outermost) add_to(arcs_.sums_of(node.call) + width_, total);
        if (node.site_is_outermost) {
            add_to(arcs_.sums_of(contexts.site_as_callee(node.call)) + width_, total);
        }
        const ContextId parent = nodes_[node.parent].context;
        add_to(parent == ContextId::none ? changes_of(node.parent).data()
                                         : samples_.sums_of(contexts.stack_of_others(parent)),
               total);
    }
}

void NodeHarvest::write(store::Batch& batch, profile::Time time,
                        const std::function<profile::ThreadId()>& thread_id) {
    const auto samples = samples_.rows();
    if (samples.empty() && call_times_.empty()) return;
    const auto arcs = arcs_.rows();
    const profile::ThreadId thread = thread_id();
    for (size_t column = 0; column < width_; ++column) {
        const profile::MetricId metric = common_.metrics.of_column(column);
        for (const auto row : samples) {
            const int64_t value = row.sums[column];
            if (value != 0) batch.samples.push_back({time, thread, row.id, metric, 1, value});
        }
        for (const auto row : arcs) {
            const int64_t self = row.sums[column];
            const int64_t total = row.sums[width_ + column];
            if (self == 0 && total == 0) continue;
            const Call& call = common_.contexts.call(row.id);
            batch.leftover_arcs.push_back(
                {time, thread, call.site, call.callee, metric, self, total});
        }
    }
    const auto first = std::ssize(batch.call_times);
    for (auto [callee, row] : std::exchange(call_times_, {})) {
        row.time = time;
        row.thread = thread;
        batch.call_times.push_back(row);
    }
    std::ranges::sort(batch.call_times.begin() + first, batch.call_times.end(), {},
                      &profile::CallTimes::callee);
    samples_.clear();
    arcs_.clear();
}

std::vector<CallId> NodeHarvest::running_path() const {
    std::vector<CallId> path;
    for (uint32_t node = running_node(); node != 0 && node < nodes_.size();
         node = nodes_[node].parent) {
        path.push_back(nodes_[node].call);
    }
    std::ranges::reverse(path);
    return path;
}

}  // namespace sonde::capture
