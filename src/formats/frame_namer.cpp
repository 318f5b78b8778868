#include "formats/frame_namer.h"

#include <algorithm>

namespace sonde::formats {

FrameNamer::FrameNamer(profile::Profile& profile) : profile_(profile) {
    for (const profile::FileId id : profile.files.ids()) files_.emplace(profile.files[id], id);
    for (const profile::FunctionId id : profile.functions.ids()) {
        const profile::Function& function = profile.functions[id];
        functions_.try_emplace({function.module, function.symbol, function.file}, id);
        if (function.line == 0) {
            // Loading gives a file to a function that the compiler gave none.
            functions_.try_emplace({function.module, function.symbol, profile::FileId::unknown},
                                   id);
        }
    }
}

profile::FileId FrameNamer::file_id(std::string_view path) {
    const auto [entry, is_new] = files_.try_emplace(std::string(path));
    if (is_new) entry->second = profile_.files.add(entry->first);
    return entry->second;
}

profile::SourceLine FrameNamer::line_of(profile::ModuleId module, const symbols::Symbol& symbol) {
    const profile::FileId file = file_id(symbol.function_file);
    std::tuple key(module, std::string(symbol.symbol), file);
    auto found = functions_.find(key);
    if (found == functions_.end()) {
        // A function that was known by its name alone keeps its id.
        const auto older = functions_.extract({module, std::get<1>(key), profile::FileId::unknown});
        const profile::FunctionId id = older ? older.mapped() : profile_.functions.add({});
        profile_.functions[id] = {.symbol = std::get<1>(key),
                                  .module = module,
                                  .file = file,
                                  .line = symbol.function_line,
                                  .is_named = symbol.is_named,
                                  .is_unoptimised = symbol.is_unoptimised};
        found = functions_.emplace(std::move(key), id).first;
    }
    return {found->second, file_id(symbol.file), symbol.line};
}

void FrameNamer::name(profile::FrameId frame, std::span<const symbols::Symbol> symbols) {
    profile::Frame& row = profile_.frames[frame];
    row.first_line = static_cast<uint32_t>(profile_.lines.size());
    row.line_count = static_cast<uint32_t>(symbols.size());
    for (const symbols::Symbol& symbol : symbols) {
        profile_.lines.push_back(line_of(row.module, symbol));
    }
}

base::Table<profile::ModuleId, std::vector<profile::FrameId>> frames_by_module(
    const profile::Profile& profile) {
    base::Table<profile::ModuleId, std::vector<profile::FrameId>> frames(profile.modules.size());
    for (const profile::FrameId id : profile.frames.ids()) {
        frames[profile.frames[id].module].push_back(id);
    }
    for (std::vector<profile::FrameId>& ids : frames) {
        std::ranges::sort(ids, {}, [&](profile::FrameId id) { return profile.frames[id].offset; });
    }
    return frames;
}

}  // namespace sonde::formats
