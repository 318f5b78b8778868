// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_gprof(std::string_view) { return false; }
profile::Profile read_gprof(Lines&) { base::fail("not written yet"); }
}
