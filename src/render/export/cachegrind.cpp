// PLACEHOLDER
#include "render/export/cachegrind.h"
#include "base/error.h"
namespace sonde::render {
void write_cachegrind(const analysis::Selection&, const ViewOptions&, const Sink&) { base::fail("not written yet"); }
}
