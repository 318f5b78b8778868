// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_massif(std::string_view) { return false; }
profile::Profile read_massif(Lines&) { base::fail("not written yet"); }
}
