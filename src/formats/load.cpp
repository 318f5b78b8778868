#include "formats/load.h"

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "formats/bounds.h"
#include "formats/counts.h"
#include "formats/import/detect.h"
#include "formats/late_names.h"
#include "profile/validate.h"
#include "store/reader.h"
#include "symbols/demangle.h"

namespace sonde::formats {
namespace {

using profile::ModuleKind;

profile::Function stand_in_for(const profile::Module& module, const profile::Frame& frame) {
    profile::Function function{.module = frame.module};
    switch (module.kind) {
        case ModuleKind::kernel:
            function.symbol = "[kernel]";
            break;
        case ModuleKind::truncated:
            function.symbol = "[truncated]";
            break;
        case ModuleKind::label:
            function.symbol = module.path;
            break;
        case ModuleKind::anonymous:
            function.symbol = "[unknown]";
            function.is_named = false;
            break;
        case ModuleKind::file:
            function.symbol = fmt::format("{}+{:#x}", base::file_name(module.path), frame.offset);
            function.is_named = false;
            break;
    }
    return function;
}

void name_bare_frames(profile::Profile& profile) {
    std::map<std::pair<profile::ModuleId, uint64_t>, uint32_t> lines;
    for (profile::Frame& frame : profile.frames) {
        if (frame.line_count != 0) continue;
        const profile::Module& module = profile.modules[frame.module];
        const uint64_t offset = module.kind == ModuleKind::file ? frame.offset : 0;
        const auto [entry, is_new] =
            lines.try_emplace({frame.module, offset}, profile.lines.size());
        if (is_new) profile.lines.push_back({profile.functions.add(stand_in_for(module, frame))});
        frame.first_line = entry->second;
        frame.line_count = 1;
    }
}

// Compilers give no file for some functions, such as lambdas, whose lines do have one.
void find_missing_files(profile::Profile& profile) {
    for (const profile::SourceLine& line : profile.lines) {
        profile::FileId& file = profile.functions[line.function].file;
        if (file == profile::FileId::unknown) file = line.file;
    }
}

// A program that overwrites what it shares with the recorder must not make the rest unreadable.
void leave_out_excesses(profile::Profile& profile, const std::string& name) {
    const auto excess = drop_excesses(profile);
    if (!excess) return;
    profile.complete = false;
    profile.warnings.push_back(
        {"damaged-recording",
         fmt::format("{} has numbers that no run can have: {}.", name, *excess),
         "They count as 0, so some figures are wrong. Record again."});
}

// The metric `errors` lets every view of costs show where they are.
void measure_errors(profile::Profile& profile) {
    const profile::MetricId metric = profile.metrics.add({.name = "errors", .unit = "count"});
    for (const profile::Error& error : profile.errors) {
        if (error.kind == "crash") continue;
        profile.samples.push_back(
            {error.time, error.thread, error.stack, metric, 1, static_cast<int64_t>(error.count)});
    }
}

}  // namespace

profile::Profile parse(Input& input, Binaries& binaries, bool needs_only_stacks) {
    profile::Profile profile = parse_as_written(input, binaries, needs_only_stacks);
    if (profile.import.format.empty()) name_late(profile, binaries);
    return profile;
}

profile::Profile parse_as_written(Input& input, Binaries& binaries, bool needs_only_stacks) {
    constexpr size_t enough_to_tell = 64;
    const std::string_view head = input.peek(enough_to_tell);
    if (head.empty() && !input.was_cut()) base::fail("cannot read {}: it is empty", input.name());
    if (!store::is_recording(head)) {
        profile::Profile profile = import_file(input, binaries);
        auto fault = profile::find_fault(profile);
        if (!fault) fault = drop_excesses(profile);
        if (fault) base::fail("cannot read {}: {}", input.name(), *fault);
        return profile;
    }
    profile::Profile profile =
        store::read_recording(input.read_all(), input.name(),
                              needs_only_stacks ? store::Tables::only_stacks : store::Tables::all);
    leave_out_excesses(profile, input.name());
    for (profile::Metric& metric : profile.metrics) {
        metric.is_sampled = !profile.run.is_counted && metric.name != "hits";
    }
    if (profile.run.is_counted) settle_counts(profile);
    if (profile.run.is_checked) measure_errors(profile);
    return profile;
}

void name_frames(profile::Profile& profile) {
    name_bare_frames(profile);
    find_missing_files(profile);
}

void demangle_names(profile::Profile& profile) {
    for (profile::Function& function : profile.functions) {
        function.name = function.is_named ? symbols::demangle(function.symbol) : function.symbol;
    }
    for (profile::Root& root : profile.roots) {
        if (root.kind == profile::Root::Kind::global) root.name = symbols::demangle(root.name);
    }
}

}  // namespace sonde::formats
