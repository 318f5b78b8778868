// How often each jump ran and was taken, in all the contexts of the selected threads and times.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "analysis/selection.h"

namespace sonde::analysis {

struct JumpCount {
    int64_t executed = 0;
    int64_t taken = 0;
};

struct CountedJump : JumpCount {
    profile::FrameId frame{};
    profile::Jump kind{};
    uint64_t target = 0;  // A file offset, or 0 if it is not known.
};

// One row for each jump instruction that ran, by module and offset.
std::vector<CountedJump> count_jumps(const Selection& selection);

// The conditional jumps. It has none for other sources than a counted recording.
class Branches {
public:
    explicit Branches(const Selection& selection);

    bool empty() const { return by_place_.empty(); }
    JumpCount at(profile::ModuleId module, uint64_t offset) const;
    // The sum of those that a line has, with its inlined library code.
    JumpCount on_line(const profile::SourceLine& line) const;
    // The same, for a line as `lines_by_host` has it.
    JumpCount on_hosts_line(const profile::SourceLine& line) const;

private:
    using ByLine = absl::flat_hash_map<profile::SourceLine, JumpCount>;

    absl::flat_hash_map<std::pair<profile::ModuleId, uint64_t>, JumpCount> by_place_;
    ByLine by_line_;
    ByLine by_hosts_line_;
};

}  // namespace sonde::analysis
