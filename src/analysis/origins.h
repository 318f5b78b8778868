// A cost deep in a library is of no use until it is traced to the line that asked for it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/functions.h"
#include "analysis/selection.h"
#include "analysis/stack_lines.h"

namespace sonde::analysis {

// A stack's origin is its innermost line of the user's own code. Where it has none, it is the
// innermost function that says something: named, outside the C runtime, and no wrapper of malloc.
class Origins {
public:
    static constexpr uint32_t none = UINT32_MAX;

    // Indices into `Profile::lines`, or `none`. Origins at the same source line have equal `line`.
    struct Origin {
        uint32_t line = none;
        uint32_t callee = none;  // What the origin called, on the way to the innermost function.
    };

    explicit Origins(const profile::Profile& profile);

    const profile::Profile& profile() const { return profile_; }
    Origin operator[](profile::StackId stack) const { return origins_[stack]; }
    // The origin of a stack that has only this frame.
    uint32_t line_of(profile::FrameId frame) const { return frame_lines_[frame]; }
    // Whether a frame is the origin of every stack that ends in it.
    bool is_always_origin(profile::FrameId frame) const { return is_always_origin_[frame]; }
    // Where in a stack its origin is.
    StackLines position_of(profile::StackId stack) const;
    bool is_own(profile::FunctionId function) const { return own_[function]; }
    // Not so for code without a line, or for the library lines that Callgrind gives to the function
    // into which they are inlined.
    bool is_own(const profile::SourceLine& line) const {
        return is_hosted(line) ||
               (own_[line.function] && line.line != 0 && !library_files_[line.file]);
    }
    // Whether a counted recording gives a line of the user's to the library function that inlines
    // it.
    bool is_hosted(const profile::SourceLine& line) const {
        return !own_[line.function] && line.line != 0 && hosted_files_[line.file];
    }

private:
    const profile::Profile& profile_;
    base::Table<profile::FunctionId, bool> own_;
    base::Table<profile::FileId, bool> library_files_;
    base::Table<profile::FileId, bool> hosted_files_;
    base::Table<profile::StackId, Origin> origins_;
    base::Table<profile::FrameId, uint32_t> frame_lines_;
    base::Table<profile::FrameId, bool> is_always_origin_;
};

struct OriginCost {
    profile::SourceLine place;
    int64_t value = 0;
    // The callee through which the most of `value` came, if more did than arose in place.
    std::optional<profile::FunctionId> callee;
    int64_t callee_value = 0;
    uint32_t line = Origins::none;  // From `top_origins`, the `Origin::line` of `place`.
};

// The costliest origins, by cost descending.
std::vector<OriginCost> top_origins(const Origins& origins, const Costs& costs, size_t limit);

// Whether the source has only arcs, but knows what each call cost.
bool has_measured_arcs(const profile::Profile& profile, const Measure& measure);

// `top_origins` or, from measured arcs, the user's lines with their calls into libraries. Inlined
// library code then counts at its function's first line, since its own is unknown.
std::vector<OriginCost> top_lines(const Origins& origins, const Costs& costs, size_t limit);

struct HotFunction {
    FunctionCost cost;
    profile::SourceLine hottest_line;
    // For a library's function, the origin of the most of its self cost.
    std::optional<OriginCost> origin;
};

// The functions with the most self cost, descending.
std::vector<HotFunction> hot_functions(const Origins& origins, const Costs& costs, size_t limit);

}  // namespace sonde::analysis
