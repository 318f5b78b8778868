// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_instruments(std::string_view) { return false; }
profile::Profile read_instruments(Lines&) { base::fail("not written yet"); }
}
