// A program that has the C++ library linked in has its operator new and delete under the same
// symbols as replacements would be. Only their code tells them apart.
#pragma once

#include <memory>
#include <span>

#include "symbols/linkage.h"

namespace sonde::capture {

// Whether they do no more than the standard asks: they touch no data, and call nothing but the
// allocator, the new-handler and each other.
bool are_standard_operators(const std::shared_ptr<const symbols::ElfFile>& module,
                            std::span<const symbols::LinkedFunction> operators);

}  // namespace sonde::capture
