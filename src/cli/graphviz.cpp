// PLACEHOLDER
#include "cli/graphviz.h"
#include "base/error.h"
namespace sonde::cli {
std::string lay_out_graph(const std::string&, std::string_view) { base::fail("not written yet"); }
}
