// Each process's and each thread's cost, with the ids that the filters take.
#pragma once

#include <string>

#include "render/views.h"

namespace sonde::render {

std::string processes_view(const analysis::Selection& selection, const ViewOptions& options);
std::string processes_csv(const analysis::Selection& selection, const ViewOptions& options);

std::string threads_view(const analysis::Selection& selection, const ViewOptions& options);
std::string threads_json(const analysis::Selection& selection, const ViewOptions& options);
std::string threads_csv(const analysis::Selection& selection, const ViewOptions& options);

}  // namespace sonde::render
