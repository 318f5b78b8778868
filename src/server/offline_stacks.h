// The tree of stacks in an exported page. viewer/src/offline/stacks.ts reads it.
#pragma once

#include <vector>

#include "analysis/origins.h"
#include "server/reply.h"

namespace sonde::server {

// Only the stacks that have a cost, with their callers, numbered in preorder.
class PageStacks {
public:
    // The selection is of the whole run. Both arguments must outlive this.
    PageStacks(const analysis::Selection& selection, const analysis::Origins& origins);

    uint32_t operator[](profile::StackId stack) const { return numbers_[stack]; }
    // By the page's numbers. A frame is there once for each line of it that is a stack's origin.
    std::vector<profile::FrameId> frames() const;

    void write(Reply& reply) const;

private:
    struct Frame {
        profile::FrameId id{};
        uint32_t origin = 0;  // Its line, from 1, or 0 where the stack has its caller's origin.
    };
    struct Node {
        uint32_t frame = 0;
        uint32_t depth = 0;
    };

    uint32_t origin_within(profile::StackId stack) const;
    void write_places(Reply& reply) const;
    void write_tree(Reply& reply) const;
    void write_starts(Reply& reply) const;

    const profile::Profile& profile_;
    const analysis::Origins& origins_;
    base::Table<profile::StackId, uint32_t> numbers_;
    std::vector<Frame> frames_;
    std::vector<Node> nodes_;
};

}  // namespace sonde::server
