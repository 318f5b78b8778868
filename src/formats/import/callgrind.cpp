// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_callgrind(std::string_view) { return false; }
profile::Profile read_callgrind(Lines&) { base::fail("not written yet"); }
}
