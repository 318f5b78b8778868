// The recorder's half of the counting tool: it reads what wire/counts.h lays out.
#pragma once

#include <map>

#include "capture/counting/counter_harvest.h"
#include "capture/counting/node_harvest.h"
#include "capture/translation/tool.h"

namespace sonde::capture {

class CountingTool : public Tool {
public:
    CountingTool(const ToolContext& context, const wire::CountSettings& settings,
                 uint32_t most_contexts);

    void begin(const TranslatedImage& image, const TranslatedImage* parent) override;
    void end(const TranslatedImage& image) override;
    void begin(const TranslatedThread& thread) override;
    void end(const TranslatedThread& thread) override;
    bool read(const TranslatedImage& image, Message message) override;
    void keep_up() override;
    void collect() override;
    profile::StackId stack_at(const TranslatedThread& thread, uint64_t address) override;
    std::vector<profile::Warning> warnings() const override;

private:
    struct Image {
        ImageBlocks blocks;
        std::vector<CallId> calls;
    };

    struct Thread {
        const TranslatedThread& task;
        NodeHarvest nodes;
        CounterHarvest counters;
    };

    bool read_block(const TranslatedImage& image, Message message);
    bool read_call(const TranslatedImage& image, Message message);
    bool read_cut(const TranslatedImage& image, Message message);
    bool read_request(const TranslatedImage& image, Message message);
    void flush(const TranslatedImage& image);

    Thread* find_thread(const TranslatedImage& image, uint32_t area);
    NodeHarvest::Uncharged uncharged_time(const TranslatedThread& task) const;
    void collect(Thread& thread, profile::Time time);

    ToolContext context_;
    CountMetrics metrics_;
    Contexts contexts_;
    Blocks blocks_;
    NodeHarvest::Common common_;
    std::map<uint32_t, Image> images_;
    std::map<uint32_t, Thread> threads_;
    std::map<profile::ProcessId, profile::Time> last_dumps_;
    uint32_t dump_count_ = 0;
    bool has_folded_recursion_ = false;
};

}  // namespace sonde::capture
