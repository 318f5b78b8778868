// Records the stack of each hit, shows the first at once, and the totals at the end.
#pragma once

#include <set>

#include "capture/stacks/hit_log.h"
#include "capture/stacks/request.h"
#include "capture/stacks/tracer.h"

namespace sonde::capture::stacks {

class HitCounter final : public TraceListener {
public:
    HitCounter(const Request& request, const Clock& clock, ModuleCatalog& catalog,
               Describer& describer, OutputFile& file)
        : request_(request), clock_(clock), catalog_(catalog), describer_(describer), file_(file) {}

    bool on_hit(pid_t pid, pid_t tid, const user_regs_struct& registers, const Code& code) override;
    void on_fork(pid_t parent, pid_t pid) override;
    void on_exec(pid_t pid) override;
    void on_exit(pid_t pid) override;
    void on_problem(pid_t pid, const std::string& problem) override;

    // The file is not claimed until the log is first used, in case the command cannot be run.
    HitLog& log() {
        return log_ ? *log_ : log_.emplace(request_.target, clock_, describer_, file_);
    }
    bool has_begun() const { return log_.has_value(); }

    uint64_t hits() const { return hits_; }
    void show_tallies();

private:
    struct Seen {
        uint64_t hits = 0;
        std::vector<Place> places;
    };

    const Request& request_;
    const Clock& clock_;
    ModuleCatalog& catalog_;
    Describer& describer_;
    OutputFile& file_;
    std::optional<HitLog> log_;
    uint64_t hits_ = 0;
    std::map<profile::StackId, Seen> stacks_;
    std::set<std::string> problems_;
};

}  // namespace sonde::capture::stacks
