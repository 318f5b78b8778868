// PLACEHOLDER
#include "render/export/gprof.h"
#include "base/error.h"
namespace sonde::render {
void write_gprof(const analysis::Selection&, const ViewOptions&, const Sink&) { base::fail("not written yet"); }
}
