// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_gmon(std::string_view) { return false; }
profile::Profile read_gmon(Input&, Binaries&) { base::fail("not written yet"); }
}
