// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_folded(std::string_view) { return false; }
profile::Profile read_folded(Lines&) { base::fail("not written yet"); }
}
