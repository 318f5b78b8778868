// The rules from RuleKind::vector_move to RuleKind::zero_upper.
#pragma once

#include "translator/check/rules/execution.h"

namespace sonde::translator {

void apply_vector_rule(Execution& run);

}  // namespace sonde::translator
