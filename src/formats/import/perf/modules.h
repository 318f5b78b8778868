// The files, kernel and generated code that a perf.data file's addresses lie in. Names come only
// from what is known to have run, or else with a warning.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "formats/import/native_code.h"
#include "formats/import/perf/header.h"
#include "symbols/kernel_symbols.h"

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
    // perf says where it found one of the kernel's symbols, which move at every boot.
    void place_kernel(std::string_view symbol, uint64_t address);

    profile::FrameId frame(Binary& binary, uint64_t offset);
    // Nothing where the address has no name.
    std::optional<profile::FrameId> kernel_frame(uint64_t address);
    profile::FrameId kernel_root() { return code_.frame(kernel_); }
    profile::FrameId truncated() { return code_.frame(truncated_); }
    profile::FrameId unknown() { return code_.frame(unknown_); }
    const symbols::ElfFile* file_of(profile::ModuleId module) const {
        return code_.file_of(module);
    }

    void name_frames();

private:
    profile::ModuleId open(const Binary& binary);
    profile::ModuleId open_without_id(const Binary& binary);
    bool is_same_kernel() const;
    void read_kernel_symbols();

    Builder& builder_;
    Binaries& binaries_;
    const Header& header_;
    int64_t written_unix_ns_;
    NativeCode code_;
    profile::ModuleId kernel_;
    profile::ModuleId truncated_;
    profile::ModuleId unknown_;
    std::map<Sighting, Binary> sightings_;

    std::string kernel_anchor_;
    uint64_t kernel_anchor_address_ = 0;
    std::optional<symbols::KernelSymbols> kernel_symbols_;
    uint64_t kernel_shift_ = 0;  // From a sampled address to the symbols'.
    absl::flat_hash_map<uint64_t, std::optional<profile::FrameId>> kernel_frames_;
};

}  // namespace sonde::formats::perf
