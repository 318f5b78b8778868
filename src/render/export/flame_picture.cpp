// The file holds the graph twice: drawn at a fixed width, for where scripts do not run, and as data
// from which flame.js draws it again. The script takes its measures from that data.
#include "render/export/flame_picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "analysis/arithmetic.h"

namespace sonde::render {
namespace {

constexpr std::string_view flame_script =
#include "flame_script.inc"
    ;

constexpr std::string_view flame_style = R"css(
text, input { font: 12px ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace; }
text { fill: #1c1c1c; }
#title { font-size: 15px; font-weight: bold; }
.note { fill: #595959; }
.warning { fill: #a33b00; }
.button { fill: #0b57d0; cursor: pointer; }
.live #frames g { cursor: pointer; }
#frames text { pointer-events: none; }
#frames g:hover rect { stroke: #1c1c1c; }
#frames .caller rect { opacity: 0.45; }
#frames .match rect { fill: #5b21b6; }
#frames .match text { fill: #fff; }
input { box-sizing: border-box; width: 100%; height: 100%; padding: 0 6px; border: 1px solid #999; border-radius: 3px; }
)css";

// In pixels.
struct FlameSize {
    static constexpr int width = 1200;
    static constexpr int margin = 10;
    static constexpr int room = width - 2 * margin;
    static constexpr int row = 17;
    static constexpr double character = 7.25;
    static constexpr double narrowest = 1;
};

constexpr uint32_t most_flame_rows = 300;

struct FlameBox {
    size_t frame = 0;
    double x = 0;
    double width = 0;
};

std::vector<FlameBox> lay_out_flames(const FlamePicture& picture) {
    const auto pixels = [&](int64_t cost) {
        return std::max(analysis::share(cost, picture.frames.front().width), 0.0) * FlameSize::room;
    };
    std::vector<FlameBox> boxes;
    std::vector<double> next_x = {FlameSize::margin};  // By depth, for the callers that are drawn.
    for (size_t i = 0; i < picture.frames.size(); ++i) {
        const FlameFrame& frame = picture.frames[i];
        if (frame.depth >= next_x.size()) continue;
        next_x.resize(frame.depth + 1);
        const FlameBox box{i, next_x.back() + pixels(frame.gap),
                           i == 0 ? FlameSize::room : pixels(frame.width)};
        next_x.back() = box.x + box.width;
        if (box.width < FlameSize::narrowest || frame.depth >= most_flame_rows) continue;
        next_x.push_back(box.x);
        boxes.push_back(box);
    }
    return boxes;
}

// Outer scopes go first, then the end of the name.
std::string fit_flame_label(std::string_view name, size_t room) {
    while (columns(name) > room && name.find("::") != name.npos)
        name.remove_prefix(name.find("::") + 2);
    return columns(name) > room && room < 5 ? "" : cut_end(name, room);
}

std::string describe_flame_cost(const FlamePicture& picture, size_t frame) {
    if (picture.changes.empty()) {
        const int64_t cost = picture.frames[frame].width;
        return fmt::format("{}, {}", format_value(cost, picture.measure),
                           format_share(cost, picture.frames.front().width));
    }
    const FlameChange& change = picture.changes[frame];
    if (change.is_signpost() && frame != 0) return "leads to stacks that are gone";
    return fmt::format("{} to {}{}", format_value(change.before, picture.measure),
                       format_value(change.after, picture.measure),
                       change.is_noise ? ", within noise" : "");
}

std::string draw_flame_box(const FlamePicture& picture, const FlameBox& box, int y) {
    const FlameLabel& label = picture.labels[picture.frames[box.frame].label];
    const std::string name = printable(label.short_name);
    const auto room = static_cast<size_t>(std::max(0.0, (box.width - 6) / FlameSize::character));
    std::string text = fit_flame_label(name, room);
    if (!text.empty()) {
        text =
            fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", box.x + 3, y + 12, xml_text(text));
    }
    return fmt::format(
        R"(<g><title>{}: {}</title><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" rx="2" fill="{}"/>{}</g>)"
        "\n",
        xml_text(name), xml_text(describe_flame_cost(picture, box.frame)), box.x, y,
        box.width > 2 ? box.width - 0.7 : box.width, FlameSize::row - 1,
        picture.changes.empty() ? label.colour
                                : picture.legend[picture.changes[box.frame].key].colour,
        text);
}

class FlameHeader {
public:
    FlameHeader(const FlamePicture& picture, bool is_cut) {
        constexpr size_t title_columns = 90;  // The search box is beside it.
        constexpr size_t most_warnings = 4;
        add_line(R"(id="title")", elide(printable(picture.title), title_columns));
        for (const std::string& note : picture.notes) add_paragraph(R"(class="note")", note);
        if (is_cut) {
            add_line(R"(class="note")",
                     fmt::format("{} rows are drawn at a time.", most_flame_rows));
        }
        const size_t count = picture.warnings.size();
        for (size_t i = 0; i < std::min(count, most_warnings); ++i) {
            add_paragraph(R"(class="warning")", "warning: " + picture.warnings[i]);
        }
        if (count > most_warnings) {
            add_line(R"(class="warning")", fmt::format("and {} more.", count - most_warnings));
        }
        add_legend(picture);
        height_ += FlameSize::margin;
    }

    const std::string& markup() const { return markup_; }
    int height() const { return height_; }

private:
    static constexpr size_t line_columns = FlameSize::room / FlameSize::character;

    void add_line(std::string_view attribute, std::string_view text) {
        height_ += FlameSize::row + 1;
        markup_ += fmt::format("<text {} x=\"{}\" y=\"{}\">{}</text>\n", attribute,
                               FlameSize::margin, height_, xml_text(text));
    }

    void add_paragraph(std::string_view attribute, const std::string& text) {
        constexpr size_t most_lines = 3;
        for (const std::string& line :
             wrap(elide(printable(text), most_lines * line_columns), line_columns)) {
            add_line(attribute, line);
        }
    }

    void add_legend(const FlamePicture& picture) {
        constexpr size_t widest_key = 40;
        constexpr int swatch = 12;
        markup_ += "<g id=\"legend\">\n";
        height_ += 2;
        add_line(R"(class="note")", picture.legend_title);
        double x = FlameSize::margin +
                   static_cast<double>(columns(picture.legend_title) + 1) * FlameSize::character;
        for (const FlameKey& key : picture.legend) {
            const std::string text = elide(printable(key.text), widest_key);
            const double size =
                swatch + static_cast<double>(columns(text) + 3) * FlameSize::character;
            if (x + size > FlameSize::width) {
                x = FlameSize::margin;
                height_ += FlameSize::row + 1;
            }
            markup_ += fmt::format(
                R"(<g><rect x="{0:.1f}" y="{1}" width="{2}" height="{2}" rx="2" fill="{3}"/><text x="{4:.1f}" y="{5}">{6}</text></g>)"
                "\n",
                x, height_ - 10, swatch, key.colour, x + swatch + 4, height_, xml_text(text));
            x += size;
        }
        markup_ += "</g>\n";
    }

    std::string markup_;
    int height_ = 6;
};

// The `Graph` of flame.js.
std::string flame_json(const FlamePicture& picture, int header_height) {
    const analysis::Measure& measure = picture.measure;
    std::string json = fmt::format(
        R"({{"unit":{},"decimals":{},"isEstimate":{},"margin":{},"rowHeight":{},"characterWidth":{},"narrowest":{},)"
        R"("mostRows":{},"headerHeight":{})",
        json_string(measure.unit), measure.decimals, measure.is_estimate, FlameSize::margin,
        FlameSize::row, FlameSize::character, FlameSize::narrowest, most_flame_rows, header_height);
    const auto out = std::back_inserter(json);
    const auto add_array = [&](std::string_view key, const auto& rows, auto add_row) {
        fmt::format_to(out, R"(,"{}":[)", key);
        for (const auto& row : rows) add_row(row);
        if (!rows.empty()) json.pop_back();
        json += ']';
    };
    add_array("labels", picture.labels, [&](const FlameLabel& label) {
        fmt::format_to(out, R"([{},{},{},"{}"],)", json_string(label.name),
                       json_string(label.short_name), json_string(label.place), label.colour);
    });
    add_array("nodes", picture.frames, [&](const FlameFrame& frame) {
        fmt::format_to(out, "{},{},{},{},", frame.depth, frame.label, frame.width, frame.gap);
    });
    add_array("colours", picture.legend,
              [&](const FlameKey& key) { fmt::format_to(out, R"("{}",)", key.colour); });
    add_array("changes", picture.changes, [&](const FlameChange& change) {
        fmt::format_to(out, "{},{},{},{:d},{},", change.before, change.after, change.own_growth,
                       change.is_noise, change.key);
    });
    add_array("times", picture.times,
              [&](profile::Time time) { fmt::format_to(out, "{},", time); });
    return json + '}';
}

}  // namespace

void draw_flames(const FlamePicture& picture, const Sink& sink) {
    const std::vector<FlameBox> boxes = lay_out_flames(picture);
    const auto row_of = [&](const FlameBox& box) { return picture.frames[box.frame].depth + 1; };
    uint32_t rows = 0;
    for (const FlameBox& box : boxes) rows = std::max(rows, row_of(box));
    const FlameHeader header(picture, rows == most_flame_rows);
    const int bottom = header.height() + static_cast<int>(rows) * FlameSize::row;

    std::string svg = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">
<title>{2}</title>
<style>{3}</style>
<rect width="100%" height="100%" fill="#fff"/>
<g id="frames">
)",
                                  FlameSize::width, bottom + FlameSize::margin,
                                  xml_text(picture.title), flame_style);
    for (const FlameBox& box : boxes) {
        svg +=
            draw_flame_box(picture, box, bottom - static_cast<int>(row_of(box)) * FlameSize::row);
    }
    sink(svg + fmt::format(R"(</g>
<g id="header">
<rect width="100%" height="{}" fill="#fff"/>
{}</g>
<metadata id="graph">{}</metadata>
<script><![CDATA[
{}]]></script>
</svg>
)",
                           header.height(), header.markup(),
                           xml_text(flame_json(picture, header.height())), flame_script));
}

std::string describe_flame_form(bool is_inverted, double threshold) {
    std::string text;
    if (is_inverted)
        text = " Inverted: the innermost functions are at the base, under their callers.";
    if (threshold > 0) text += fmt::format(" Frames under {:g}% are left out.", 100 * threshold);
    return text;
}

}  // namespace sonde::render
