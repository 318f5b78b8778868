// PLACEHOLDER
#include "cli/browse.h"
#include "base/error.h"
namespace sonde::cli {
int browse(const ReportOptions&, const render::ViewOptions&) { base::fail("not written yet"); }
}
