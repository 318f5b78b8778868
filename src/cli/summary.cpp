#include "cli/summary.h"

#include <unistd.h>

#include "analysis/warnings.h"
#include "cli/console.h"
#include "cli/input.h"

namespace sonde::cli {

void print_after_recording(const std::string& path, bool quiet) {
    const profile::Profile profile = load({path}, quiet ? Names::mangled : Names::demangled);
    const analysis::Selection selection(profile);
    render::Page page(terminal_of(STDERR_FILENO));
    page.warnings(analysis::warnings(selection));
    print_note(page.text());
}

}  // namespace sonde::cli
