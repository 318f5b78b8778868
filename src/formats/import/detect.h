// Tells another tool's file by its content.
#pragma once

#include "formats/import/readers.h"

namespace sonde::formats {

// Throws base::Error, naming the file, if it is damaged or in no format that is known.
profile::Profile import_file(Input& input, Binaries& binaries);

}  // namespace sonde::formats
