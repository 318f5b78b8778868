// What waitpid says of the traced threads, in order of arrival.
#pragma once

#include <sys/types.h>
#include <sys/wait.h>

#include <deque>
#include <optional>

namespace sonde::capture::stacks {

struct Report {
    pid_t tid = 0;
    int status = 0;

    // A thread that has begun to exit has already been let go.
    bool has_left() const;
    int event() const { return status >> 16; }  // PTRACE_EVENT_..., or 0 for a signal.
    int signal() const { return WSTOPSIG(status); }
};

class Reports {
public:
    // Takes all that have come. waitpid alone would favour some threads for ever.
    void gather();
    std::optional<Report> next();
    bool is_empty() const { return waiting_.empty(); }

    // Waits for this thread's next report. The others' wait their turn.
    Report await(pid_t tid);
    void put_back(Report report) { waiting_.push_front(report); }

private:
    bool receive(int flags);

    std::deque<Report> waiting_;
};

}  // namespace sonde::capture::stacks
