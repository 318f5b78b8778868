// Formats the arguments of VALGRIND_PRINTF.
#pragma once

#include "translator/support/text.h"

namespace sonde::translator {

// Both addresses are the program's. The second is that of a va_list.
void add_formatted(Text& text, uint64_t format, uint64_t arguments);

}  // namespace sonde::translator
