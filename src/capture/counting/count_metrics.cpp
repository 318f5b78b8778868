#include "capture/counting/count_metrics.h"

namespace sonde::capture {

using wire::Counted;

CountMetrics::CountMetrics(Journal& journal, const wire::CountSettings& settings)
    : settings_(settings), by_column_(column_of(Counted::returns)) {
    const auto add = [&](Counted event, std::string_view name, std::string_view unit = "count") {
        if (settings.has(event)) by_column_[column_of(event)] = journal.metric(name, unit);
    };
    add(Counted::instructions, "instructions");
    by_column_[calls_column] = journal.metric("calls", "count");
    add(Counted::i1_misses, "I1mr");
    add(Counted::ll_instruction_misses, "ILmr");
    add(Counted::reads, "Dr");
    add(Counted::d1_read_misses, "D1mr");
    add(Counted::ll_read_misses, "DLmr");
    add(Counted::writes, "Dw");
    add(Counted::d1_write_misses, "D1mw");
    add(Counted::ll_write_misses, "DLmw");
    add(Counted::conditional_branches, "Bc");
    add(Counted::conditional_mispredictions, "Bcm");
    add(Counted::indirect_branches, "Bi");
    add(Counted::indirect_mispredictions, "Bim");
    add(Counted::elapsed, "elapsed", "ns");
    add(Counted::blocked, "blocked", "ns");
}

std::optional<profile::MetricId> CountMetrics::of_event(Counted event) const {
    if (event >= Counted::elapsed || !settings_.has(event)) return std::nullopt;
    return by_column_[column_of(event)];
}

}  // namespace sonde::capture
