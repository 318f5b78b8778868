// A sample's stack: from its copy of the stack, its chain of frame pointers or the processor's
// record of calls, whichever it has, and under that the kernel's.
#pragma once

#include <memory>
#include <vector>

#include "formats/import/perf/tasks.h"
#include "unwind/frame_row.h"

namespace sonde::formats::perf {

class Stacks {
public:
    Stacks(Builder& builder, Modules& modules, const Header& header)
        : builder_(builder), modules_(modules), header_(header) {}

    profile::StackId of(const perf_event_attr& attributes, const Sample& sample, Code& code);

    // Of samples that lack their callers.
    void add_warnings() const;

private:
    void add_kernel_frames(const Sample& sample);
    void add_user_frames(const perf_event_attr& attributes, const Sample& sample, Code& code);
    void unwind(uint64_t register_mask, const Sample& sample, Code& code);
    void follow_chain(symbols::Region chain, size_t most_frames, Code& code);
    std::optional<profile::FrameId> frame_at(uint64_t address, Code& code);
    const unwind::FrameRow* row_of(profile::FrameId frame);
    profile::StackId intern();

    Builder& builder_;
    Modules& modules_;
    const Header& header_;
    std::vector<profile::FrameId> frames_;  // Innermost first.
    std::vector<profile::StackId> last_;    // The last stack and its callers, outermost first.
    base::Table<profile::FrameId, std::unique_ptr<unwind::FrameRow>> rows_;
    uint64_t samples_ = 0;
    uint64_t without_callers_ = 0;
    uint64_t chains_ = 0;
    uint64_t broken_chains_ = 0;
};

}  // namespace sonde::formats::perf
