// Opens a file whose path comes from another file, and so can lead anywhere.
#pragma once

#include <string>

#include "base/descriptor.h"

namespace sonde::symbols {

// Merely opening a device or a pipe has effects, and can wait for ever. So whatever is no regular
// file gets a descriptor that serves only for fstat. On failure it is empty, and errno says why.
base::Descriptor open_named_file(const std::string& path);

}  // namespace sonde::symbols
