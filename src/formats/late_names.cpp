// PLACEHOLDER
#include "formats/late_names.h"
#include "base/error.h"
namespace sonde::formats {
void name_late(profile::Profile&, Binaries&) {}
}
