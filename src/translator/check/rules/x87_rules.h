// The rules of x87. A register is defined or not as a whole.
#pragma once

#include "translator/check/rules/execution.h"

namespace sonde::translator {

void apply_x87_rule(Execution& run);

}  // namespace sonde::translator
