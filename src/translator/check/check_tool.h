// `sonde check`. wire/checks.h says what it tells the recorder, and checkpoint.h how it tests.
#pragma once

#include "translator/core/tool.h"

namespace sonde::translator {

Tool& choose_checking(const wire::CheckSettings& chosen);

}  // namespace sonde::translator
