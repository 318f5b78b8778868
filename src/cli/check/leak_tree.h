// --xtree-leak: loss records as a call graph, in Callgrind's format.
#pragma once

#include <string>

#include "profile/findings.h"

namespace sonde::cli {

std::string leak_tree_text(const profile::CheckStart& process, const profile::LeakCheck& leaks);

}  // namespace sonde::cli
