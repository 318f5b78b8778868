#include "cli/report.h"

#include "cli/console.h"
#include "render/json.h"

namespace sonde::cli {

int report(const ReportOptions& options) {
    const profile::Profile profile = load(input_files(options.input));
    const analysis::Selection selection(profile, options.input.filter);
    print(render::json_report(selection, selection.costs(options.input.metric)));
    return 0;
}

}  // namespace sonde::cli
