#include "formats/import/native_code.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/frame_namer.h"

namespace sonde::formats {
namespace {

std::string list_some_modules(const std::vector<std::string>& names) {
    constexpr size_t most = 3;
    const auto listed = std::span(names).first(std::min(names.size(), most));
    return fmt::format("{}{}", fmt::join(listed, ", "),
                       names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

}  // namespace

profile::ModuleId NativeCode::add_file(const std::string& path, const std::string& build_id,
                                       symbols::FoundModule found, bool is_checked) {
    profile::Module row{.path = path, .build_id = found.file ? found.file->build_id() : build_id};
    const auto [entry, is_new] =
        by_path_and_id_.try_emplace({path, row.build_id + ' ' + found.problem});
    if (!is_new) return entry->second;
    if (!found.file) {
        missing_.push_back(fmt::format("{} ({})", path, found.problem));
        row.symbols = profile::SymbolLevel::unreadable;
        row.problem = std::move(found.problem);
    } else if (!is_checked) {
        unchecked_.emplace_back(base::file_name(path));
    }
    files_.add(std::move(found.file));
    return entry->second = builder_.profile().modules.add(std::move(row));
}

profile::ModuleId NativeCode::add_other(std::string name, profile::ModuleKind kind) {
    files_.add(nullptr);
    return builder_.profile().modules.add({.path = std::move(name), .kind = kind});
}

profile::FrameId NativeCode::frame(profile::ModuleId module, uint64_t offset) {
    const auto [entry, is_new] = frames_.try_emplace({module, offset});
    if (is_new) entry->second = builder_.profile().frames.add({module, offset});
    return entry->second;
}

void NativeCode::name_frames() {
    profile::Profile& profile = builder_.profile();
    FrameNamer namer(profile);
    const auto frames = frames_by_module(profile);
    for (const profile::ModuleId id : files_.ids()) {
        if (!files_[id]) continue;
        symbols::Symbolizer symbolizer(files_[id], binaries_.debug);
        for (const profile::FrameId frame : frames[id]) {
            namer.name(frame, symbolizer.resolve(profile.frames[frame].offset));
        }
        profile.modules[id].symbols = symbolizer.level();
        profile.modules[id].problem = symbolizer.problem();
    }
    constexpr std::string_view remedy = "Give the files that ran with --sysroot or --debug-dir.";
    if (!missing_.empty()) {
        builder_.warn("missing-binaries",
                      fmt::format("there are no names for {}.", list_some_modules(missing_)),
                      std::string(remedy));
    }
    if (!unchecked_.empty()) {
        builder_.warn("unchecked-binaries",
                      fmt::format("the file has no build id for {}. If that is another build here, "
                                  "its names are wrong.",
                                  list_some_modules(unchecked_)),
                      std::string(remedy));
    }
}

}  // namespace sonde::formats
