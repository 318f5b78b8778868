// PLACEHOLDER
#include "render/export/perf_script.h"
#include "base/error.h"
namespace sonde::render {
void write_perf_script(const analysis::Selection&, const ViewOptions&, const Sink&) { base::fail("not written yet"); }
}
