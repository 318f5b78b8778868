// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_pprof(std::string_view) { return false; }
profile::Profile read_pprof(Input&) { base::fail("not written yet"); }
}
