// Gives a loaded profile's frames the functions and lines that symbols have for them.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <tuple>

#include "profile/profile.h"
#include "symbols/symbolizer.h"

namespace sonde::formats {

class FrameNamer {
public:
    explicit FrameNamer(profile::Profile& profile);

    profile::SourceLine line_of(profile::ModuleId module, const symbols::Symbol& symbol);
    // Innermost function first.
    void name(profile::FrameId frame, std::span<const symbols::Symbol> symbols);

private:
    profile::FileId file_id(std::string_view path);

    profile::Profile& profile_;
    absl::flat_hash_map<std::string, profile::FileId> files_;
    absl::flat_hash_map<std::tuple<profile::ModuleId, std::string, profile::FileId>,
                        profile::FunctionId>
        functions_;
};

// Each module's frames, in order of offset, so that neighbours share the work of naming them.
base::Table<profile::ModuleId, std::vector<profile::FrameId>> frames_by_module(
    const profile::Profile& profile);

}  // namespace sonde::formats
