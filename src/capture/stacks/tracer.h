// Traces a tree of processes, keeps their breakpoints up to date, and tells of each hit. Only the
// thread that hits is stopped. All calls must come from one thread, inside `as_tracer`.
#pragma once

#include "capture/stacks/breakpoints.h"
#include "capture/stacks/reports.h"
#include "capture/stacks/trap_action.h"

namespace sonde::capture::stacks {

class TraceListener {
public:
    // The thread is stopped at the place. False when this was the last hit that is wanted.
    virtual bool on_hit(pid_t pid, pid_t tid, const user_regs_struct& registers,
                        const Code& code) = 0;
    virtual void on_fork(pid_t parent, pid_t pid) = 0;
    virtual void on_exec(pid_t pid) = 0;
    virtual void on_exit(pid_t pid) = 0;
    // A clause that says why some hits in the process will be missed.
    virtual void on_problem(pid_t pid, const std::string& problem) = 0;

protected:
    ~TraceListener() = default;
};

class Tracer {
public:
    Tracer(Finder& finder, ModuleCatalog& catalog, TraceListener& listener)
        : finder_(finder), catalog_(catalog), listener_(listener) {}
    Tracer(const Tracer&) = delete;
    Tracer& operator=(const Tracer&) = delete;
    // Lifts every breakpoint and lets every thread go.
    ~Tracer();

    // Both throw base::Error if tracing is refused. The first is for a child that has yet to exec.
    void seize(pid_t pid);
    void attach(pid_t pid);

    // Deals with the stops that have come. Each one is announced by SIGCHLD.
    void serve();
    bool has_stops_waiting() const { return !reports_.is_empty(); }

    // The last hit has come, or the last process has ended.
    bool is_done() const { return is_leaving_ || threads_.empty(); }

private:
    struct Image {
        pid_t pid = 0;
        Breakpoints breakpoints;
        TrapAction trap_action{pid};
    };
    using Position = std::pair<uint64_t, uint64_t>;  // rip and rsp.
    struct Thread {
        std::shared_ptr<Image> image;
        Position after_step;
        std::vector<Position> postponed;  // Hits that are counted, but will come again.
        bool is_awaited = false;
    };

    // Returns the new ones.
    std::vector<pid_t> seize_threads(const std::shared_ptr<Image>& image);
    void await_unseen_births(std::span<const pid_t> tids);
    void serve_while(const std::function<bool()>& is_needed);
    std::shared_ptr<Image> find_image(pid_t pid) const;
    void handle(Report report);
    void on_first_stop(Report report);
    void on_pause(Report report);
    void on_birth(pid_t parent);
    void adopt(pid_t child, const Image& parent);
    void on_exec(pid_t pid);
    void on_leaving(pid_t tid);
    void on_signal(Report report);
    void on_breakpoint(pid_t tid, user_regs_struct registers);
    void update(Image& image, pid_t tid);
    void resume(pid_t tid, int signal);
    void begin_leaving();

    Finder& finder_;
    ModuleCatalog& catalog_;
    TraceListener& listener_;
    Reports reports_;
    absl::node_hash_map<pid_t, Thread> threads_;
    // New processes that have stopped before their parent has told of them.
    absl::flat_hash_map<pid_t, Report> foundlings_;
    bool is_leaving_ = false;
};

}  // namespace sonde::capture::stacks
