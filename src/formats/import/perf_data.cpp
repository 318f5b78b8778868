// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_perf_data(std::string_view) { return false; }
profile::Profile read_perf_data(Input&, Binaries&) { base::fail("not written yet"); }
}
