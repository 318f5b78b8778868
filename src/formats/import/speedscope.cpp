// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_speedscope(std::string_view) { return false; }
profile::Profile read_speedscope(Lines&) { base::fail("not written yet"); }
}
