// Turns the nodes of one thread into samples and, past the budget, into arcs.
#pragma once

#include <functional>

#include "capture/counting/contexts.h"
#include "capture/counting/count_metrics.h"
#include "capture/counting/tally.h"
#include "capture/translation/translation_session.h"

namespace sonde::capture {

class NodeHarvest {
public:
    // What all threads share.
    struct Common {
        TranslationSession& session;
        Contexts& contexts;
        const CountMetrics& metrics;
        std::vector<int64_t> changes;  // These two are only memory to work in.
        std::vector<int64_t> weights;
    };

    // The calls of the thread's image, by their numbers there.
    struct Calls {
        const std::vector<CallId>& known;
        std::function<bool()> may_grow;  // Whether some may be waiting in the ring.
    };

    // Picoseconds that the running function has had since time was last charged.
    struct Uncharged {
        int64_t elapsed = 0;
        int64_t blocked = 0;
    };

    NodeHarvest(Common& common, uint32_t thread_area, Calls calls);

    // Reads the buffers that the thread has left, and hands them back.
    void read_full_buffers();
    // Also reads the one that it is filling.
    void read_all(const std::function<Uncharged()>& uncharged);
    // Adds rows for all that was read since the last call. `thread` is asked only if there is any.
    void write(store::Batch& batch, profile::Time time,
               const std::function<profile::ThreadId()>& thread);

    // The calls that led to the running function, as of `read_all`.
    std::vector<CallId> running_path() const;

private:
    struct Node {
        uint32_t parent = 0;
        CallId call{};
        ContextId context = ContextId::none;
        bool was_sought = false;         // Among the contexts that were kept already.
        bool is_outermost = false;       // Its function is not among its callers.
        bool site_is_outermost = false;  // Nor is its site's, as after many tail calls.
    };

    struct Returns {
        int64_t count = 0;
        int64_t time = 0;
    };

    const std::byte* bytes_of(uint32_t node) const;
    const int64_t* columns_of(uint32_t node) const;
    uint32_t running_node() const;
    bool read_buffer(const std::function<Uncharged()>* uncharged);
    bool add_nodes(uint32_t count);
    void note_damage();
    int64_t take_rise(int64_t& seen, int64_t value);
    void read_changes();
    void read_running_node(const std::function<Uncharged()>& uncharged);
    void read_returns();
    int64_t weight_of(const int64_t* columns) const;
    void keep_contexts();
    void mark_outermost();
    void sum_changes();

    Common& common_;
    uint32_t area_;
    wire::ThreadCounts& shared_;
    Calls calls_;
    size_t width_;       // The number of columns.
    size_t first_time_;  // The columns from this one on are times.
    size_t node_bytes_;
    uint32_t generation_ = 0;
    bool is_damaged_ = false;

    // Of the buffer that is being read.
    std::vector<Node> nodes_;
    size_t marked_count_ = 0;
    std::vector<int64_t> seen_;  // The columns of each node, with times in nanoseconds.
    std::vector<Returns> returns_seen_;

    // Since the last `write`.
    Tally<profile::StackId> samples_;
    Tally<CallId> arcs_;  // The columns of `self`, and then those of `total`.
    absl::flat_hash_map<profile::FrameId, profile::CallTimes> call_times_;
};

}  // namespace sonde::capture
