#include "render/machine_use_text.h"

#include <fmt/core.h>

#include "analysis/machine_use.h"
#include "base/text.h"
#include "render/text.h"

namespace sonde::render {
namespace {

std::string count(uint64_t number) { return base::format_count(static_cast<int64_t>(number)); }
std::string bytes(uint64_t number) { return base::format_bytes(static_cast<double>(number)); }
std::string duration(int64_t time) { return base::format_duration(static_cast<double>(time)); }

}  // namespace

void add_machine_use_line(Page& page, const analysis::Selection& selection) {
    const auto whole = analysis::machine_use(selection, 1);
    if (whole.empty() ||
        whole[0].minor_faults + whole[0].voluntary_switches + whole[0].involuntary_switches +
                whole[0].bytes_read + whole[0].bytes_written ==
            0 ||
        !selection.filter().thread.empty())
        return;
    const profile::Usage& use = whole[0];
    std::string text = fmt::format("{} page faults", count(use.minor_faults + use.major_faults));
    if (use.major_faults != 0) text += fmt::format(" ({} from disk)", count(use.major_faults));
    text += fmt::format(", {} waits, {} preemptions, {} read, {} written",
                        count(use.voluntary_switches), count(use.involuntary_switches),
                        bytes(use.bytes_read), bytes(use.bytes_written));
    page.note({"System", text});
}

void add_machine_use_table(Page& page, const analysis::Selection& selection) {
    std::vector<Row> rows;
    for (const profile::Usage& use : analysis::machine_use_over_time(selection)) {
        rows.push_back({{duration(use.time)},
                        {duration(use.user_time)},
                        {duration(use.system_time)},
                        {bytes(use.resident_anonymous + use.resident_files)},
                        {count(use.minor_faults)},
                        {count(use.major_faults)},
                        {count(use.voluntary_switches)},
                        {count(use.involuntary_switches)},
                        {bytes(use.bytes_read)},
                        {bytes(use.bytes_written)}});
    }
    if (rows.empty()) return;
    std::vector<Column> columns;
    for (const char* title : {"up to", "user", "system", "resident", "faults", "from disk", "waits",
                              "preemptions", "read", "written"}) {
        columns.push_back({title, Column::number});
    }
    page.gap();
    page.line({{"Use of the machine", Style::heading}});
    page.table(columns, std::move(rows));
}

}  // namespace sonde::render
