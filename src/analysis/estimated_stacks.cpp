// PLACEHOLDER
#include "analysis/estimated_stacks.h"
#include "base/error.h"
namespace sonde::analysis {
void estimate_stacks(profile::Profile&) {}
}
