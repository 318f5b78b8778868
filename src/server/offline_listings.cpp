#include "server/offline_listings.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "analysis/arc_costs.h"
#include "analysis/call_paths.h"
#include "analysis/code_listing.h"
#include "analysis/counts/inlined_code.h"
#include "analysis/counts/physical_frames.h"
#include "analysis/line_listing.h"
#include "analysis/metric_samples.h"
#include "analysis/source_index.h"
#include "render/listing_text.h"
#include "server/offline_parts.h"
#include "server/source_text.h"

namespace sonde::server {
namespace {

using analysis::ListedInstruction;
using profile::FileId;
using profile::FrameId;
using profile::FunctionId;
using profile::Profile;
using profile::SourceLine;

// They come to about 350 kB and 200 kB of the page.
constexpr size_t most_page_instructions = 40'000;
constexpr size_t most_page_lines = 12'000;
// Reading code and source takes time, whether or not they then fit.
constexpr size_t most_page_hosts = 200;
constexpr size_t most_page_functions = 2000;

// An out-of-line function, with the page's numbers for its frames.
struct PageHost {
    FunctionId function{};
    std::vector<uint32_t> frames;
    std::vector<ListedInstruction> instructions;
};

std::vector<PageHost> choose_hosts(Shaped::Listed& listed, std::span<const FrameId> frames,
                                   std::span<const FunctionId> hottest) {
    const Profile& code = listed.code;
    std::map<FunctionId, std::vector<uint32_t>> by_host;
    for (uint32_t i = 0; i < frames.size(); ++i) {
        by_host[code.lines_of(frames[i]).back().function].push_back(i);
    }
    std::vector<PageHost> hosts;
    std::vector<FrameId> wanted;
    base::Table<FunctionId, bool> is_chosen(code.functions.size());
    for (const FunctionId id : hottest) {
        if (hosts.size() == most_page_hosts) break;
        if (!code.run.is_counted && !by_host.contains(id)) continue;
        hosts.push_back({id, by_host[id]});
        is_chosen[id] = true;
        for (const uint32_t frame : by_host[id]) wanted.push_back(frames[frame]);
    }
    // Counted stacks may not reach a function's cold parts, or the function at all.
    for (const FrameId id : code.frames.ids()) {
        if (code.run.is_counted && is_chosen[analysis::host_of(code, id)]) wanted.push_back(id);
    }
    listed.completer.complete(wanted, formats::CodeWanted::whole_functions);

    size_t room = most_page_instructions;
    std::vector<PageHost> fitting;
    for (PageHost& host : hosts) {
        host.instructions = analysis::list_instructions(code, host.function);
        // The hottest is kept whatever its size.
        if (host.instructions.size() > room && !fitting.empty()) continue;
        room -= std::min(room, host.instructions.size());
        fitting.push_back(std::move(host));
    }
    return fitting;
}

// -1 where the profile lacks it.
int64_t instruction_at(std::span<const ListedInstruction> instructions, uint64_t offset) {
    const auto start_of = [](auto& each) { return each.block->offset + each.row->start; };
    const auto next = std::ranges::upper_bound(instructions, offset, {}, start_of);
    const bool is_there =
        next != instructions.begin() && offset - start_of(next[-1]) < next[-1].row->size;
    return is_there ? next - instructions.begin() - 1 : -1;
}

// The lines that instructions come from, each within the line that it was inlined into.
class InlinedLines {
public:
    // From 1.
    uint32_t add(std::span<const SourceLine> lines) {
        uint32_t number = 0;
        for (size_t i = lines.size(); i-- > 0;) {
            const auto [entry, is_new] = numbers_.try_emplace({number, lines[i]}, rows_.size() + 1);
            if (is_new) rows_.emplace_back(number, lines[i]);
            number = entry->second;
        }
        return number;
    }

    void write(Reply& reply, const Profile& code) const {
        const analysis::SourceIndex sources(code);
        reply.objects(rows_, [&](const auto& row) {
            const SourceLine& line = row.second;
            reply.field("caller", row.first);
            reply.field("id", base::index(line.function));
            write_source_line(reply.key("source"), code, sources, line);
        });
    }

private:
    std::map<std::pair<uint32_t, SourceLine>, uint32_t> numbers_;
    std::vector<std::pair<uint32_t, SourceLine>> rows_;
};

void write_host(Reply& reply, const Profile& code, std::span<const FrameId> frames,
                const PageHost& host, InlinedLines& lines) {
    const auto& rows = host.instructions;
    reply.field("function", base::index(host.function));
    reply.field("note",
                rows.empty() ? render::describe_missing_code(code, {host.function}, {}) : "");
    // A kernel's addresses are too large for the page's numbers.
    const uint64_t start = rows.empty() ? 0 : rows.front().address();
    reply.field("start", std::to_string(start));
    pack_changes(reply, "address", rows, [&](auto& each) { return each.address() - start; });
    pack(reply, "jump", rows, [&](const ListedInstruction& each) {
        const bool is_inside = each.row->target - start <= rows.back().address() - start;
        return is_inside ? each.row->target - each.address() : 0;
    });
    pack_changes(reply, "line", rows, [&](auto& each) { return lines.add(each.lines); });
    reply.key("text").array(rows, [&](auto& each) { reply.value(each.row->text); });
    reply.key("target").array(
        rows, [&](auto& each) { reply.value(render::target_name(code, each, /*is_short=*/true)); });
    pack_changes(reply, "frames", host.frames, std::identity());
    pack(reply, "instructionOfFrame", host.frames,
         [&](uint32_t frame) { return instruction_at(rows, code.frames[frames[frame]].offset); });
}

// What is known of one function in one file.
struct PageExtent {
    std::set<uint32_t> costly;
    uint32_t last = 0;  // With counts, it leaves out the lines of other functions that are inlined.
    FrameId frame{};
};
using PageExtents = std::map<FunctionId, std::map<FileId, PageExtent>>;

PageExtents find_extents(const Profile& code) {
    PageExtents extents;
    const bool is_counted = code.run.is_counted;
    uint32_t previous = UINT32_MAX;
    for (const FrameId id : code.frames.ids()) {
        const uint32_t first_line = code.frames[id].first_line;
        if (is_counted && std::exchange(previous, first_line) == first_line) continue;
        const FunctionId host = code.lines_of(id).back().function;
        for (const SourceLine& line :
             is_counted ? analysis::hosts_lines(code, id) : code.lines_of(id)) {
            if (line.file == FileId::unknown || line.line == 0) continue;
            PageExtent& extent = extents[is_counted ? host : line.function][line.file];
            extent.costly.insert(line.line);
            extent.frame = id;
            if (is_counted && line.function == host) extent.last = std::max(extent.last, line.line);
        }
    }
    for (const profile::CodeBlock& block : code.code_blocks) {
        for (const auto& [line, caller] : block.positions) {
            const auto files = extents.find(line.function);
            if (files == extents.end() || !files->second.contains(line.file)) continue;
            uint32_t& last = files->second[line.file].last;
            last = std::max(last, line.line);
        }
    }
    return extents;
}

// All that a listing can show, whatever the filter.
std::set<uint32_t> possible_lines(const PageExtent& extent, uint32_t heading, bool is_counted) {
    std::set<uint32_t> numbers;

    analysis::add_lines(numbers, heading, heading);
    analysis::add_lines(numbers, heading,
                        std::max(extent.last, is_counted ? heading : *extent.costly.rbegin()));
    for (const uint32_t line : extent.costly) {
        analysis::add_lines(numbers, line - std::min(analysis::context_lines, line - 1),
                            line + analysis::context_lines);
    }
    return numbers;
}

// Self cost is that of the code inlined into a function too.
base::Table<FunctionId, analysis::CodeCost> costs_by_function(const Profile& profile,
                                                              const analysis::Costs& costs) {
    base::Table<FunctionId, analysis::CodeCost> rows(profile.functions.size());
    if (profile.run.is_counted) {
        for (const auto& row : function_costs(profile, costs))
            rows[row.function] = {row.self, row.total};
        return rows;
    }
    const auto nodes = analysis::cost_tree(profile, costs);
    base::Table<FunctionId, analysis::CodeSum> sums(rows.size());
    for (uint32_t i = 1; i < nodes.size(); ++i) {
        for (const SourceLine& line : profile.lines_of(nodes[i].frame)) {
            sums[line.function].charge(i, nodes[i], nodes[i].self, 0);
        }
    }
    for (const FunctionId id : rows.ids()) rows[id] = sums[id].cost();
    return rows;
}

}  // namespace

// The user's callers are worth reading too. The heap's metrics say less about code than samples do.
std::vector<FunctionId> hottest_functions(const Selected& whole) {
    const Profile& profile = whole.profile();
    base::Table<FunctionId, double> heat(profile.functions.size());
    for (const analysis::Measure& measure : whole.selection().measures()) {
        const auto sums = costs_by_function(profile, whole.selection().costs(measure.name));
        const double weight = analysis::is_of_samples(profile, measure.name) ? 1 : 0.1;
        const auto part = [&](int64_t cost) {
            return std::abs(analysis::share(cost, measure.total));
        };
        for (const FunctionId id : heat.ids()) {
            const double of_callees = whole.shaped->origins().is_own(id) ? 1 : 0.02;
            const analysis::CodeCost& cost = sums[id];
            heat[id] =
                std::max(heat[id], weight * (part(cost.self) + of_callees * part(cost.total)));
        }
    }
    std::vector<FunctionId> hottest;
    for (const FunctionId id : heat.ids()) {
        if (heat[id] > 0) hottest.push_back(id);
    }
    std::ranges::stable_sort(hottest, std::greater(), [&](FunctionId id) { return heat[id]; });
    return hottest;
}

void write_page_instructions(Reply& reply, Shaped::Listed& listed, std::span<const FrameId> frames,
                             std::span<const FunctionId> hottest, PageCode& held) {
    InlinedLines lines;
    reply.key("hosts").objects(choose_hosts(listed, frames, hottest), [&](const PageHost& host) {
        write_host(reply, listed.code, frames, host, lines);
        for (const ListedInstruction& each : host.instructions) {
            held.instructions.push_back({host.function, each.offset(), each.row->size});
        }
    });
    lines.write(reply.key("lines"), listed.code);
}

void write_page_source(Reply& reply, Shaped::Listed& listed, const formats::SourceFolders& folders,
                       std::span<const FunctionId> hottest, PageCode& held) {
    const Profile& code = listed.code;
    PageExtents extents = find_extents(code);
    std::vector<FunctionId> chosen;
    std::vector<FrameId> frames;
    for (const FunctionId id : hottest) {
        if (chosen.size() == most_page_functions || !extents.contains(id)) continue;
        chosen.push_back(id);
        held.has_source[id] = true;
        for (const auto& [file, extent] : extents[id]) frames.push_back(extent.frame);
    }
    listed.completer.complete(frames, formats::CodeWanted::none);

    const analysis::SourceIndex sources(code);
    std::map<std::tuple<profile::ModuleId, FileId, uint32_t>, std::string_view> texts;
    const auto write_extent = [&](FunctionId id, FileId file, const PageExtent& extent) {
        const profile::Function& function = code.functions[id];
        bool has_text = false;
        for (const uint32_t line : possible_lines(extent, function.file == file ? function.line : 0,
                                                  code.run.is_counted)) {
            const auto text = sources.text({id, file, line});
            if (text) texts.try_emplace({function.module, file, line}, *text);
            has_text |= text.has_value();
        }
        reply.field("function", base::index(id));
        reply.field("file", base::index(file));
        reply.field("last", extent.last);
        reply.field("note", source_note(code, folders, sources, {id, file}, has_text, false));
        reply.field("noteOfLack", source_note(code, folders, sources, {id, file}, has_text, true));
    };
    reply.key("extents").array(chosen, [&](FunctionId id) {
        if (texts.size() >= most_page_lines) return;
        for (const auto& each : extents[id]) {
            reply.object([&] { write_extent(id, each.first, each.second); });
        }
    });
    pack(reply, "module", texts, [](auto& row) { return std::get<0>(row.first); });
    pack(reply, "file", texts, [](auto& row) { return std::get<1>(row.first); });
    pack_changes(reply, "line", texts, [](auto& row) { return std::get<2>(row.first); });
    reply.key("texts").objects(texts, [&](auto& row) { write_source_text(reply, row.second); });
}

// This is analysis::function_lines for all functions at once.
void write_lines_from_arcs(Reply& reply, const analysis::Selection& exact,
                           std::string_view metric) {
    const Profile& profile = exact.profile();
    const analysis::Costs costs = exact.costs(metric);
    std::map<SourceLine, analysis::CodeCost> lines;
    for (const analysis::PathStep& step : analysis::call_paths(profile, costs)) {
        analysis::CodeCost& cost = lines[profile.lines[step.line]];
        analysis::add(cost.self, step.self);
        analysis::add(cost.total, step.total);
    }
    base::Table<FunctionId, int64_t> totals(profile.functions.size());
    for (const auto& row : analysis::function_costs(profile, costs))
        totals[row.function] = row.total;
    for (const analysis::SiteCost& site : analysis::site_costs(profile, costs.measure.name)) {
        int64_t& total = lines[profile.lines_of(site.caller_frame).front()].total;
        analysis::add(total, site.arc.value);
        total = std::min(total, totals[site.arc.caller]);
    }
    std::erase_if(lines, [](auto& row) { return row.first.line == 0 || row.second.total == 0; });
    pack_changes(reply, "function", lines, [](auto& row) { return row.first.function; });
    pack_changes(reply, "file", lines, [](auto& row) { return row.first.file; });
    pack_changes(reply, "line", lines, [](auto& row) { return row.first.line; });
    pack(reply, "self", lines, [](auto& row) { return row.second.self; });
    pack(reply, "callees", lines,
         [](auto& row) { return analysis::difference(row.second.total, row.second.self); });
}

}  // namespace sonde::server
