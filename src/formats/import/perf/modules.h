// The files, kernel and generated code that a perf.data file's addresses lie in. Names come only
// from what is known to have run, or else with a warning.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "formats/import/native_code.h"
#include "formats/import/perf/header.h"
#include "formats/import/perf/kernel.h"

namespace sonde::formats::perf {

// What a record says of a mapping of code. It may lack the build id, the inode or both.
struct Sighting {
    std::string path;
    std::string build_id;
    uint64_t device = 0;
    uint64_t inode = 0;
    uint64_t generation = 0;  // Tells apart the files that have had one inode.
    uint32_t pid = 0;         // Only for generated code, whose path is then empty.

    auto operator<=>(const Sighting&) const = default;
};

// It is opened when an address first falls in it.
struct Binary {
    const Sighting* sighting = nullptr;
    uint64_t offset = 0;  // These two are of its last mapping.
    uint64_t size = 0;
    std::optional<profile::ModuleId> module;
};

class Modules {
public:
    // `written_unix_ns` is when the perf.data file was last written, or 0.
    Modules(Builder& builder, Binaries& binaries, const Header& header, int64_t written_unix_ns);

    Binary& find(Sighting sighting);
    Kernel& kernel() { return kernel_; }

    profile::FrameId frame(Binary& binary, uint64_t offset);
    profile::FrameId truncated() { return code_.frame(truncated_); }
    profile::FrameId unknown() { return code_.frame(unknown_); }
    const symbols::ElfFile* file_of(profile::ModuleId module) const {
        return code_.file_of(module);
    }

    void name_frames();

private:
    profile::ModuleId open(const Binary& binary);
    profile::ModuleId open_without_id(const Binary& binary);

    Builder& builder_;
    Binaries& binaries_;
    const Header& header_;
    int64_t written_unix_ns_;
    NativeCode code_;
    Kernel kernel_;
    profile::ModuleId truncated_;
    profile::ModuleId unknown_;
    std::map<Sighting, Binary> sightings_;
};

}  // namespace sonde::formats::perf
