// PLACEHOLDER
#include "render/export/dot.h"
#include "base/error.h"
namespace sonde::render {
void write_dot(const analysis::Selection&, const ViewOptions&, const Sink&) { base::fail("not written yet"); }
}
