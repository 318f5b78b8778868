#include "cli/shape_options.h"
namespace sonde::cli { void apply_shape(profile::Profile&, analysis::Filter&) {} }
