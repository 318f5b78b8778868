// The frames of a Heaptrack file. An interpreted one lists them with their names. A raw one has
// only addresses and the modules that were loaded.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "formats/import/heap/heaptrack_fields.h"
#include "formats/import/native_code.h"
#include "symbols/address_map.h"

namespace sonde::formats {

class InterpretedFrames {
public:
    explicit InterpretedFrames(Builder& builder) : builder_(builder) {}

    void add_string(HeaptrackFields& fields) { strings_.emplace_back(fields.text()); }
    // ADDRESS MODULE, then for each function, innermost first: NAME [FILE LINE].
    void add_frame(HeaptrackFields& fields);
    profile::FrameId frame(uint64_t number);

private:
    const std::string& string(uint64_t number) const;

    Builder& builder_;
    std::vector<std::string> strings_ = {""};
    std::vector<profile::FrameId> frames_;
    std::vector<profile::SourceLine> lines_;
};

class RawFrames {
public:
    // `written_unix_ns` is when the Heaptrack file was last written, or 0.
    RawFrames(Builder& builder, Binaries& binaries, int64_t written_unix_ns);

    void set_executable(HeaptrackFields& fields) { executable_ = fields.text(); }
    // PATH BIAS, then for each segment: ADDRESS SIZE. "-" starts a new list.
    void add_module(HeaptrackFields& fields);
    profile::FrameId frame(uint64_t address);
    void name_frames() { code_.name_frames(); }

private:
    struct Loaded {
        std::string path;
        uint64_t bias = 0;
        std::vector<std::pair<uint64_t, uint64_t>> segments;
        std::optional<profile::ModuleId> module;
    };

    profile::ModuleId open(const Loaded& loaded);

    Binaries& binaries_;
    int64_t written_unix_ns_;
    NativeCode code_;
    profile::ModuleId unknown_;
    std::string executable_;
    std::deque<Loaded> loaded_;
    symbols::AddressMap<Loaded*> places_;
};

}  // namespace sonde::formats
