// PLACEHOLDER
#include "cli/diff.h"
#include "base/error.h"
namespace sonde::cli {
int diff(const DiffOptions&) { base::fail("not written yet"); }
}
