// Counts one event in some threads and in all that they start, in the best way that is allowed.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <span>
#include <vector>

#include "base/descriptor.h"
#include "capture/stat/count.h"

namespace sonde::capture {

class EventCounter {
public:
    enum class Start : bool { at_exec, when_told };

    // Threads that have ended are passed over. Throws base::Error only if Sonde itself runs out of
    // descriptors or memory.
    EventCounter(EventKind event, std::span<const pid_t> threads, Start start);

    void start() const;
    void stop() const;

    // `statement` covers the same time, and stands in where it knows better.
    EventCount read(const AccountStatement& statement, Coverage coverage = Coverage::whole) const;

    // Whether the kernel would not even count user code.
    bool is_shut_out() const { return is_shut_out_; }

private:
    int open(const perf_event_attr& attributes, std::span<const pid_t> threads);
    EventCount read_events() const;

    EventKind event_;
    std::vector<base::Descriptor> events_;
    EventCount::State state_ = EventCount::State::counted;
    bool is_user_only_ = false;
    bool is_shut_out_ = false;
};

}  // namespace sonde::capture
