// PLACEHOLDER
#include "render/export/pprof.h"
#include "base/error.h"
namespace sonde::render {
void write_pprof(const analysis::Selection&, const ViewOptions&, const Sink&) { base::fail("not written yet"); }
}
