// PLACEHOLDER
#include "formats/import/readers.h"
#include "base/error.h"
namespace sonde::formats {
bool is_gdb(std::string_view) { return false; }
profile::Profile read_gdb(Lines&) { base::fail("not written yet"); }
}
