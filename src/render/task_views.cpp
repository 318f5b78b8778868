#include "render/task_views.h"
namespace sonde::render {std::string processes_view(const analysis::Selection&, const ViewOptions&) { return ""; }
std::string threads_view(const analysis::Selection&, const ViewOptions&) { return ""; }
std::string processes_json(const analysis::Selection&, const ViewOptions&) { return ""; }
std::string threads_json(const analysis::Selection&, const ViewOptions&) { return ""; }
std::string processes_csv(const analysis::Selection&, const ViewOptions&) { return ""; }
std::string threads_csv(const analysis::Selection&, const ViewOptions&) { return ""; }
}
