#include "cli/summary.h"

#include <unistd.h>

#include "analysis/warnings.h"
#include "cli/console.h"
#include "cli/input.h"
#include "render/views.h"

namespace sonde::cli {

void print_after_recording(const std::string& path, bool quiet) {
    const Input input = read_input({path}, {}, quiet ? Names::mangled : Names::labelled);
    const analysis::Selection selection(input.profile);
    const render::Terminal terminal = terminal_of(STDERR_FILENO);
    if (!quiet) {
        const render::ViewOptions options{
            .terminal = terminal, .files = {path}, .suggest_commands = true};
        print_note(render::summary_view(selection, options));
        return;
    }
    render::Page page(terminal);
    page.warnings(analysis::warnings(selection));
    print_note(page.text());
}

}  // namespace sonde::cli
