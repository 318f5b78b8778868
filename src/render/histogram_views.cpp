#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/histograms.h"
#include "render/code_text.h"
#include "render/heading.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::render {
namespace {

// Bounds are powers of two, so these units give them exactly.
std::string format_bound(uint64_t bytes) {
    static constexpr std::array<std::string_view, 7> units = {"B",   "KiB", "MiB", "GiB",
                                                              "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024; bytes /= 1024) ++unit;
    return fmt::format("{} {}", bytes, units[unit]);
}

std::string bar(int64_t value, int64_t most, double width) {
    const double part = std::clamp(analysis::share(value, most), 0.0, 1.0);
    const auto length = static_cast<size_t>(std::lround(part * width));
    return length == 0 && value > 0 ? "." : std::string(length, '#');
}

std::string percent(int64_t part, int64_t whole) {
    const double value = 100 * analysis::share(part, whole);
    if (part == 0) return ".";
    if (value >= 99.5 && part < whole) return ">99%";
    return value < 0.5 ? "<1%" : fmt::format("{:.0f}%", value);
}

}  // namespace

std::string sizes_view(const analysis::Selection& selection, const ViewOptions& options) {
    constexpr size_t usual_sites = 3;
    constexpr double least_site_share = 0.05;
    const double threshold = options.threshold.value_or(0.01);
    const analysis::Origins origins(selection.profile());
    const CodeText code(origins);
    const analysis::Sizes sizes =
        analysis::sizes(selection, origins, options.metric, options.limit.value_or(usual_sites));
    const analysis::Measure& count = selection.measure("allocations");
    const analysis::Measure& bytes = selection.measure("allocated");
    Page page = open_view(selection, sizes.ranking, options);

    int64_t most = 0;
    for (const auto& bucket : sizes.buckets) most = std::max(most, bucket.ranked_total);
    std::vector<Row> histogram;
    std::vector<Row> sites;
    for (const analysis::SizeBucket& bucket : sizes.buckets) {
        const std::string bound = format_bound(bucket.largest);
        const auto unless_0 = [](int64_t value, const analysis::Measure& measure) {
            return Cell{value == 0 ? "" : format_value(value, measure)};
        };
        histogram.push_back(
            {{bound},
             unless_0(bucket.allocations, count),
             unless_0(bucket.allocated, bytes),
             unless_0(bucket.at_peak, bytes),
             {bucket.ranked_total == 0 ? ""
                                       : format_share(bucket.ranked_total, sizes.ranking.total)},
             {bar(bucket.ranked_total, most, static_cast<double>(page.width()) / 3),
              Style::place}});
        const double weight = std::max({analysis::share(bucket.allocations, count.total),
                                        analysis::share(bucket.allocated, bytes.total),
                                        analysis::share(bucket.at_peak, selection.total("peak"))});
        if (weight < threshold) continue;
        for (const analysis::OriginCost& site : bucket.sites) {
            const bool is_first = &site == bucket.sites.data();
            if (!is_first && !options.limit &&
                analysis::share(site.value, bucket.ranked_total) < least_site_share) {
                break;
            }
            sites.push_back({{is_first ? bound : ""},
                             {format_share(site.value, bucket.ranked_total)},
                             {format_value(site.value, sizes.ranking)},
                             code.name(site.place.function),
                             code.place(site.place),
                             code.via(site)});
        }
    }
    const auto number = [](const char* title) { return Column{title, Column::number}; };
    page.table(std::vector<Column>{number("size up to"),
                                   number("allocations"),
                                   number("bytes"),
                                   number("at the peak"),
                                   number("share"),
                                   {}},
               std::move(histogram));
    if (sites.empty()) return page.text();
    page.gap();
    page.line({{"The top lines of each size", Style::heading},
               {fmt::format("  with {:g}% of a column: --threshold changes that", 100 * threshold),
                Style::faint}});
    page.table(std::vector<Column>{number("size up to"),
                                   number("share"),
                                   {sizes.ranking.name, Column::number},
                                   {"function"},
                                   {"line", Column::precious},
                                   {}},
               std::move(sites));
    return page.text();
}

std::string lifetimes_view(const analysis::Selection& selection, const ViewOptions& options) {
    constexpr size_t usual_sources = 25;
    const analysis::Origins origins(selection.profile());
    const CodeText code(origins);
    analysis::Listing listing = listing_for(options, usual_sources);
    listing.most_stacks = 0;
    const auto lifetimes = analysis::lifetimes(selection, origins, options.metric, listing);
    const analysis::Measure& count = selection.measure("allocations");
    const analysis::Measure& bytes = selection.measure("allocated");
    Page page = open_view(selection, lifetimes.sources.measure(), options);
    page.paragraph({"  "}, "How long each line's blocks lived, and how many are alive at the end.");
    if (selection.profile().import.format == "heaptrack") {
        page.paragraph(
            {"  "},
            "Heaptrack's clock ticks every 10 ms, so <1ms means within one tick. Of equal "
            "blocks from one stack, the newest is taken to be the one that is freed.");
    }

    size_t classes = profile::lifetime_classes;
    while (classes > 1 && lifetimes.all.freed[classes - 1] == 0) --classes;
    std::vector<Column> layout = {{"blocks", Column::number}, {"mean size", Column::number}};
    for (size_t i = 0; i < classes; ++i) layout.push_back({lifetime_label(i), Column::number});
    layout.insert(layout.end(), {{"alive", Column::number},
                                 {"", Column::number},
                                 {"function"},
                                 {"line", Column::precious}});
    std::vector<Row> rows;
    const auto add_row = [&](const analysis::Lifetime& lifetime, Cell name, Cell place) {
        Row& row = rows.emplace_back();
        row.push_back({format_value(lifetime.allocations, count)});
        row.push_back(
            {format_size(lifetime.allocated / std::max<int64_t>(lifetime.allocations, 1))});
        for (size_t i = 0; i < classes; ++i) {
            row.push_back(
                {percent(lifetime.freed[i], lifetime.blocks()),
                 lifetime.freed[i] > lifetime.blocks() / 4 ? Style::plain : Style::faint});
        }
        const analysis::Amount& alive = lifetime.alive;
        row.push_back({alive.blocks == 0 ? "." : format_value(alive.blocks, count)});
        row.push_back({alive.blocks == 0 ? "" : format_value(alive.bytes, bytes), Style::faint});
        row.insert(row.end(), {std::move(name), std::move(place)});
    };
    add_row(lifetimes.all, {"(all)", Style::faint}, {});
    for (size_t i = 0; i < lifetimes.rows.size(); ++i) {
        const profile::SourceLine& place = lifetimes.sources.top()[i].place;
        add_row(lifetimes.rows[i], code.name(place.function), code.place(place));
    }
    page.table(layout, std::move(rows));
    if (const size_t more = lifetimes.sources.others().count; more > 0) {
        page.line(
            {{"  " + format_plural(more, "more line") + ": --limit shows more.", Style::faint}});
    }
    return page.text();
}

}  // namespace sonde::render
