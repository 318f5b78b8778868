#include "render/export/cachegrind.h"

#include "render/export/counted_grind.h"
#include "render/export/grind_lines.h"

namespace sonde::render {

void write_cachegrind(const analysis::Selection& selection, const ViewOptions& options,
                      const Sink& sink) {
    if (selection.profile().run.is_counted)
        return write_counted_cachegrind(selection, options, sink);
    const GrindTables tables(selection, options.metric);
    CachegrindLines lines(tables, sink);
    for (const auto& [place, costs] : tables.own_costs()) lines.write(place, costs);
    lines.finish(tables.totals_line("summary:"));
}

}  // namespace sonde::render
