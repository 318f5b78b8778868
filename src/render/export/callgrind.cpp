// PLACEHOLDER
#include "render/export/callgrind.h"
#include "base/error.h"
namespace sonde::render {
void write_callgrind(const analysis::Selection&, const ViewOptions&, const Sink&) { base::fail("not written yet"); }
}
