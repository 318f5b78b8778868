// Joins a core with the files that its process had mapped. A core keeps the first page of each,
// which holds its headers and build id, so a file that has changed since is found out.
#pragma once

#include <deque>

#include "capture/stacks/core_file.h"
#include "capture/stacks/request.h"

namespace sonde::capture::stacks {

// `modules` receives the modules that the image refers to. Throws base::Error if the executable is
// missing or is another one.
ProcessImage read_core_image(CoreFile& core, const Request& request, std::deque<Module>& modules,
                             ModuleCatalog& catalog);

}  // namespace sonde::capture::stacks
