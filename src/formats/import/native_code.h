// The modules and frames of a source that has addresses, which are named when all are known.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>

#include "formats/import/builder.h"
#include "formats/import/readers.h"
#include "symbols/module_search.h"

namespace sonde::formats {

class NativeCode {
public:
    NativeCode(Builder& builder, Binaries& binaries) : builder_(builder), binaries_(binaries) {
        symbols::search_sysroot(binaries.sysroot, binaries.debug);
    }

    // `is_checked` says that the file is known to be the one that ran.
    profile::ModuleId add_file(const std::string& path, const std::string& build_id,
                               symbols::FoundModule found, bool is_checked);
    profile::ModuleId add_other(std::string name, profile::ModuleKind kind);

    // Null for a module that has none.
    const symbols::ElfFile* file_of(profile::ModuleId module) const { return files_[module].get(); }
    profile::FrameId frame(profile::ModuleId module, uint64_t offset = 0);

    // Names the frames of files, and warns of the files that were not found or not checked.
    void name_frames();

private:
    Builder& builder_;
    Binaries& binaries_;
    base::Table<profile::ModuleId, std::shared_ptr<const symbols::ElfFile>> files_;
    absl::flat_hash_map<std::pair<std::string, std::string>, profile::ModuleId> by_path_and_id_;
    absl::flat_hash_map<std::pair<profile::ModuleId, uint64_t>, profile::FrameId> frames_;
    std::vector<std::string> missing_;
    std::vector<std::string> unchecked_;
};

}  // namespace sonde::formats
