#pragma once

#include <string>

#include "cli/export_html.h"
#include "cli/input.h"
#include "cli/view_options.h"

namespace sonde::cli {

struct ExportOptions {
    InputOptions input;
    std::string output;
    std::string format;  // Empty to go by the output's ending.
    std::string view;    // For CSV.
    ViewWords words;
    HtmlOptions html;
};

int export_profile(const ExportOptions& options);

}  // namespace sonde::cli
