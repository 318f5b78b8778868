#include "render/export/cachegrind.h"

#include "render/export/grind_tables.h"

namespace sonde::render {

// cg_annotate allows no other header than descriptions, the command and the events, in that order.
void write_cachegrind(const analysis::Selection& selection, const ViewOptions& options,
                      const Sink& sink) {
    const GrindTables tables(selection, options.metric);
    std::string text = tables.cache_lines() + "desc: Creator: sonde\n" +
                       tables.definition_lines("desc: Event:") + tables.command_line() +
                       tables.events_line();
    const GrindPlace* last = nullptr;
    for (const auto& [place, costs] : tables.own_costs()) {
        if (last == nullptr || last->function != place.function || last->file != place.file) {
            text += "fl=" + tables.file_name(place.file) + '\n';
            text += "fn=" + tables.function_name(place.function) + '\n';
        }
        last = &place;
        write_cost_line(place.line, costs, text, sink);
    }
    sink(text + tables.totals_line("summary:"));
}

}  // namespace sonde::render
