// PLACEHOLDER
#include "render/details_view.h"
#include "base/error.h"
namespace sonde::render {
std::string details_view(const analysis::Selection&, const ViewOptions&) { base::fail("not written yet"); }
std::string details_json(const analysis::Selection&, const ViewOptions&) { base::fail("not written yet"); }

}
