// What `diff` can write. Each of these throws base::Error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/choice.h"
#include "cli/diff.h"
#include "render/diff_views.h"

namespace sonde::cli {

using FilesBySide = analysis::BySide<std::vector<std::string>>;

struct DiffFormat {
    std::string_view name;
    std::string_view ending;
    void (*write)(const render::DiffReport&, const render::Sink&);  // Null for the page.
    Needs needs = Needs::costs;
};

Words diff_format_names();
const DiffFormat& choose_diff_format(const DiffOptions& options);

// Refuses the files that cannot be compared in a page.
void check_diff_page(const FilesBySide& files);

void write_diff(render::DiffReport report, const FilesBySide& files, const DiffOptions& options,
                const DiffFormat& format);

}  // namespace sonde::cli
