// What `export` can write.
#pragma once

#include <string>
#include <string_view>

#include "cli/choice.h"
#include "cli/input.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::cli {

struct Format {
    enum Kind { data, flame_graph, call_graph, page };
    using Write = void (*)(const analysis::Selection&, const render::ViewOptions&,
                           const render::Sink&);

    std::string_view name;
    std::string_view ending;  // Of the files whose names tell this format.
    std::string_view start;   // The same, where its tool has a custom.
    Write write = nullptr;    // Null for CSV, which a view writes, and for the page.
    Needs needs = Needs::costs;
    Kind kind = data;
};

Words format_names();
// With the endings that tell them.
std::string list_formats();

// Both throw base::Error, listing the formats that there are.
const Format& find_format(std::string_view name);
const Format& format_named_by(const std::string& path);

}  // namespace sonde::cli
