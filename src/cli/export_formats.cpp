#include "cli/export_formats.h"

#include <array>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/graphviz.h"
#include "render/export/cachegrind.h"
#include "render/export/callgrind.h"
#include "render/export/dot.h"
#include "render/export/flame.h"
#include "render/export/folded.h"
#include "render/export/gprof.h"
#include "render/export/massif.h"
#include "render/export/perf_script.h"
#include "render/export/pprof.h"
#include "render/export/sarif.h"
#include "render/export/speedscope.h"

namespace sonde::cli {
namespace {

std::string dot_text(const analysis::Selection& selection, const render::ViewOptions& options) {
    std::string text;
    render::write_dot(selection, options, [&](std::string_view piece) { text += piece; });
    return text;
}

void write_graph_svg(const analysis::Selection& selection, const render::ViewOptions& options,
                     const render::Sink& sink) {
    sink(lay_out_graph(dot_text(selection, options), "svg"));
}

void write_graph_png(const analysis::Selection& selection, const render::ViewOptions& options,
                     const render::Sink& sink) {
    sink(lay_out_graph(dot_text(selection, options), "png"));
}

constexpr auto export_formats = std::to_array<Format>({
    {"html", ".html", "", nullptr, Needs::stacks, Format::page},
    {"flame", ".svg", "", render::write_flame, Needs::stacks, Format::flame_graph},
    {"dot", ".dot", "", render::write_dot, Needs::costs, Format::call_graph},
    {"graph-png", ".png", "", write_graph_png, Needs::costs, Format::call_graph},
    {"graph-svg", "", "", write_graph_svg, Needs::costs, Format::call_graph},
    {"folded", ".folded", "", render::write_folded, Needs::stacks},
    {"pprof", ".pb.gz", "", render::write_pprof, Needs::stacks},
    {"speedscope", ".speedscope.json", "", render::write_speedscope, Needs::stacks},
    {"callgrind", ".callgrind", "callgrind.out", render::write_callgrind},
    {"cachegrind", ".cachegrind", "cachegrind.out", render::write_cachegrind},
    {"massif", ".massif", "massif.out", render::write_massif},
    {"gprof", ".gprof", "", render::write_gprof},
    {"perf-script", ".perf", "", render::write_perf_script, Needs::stacks},
    {"sarif", ".sarif", "", render::write_sarif},
    {"csv", ".csv"},
});

}  // namespace

Words format_names() { return names_in(export_formats); }

std::string list_formats() { return with_endings(export_formats); }

const Format& find_format(std::string_view name) {
    for (const Format& format : export_formats) {
        if (format.name == name) return format;
    }
    base::fail("there is no format '{}'.{}\nThere are: {}.", name,
               base::suggest(name, format_names()), list_formats());
}

const Format& format_named_by(const std::string& path) {
    for (const Format& format : export_formats) {
        if (!format.ending.empty() && path.ends_with(format.ending)) return format;
    }
    for (const Format& format : export_formats) {
        if (!format.start.empty() && base::file_name(path).starts_with(format.start)) return format;
    }
    base::fail("the name '{}' does not tell the format. Give --format: {}.", path, list_formats());
}

}  // namespace sonde::cli
