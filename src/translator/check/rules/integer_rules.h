// The rules from RuleKind::move to RuleKind::pop_flags.
#pragma once

#include "translator/check/rules/execution.h"

namespace sonde::translator {

void apply_integer_rule(Execution& run);

}  // namespace sonde::translator
