// Turns the counters of one thread into executions and events.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "capture/counting/blocks.h"
#include "capture/translation/translation_session.h"

namespace sonde::capture {

// The blocks that an image has described since it last flushed.
struct ImageBlocks {
    std::vector<std::optional<BlockId>> blocks;  // Empty for one that made no sense.
    std::vector<uint32_t> ends;                  // Of each one's counters.

    uint32_t counter_count() const { return ends.empty() ? 0 : ends.back(); }
};

class CounterHarvest {
public:
    CounterHarvest(TranslationSession& session, uint32_t thread_area, Blocks& blocks,
                   const ImageBlocks& image)
        : session_(session), area_(thread_area), blocks_(blocks), image_(image) {}

    // False if it makes no sense.
    bool add_cut(const wire::CutMessage& cut);

    // Adds rows for what has changed since the last call. `thread` is asked only if anything has.
    void write(Journal& journal, profile::Time time,
               const std::function<profile::ThreadId()>& thread);

    // Sets the counters to 0. The thread must stand still.
    void clear();

private:
    static constexpr size_t page_counters = 512;
    using Page = std::array<uint64_t, page_counters>;

    struct Change {
        uint32_t counter;
        int64_t value;
    };

    std::vector<Change> read_changes();

    TranslationSession& session_;
    uint32_t area_;
    Blocks& blocks_;
    const ImageBlocks& image_;
    std::vector<std::unique_ptr<Page>> seen_;  // Null for a page that the thread has not written.
    std::map<profile::CodeRunId, int64_t> cuts_;
};

}  // namespace sonde::capture
