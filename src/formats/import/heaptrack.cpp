// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_heaptrack(std::string_view) { return false; }
profile::Profile read_heaptrack(Lines&, Binaries&) { base::fail("not written yet"); }
}
