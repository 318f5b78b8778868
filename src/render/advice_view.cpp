// PLACEHOLDER
#include "render/advice_view.h"
#include "base/error.h"
namespace sonde::render {
std::string advice_view(const analysis::Selection&, const ViewOptions&) { base::fail("not written yet"); }
std::string advice_json(const analysis::Selection&, const ViewOptions&) { base::fail("not written yet"); }

}
