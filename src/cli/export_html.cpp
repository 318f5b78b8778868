#include "cli/export_html.h"

#include <unistd.h>

#include "base/error.h"
#include "cli/console.h"
#include "cli/output_file.h"
#include "render/text.h"
#include "server/offline.h"

namespace sonde::cli {

void HtmlOptions::refuse_for(std::string_view format) const {
    const char* given = !viewer.baseline.empty()             ? "--baseline"
                        : !viewer.source_map.empty()         ? "--source-map"
                        : !viewer.source_directories.empty() ? "--source-dir"
                        : no_source                          ? "--no-source"
                                                             : nullptr;
    if (given) base::fail("{} is for --format html, not {}", given, format);
}

void write_html(server::Session& session, const HtmlOptions& options, const std::string& path) {
    outlive_size_limit();
    OutputFile output(path);
    output.write(server::offline_page(session, /*has_source=*/!options.no_source));
    output.commit();

    if (!server::selects_part(session.opened().start.filter)) return;
    render::Page notes(terminal_of(STDERR_FILENO));
    notes.paragraph({"note: "},
                    "the page opens with your --process, --thread, --from or --to, but it holds "
                    "the whole run. Whoever has the page can clear them and see the rest.");
    print_note(notes.text());
}

}  // namespace sonde::cli
