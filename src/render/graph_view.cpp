// PLACEHOLDER
#include "render/graph_view.h"
#include "base/error.h"
namespace sonde::render {
std::string graph_view(const analysis::Selection&, const ViewOptions&) { base::fail("not written yet"); }
std::string graph_json(const analysis::Selection&, const ViewOptions&) { base::fail("not written yet"); }

}
