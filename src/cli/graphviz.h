#pragma once

#include <string>
#include <string_view>

namespace sonde::cli {

// Lays out a graph with Graphviz, as "svg" or "png". Throws base::Error.
std::string lay_out_graph(const std::string& dot, std::string_view type);

}  // namespace sonde::cli
