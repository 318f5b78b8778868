// Rules about threads that wait: for locks, and for input or output.
#include <fmt/core.h>

#include <map>

#include "analysis/advice/rules.h"
#include "base/text.h"

namespace sonde::analysis::advice {
namespace {

constexpr int64_t shortest_waiting = 50'000'000;
constexpr double least_lock_wait_share = 0.1;
constexpr double least_locking_share = 0.2;
constexpr double least_io_wait_share = 0.5;
// One long wait is a program that is idle.
constexpr uint64_t least_waits = 100;

// Its weight is the waits' share of themselves and the CPU time. Idle threads do not dilute that.
Finding costing_waits(const Facts& facts, Tally tally) {
    int64_t busy = tally.value;
    add(busy, facts.usage && !facts.selection.find("cpu")
                  ? facts.usage->user_time + facts.usage->system_time
                  : facts.selection.total("cpu"));
    return {.measure = facts.selection.measure("wall"),
            .cost = tally.value,
            .weight = share(tally.value, busy),
            .places = std::move(tally.places)};
}

std::string time_text(int64_t time) { return base::format_duration(static_cast<double>(time)); }

Finding as_contention(Finding finding) {
    finding.title = "Threads contend for a lock";
    finding.remedy =
        "Hold it for less: move computing, I/O and allocation out from under it. Or share less: "
        "let each thread work on its own data and merge at the end, or split the lock by key.";
    finding.hint = "hold it for less";
    return finding;
}

// Whether threads that sleep in these calls are also the ones that do the work.
bool do_workers_wait(const Facts& facts, const Query& query) {
    std::map<profile::ThreadId, int64_t> waited;
    for (const Charge& charge : facts.selection.costs("blocked").charges) {
        if (query.matches(facts.activities.traits_of(charge.stack))) {
            add(waited[charge.thread], charge.value);
        }
    }
    const auto longest =
        std::ranges::max_element(waited, {}, [](const auto& row) { return row.second; });
    if (longest == waited.end() || !facts.selection.find("cpu")) return waited.size() == 1;
    int64_t worked = 0;
    for (const Charge& charge : facts.selection.costs("cpu").charges) {
        if (waited.contains(charge.thread) && waited[charge.thread] >= longest->second / 2) {
            add(worked, charge.value);
        }
    }
    return worked >= facts.selection.total("cpu") / 3;
}

}  // namespace

Verdict judge_locks(const Facts& facts, Earlier) {
    if (facts.waits) {
        Finding finding =
            costing_waits(facts, facts.activities.tally(*facts.waits, {trait::locks}));
        if (finding.cost >= shortest_waiting && finding.weight >= least_lock_wait_share) {
            finding.evidence = fmt::format(
                "Threads were blocked on locks for {} in all, which is {} of the time in which "
                "they had work to do.",
                time_text(finding.cost), percent(finding.weight));
            return {as_contention(std::move(finding))};
        }
    }
    if (facts.lack_of_time) return facts.waits ? Verdict() : unjudged(Lack::waits);

    Finding finding = facts.costing_time(facts.time_in({trait::locks}));
    // A lock that is free is taken without the kernel. That shows where glibc is stripped, too.
    const int64_t slow = facts.time_sum({trait::contends | trait::calls_kernel, trait::locks});
    const bool waits_often = facts.usage && facts.profile.threads.size() > 1 &&
                             facts.usage->voluntary_switches >= least_waits;
    const bool is_heavy = facts.matters(finding.cost, least_locking_share);
    if (!is_heavy && !facts.matters(slow)) {
        const bool is_alone =
            facts.profile.threads.size() == 1 && facts.profile.import.format.empty();
        return facts.waits || is_alone ? Verdict() : partly_judged(Lack::waits);
    }
    finding.evidence = "Locking and unlocking take " + facts.describe_time(finding.cost);
    if (facts.matters(slow)) {
        finding.evidence +=
            fmt::format(", and {} of that is spent because another thread has the lock.",
                        percent(share(slow, finding.cost)));
    } else if (waits_often) {
        finding.evidence +=
            fmt::format(", and threads went to sleep {} times.",
                        base::format_count(static_cast<int64_t>(facts.usage->voluntary_switches)));
    } else {
        finding.evidence += ", with little sign that threads waited for each other.";
        finding.title = "A lock is taken very often";
        finding.remedy =
            "Take it once for a batch of work, or keep the data in one thread. A lone counter or "
            "flag can be an atomic.";
        finding.hint = "lock once for a batch";
        return {std::move(finding)};
    }
    if (!facts.waits && facts.profile.import.format.empty()) {
        finding.evidence += " That leaves out the time asleep, which `sonde record --wall` shows.";
    }
    return {as_contention(std::move(finding))};
}

Verdict judge_io_waits(const Facts& facts, Earlier) {
    if (!facts.waits) return unjudged(Lack::waits);
    if (!facts.usage) return unjudged(Lack::counts);
    const Query query{trait::awaits_io};
    Finding finding = costing_waits(facts, facts.activities.tally(*facts.waits, query));
    if (finding.cost < shortest_waiting || finding.weight < least_io_wait_share ||
        facts.usage->voluntary_switches < least_waits || !do_workers_wait(facts, query)) {
        return {};
    }
    finding.title = "Waiting for input or output";
    finding.evidence = fmt::format(
        "Working threads were blocked on files, pipes or sockets for {} in all, which is {} of "
        "their time when running or so blocked.",
        time_text(finding.cost), percent(finding.weight));
    finding.remedy =
        "If each wait is for an answer, ask for more at a time, or have several requests under "
        "way at once. If it is for the next piece of work, the limit lies with whoever sends that.";
    finding.hint = "batch the requests";
    return {std::move(finding)};
}

}  // namespace sonde::analysis::advice
