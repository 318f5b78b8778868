#include "formats/load.h"

#include <map>

#include "base/error.h"
#include "base/text.h"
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

}  // namespace

profile::Profile parse(std::string_view bytes, const std::string& path) {
    if (bytes.empty()) base::fail("cannot read {}: it is empty", path);
    if (!store::is_recording(bytes)) {
        base::fail("cannot read {}: it is not a recording. `sonde record` makes one.", path);
    }
    return store::read_recording(bytes, path);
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
