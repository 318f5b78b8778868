#pragma once

#include <string>
#include <vector>

#include "cli/export_html.h"
#include "cli/input.h"
#include "cli/view_options.h"

namespace sonde::cli {

struct DiffOptions {
    InputOptions input;  // Its files are OLD and NEW, unless the next two are given.
    std::vector<std::string> old_files;
    std::vector<std::string> new_files;
    ViewWords words;
    std::string fail_above;
    std::string output;
    std::string format;  // Empty to go by the output's ending.
    bool json = false;
    HtmlOptions html;
};

int diff(const DiffOptions& options);

}  // namespace sonde::cli
