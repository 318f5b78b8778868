// PLACEHOLDER
#include "render/export/speedscope.h"
#include "base/error.h"
namespace sonde::render {
void write_speedscope(const analysis::Selection&, const ViewOptions&, const Sink&) { base::fail("not written yet"); }
}
