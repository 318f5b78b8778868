// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_perf_script(std::string_view) { return false; }
profile::Profile read_perf_script(Lines&) { base::fail("not written yet"); }
}
