#include "render/listing_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {

using profile::SourceCheck;

std::string source_text(std::string_view line, size_t width) {
    constexpr size_t tab_width = 4;
    std::string spaced;
    for (const char letter : line) {
        const bool is_tab = letter == '\t';
        spaced.append(is_tab ? tab_width - spaced.size() % tab_width : 1, is_tab ? ' ' : letter);
    }
    return cut_end(printable(spaced), width);
}

std::string_view without_indent(std::string_view line) {
    return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

Cell share_cell(int64_t part, const analysis::Measure& measure, Style style) {
    return {part == 0 ? "" : format_share(part, measure.total), style};
}

Cell code_cost_cell(const profile::Profile& profile, int64_t part, const analysis::Measure& measure,
                    Style style) {
    if (!profile.run.is_counted) return share_cell(part, measure, style);
    return {part == 0 ? "" : format_value(part, measure), style};
}

size_t code_cost_width(const profile::Profile& profile, const analysis::Measure& measure) {
    constexpr size_t of_share = 6;
    constexpr size_t of_time = 7;
    if (!profile.run.is_counted) return of_share;
    return measure.unit == "ns" ? of_time
                                : std::max(of_share, format_value(measure.total, measure).size());
}

std::string target_name(const profile::Profile& profile,
                        const analysis::ListedInstruction& instruction, bool is_short) {
    const profile::CodeBlock& block = *instruction.block;
    std::string name = instruction.row->callee;
    uint64_t distance = instruction.row->distance;
    if (name.empty()) {
        distance = instruction.row->target - block.stretch_address;
        if (instruction.row->target == 0 || distance >= block.stretch_size) return "";
        name = profile.functions[instruction.lines.back().function].name;
    }
    if (is_short) {
        size_t end = name.size();
        for (const std::string_view suffix : {"@plt", ".cold", ".part"}) {
            if (name.ends_with(suffix)) end -= suffix.size();
        }
        name = shorten(name.substr(0, end)) + name.substr(end);
    }
    return distance == 0 ? name : fmt::format("{}+{:#x}", name, distance);
}

std::string describe_doubt(const profile::Profile& profile, const profile::SourceLine& line,
                           SourceCheck check) {
    const std::string& path = profile.files[line.file];
    std::string_view module =
        base::file_name(profile.modules[profile.functions[line.function].module].path);
    if (module.empty()) module = "the program";
    if (check == SourceCheck::differs) {
        return fmt::format("{} has changed since {} was built.", path, module);
    }
    return check == SourceCheck::newer
               ? fmt::format("{} is newer than {}, and may have changed.", path, module)
               : fmt::format("{} cannot be checked against {}.", path, module);
}

void SourceNotes::add(Page& page, const profile::SourceLine& line) {
    const SourceCheck check = sources_.check(line);
    if (line.file == profile::FileId::unknown || is_trusted(check)) return;
    if (!noted_.insert(line.file).second) return;
    const std::string& path = profile_.files[line.file];
    const bool is_shown = sources_.text(line).has_value();
    if (check == SourceCheck::missing) {
        page.paragraph({"  "}, fmt::format("{} is neither in the recording nor on this machine. "
                                           "--source-map OLD=NEW says where it is.",
                                           path));
        return;
    }
    const std::string folder = path.starts_with('/') ? path.substr(0, path.rfind('/') + 1) : ".";
    const std::string outcome =
        is_shown ? "Its lines may not be those that ran."
        : check == SourceCheck::differs
            ? "It is not shown. --source-map OLD=NEW can lead to the version that was compiled."
            : fmt::format("It is not shown, unless you add {}.",
                          format_command({"--source-map", folder + '=' + folder}));
    page.paragraph({"warning: ", Style::warning},
                   describe_doubt(profile_, line, check) + ' ' + outcome);
}

std::string describe_missing_code(const profile::Profile& profile,
                                  const analysis::ListedFunction& listed,
                                  const analysis::Measure& measure) {
    const profile::Module& module = profile.modules[profile.functions[listed.function].module];
    if (module.kind != profile::ModuleKind::file) {
        return "Only the code of executables and libraries is kept.";
    }
    if (listed.instructions.empty() && module.build_id.empty()) {
        return "Its code is not in the recording, and without a build id no binary can be known to "
               "be the one that ran.";
    }
    if (!listed.instructions.empty() && listed.unlisted == 0) return "";
    return fmt::format("{} not in the recording, and cannot be read from {}.",
                       listed.instructions.empty()
                           ? "Its code is"
                           : format_share(listed.unlisted, measure.total) + " is in code that is",
                       module.path);
}

}  // namespace sonde::render
